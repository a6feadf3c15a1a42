"""Translate whole documents. A new format is a file in this folder and a line in `formats.py`."""
