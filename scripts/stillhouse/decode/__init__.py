"""Translating with a model folder."""
