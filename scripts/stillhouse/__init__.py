"""Stillhouse: from raw text to small, fast translation models."""
