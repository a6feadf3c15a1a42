"""Subword models, and text as piece ids."""
