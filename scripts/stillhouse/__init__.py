"""Stillhouse: from raw text to small, fast translation models."""

__version__ = "0.1.0"
