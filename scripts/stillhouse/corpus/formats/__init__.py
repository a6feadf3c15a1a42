"""Corpus file formats. A new one is a reader in this folder and a line in `readers.py`."""
