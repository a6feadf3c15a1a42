"""Stillhouse: from raw text to small, fast translation models."""

from importlib import import_module

__version__ = "0.1.0"

_EXPORTS = {
    "Translator": "decode.translator",
    "UserError": "errors",
    "translate_document": "documents.files",
    "translate_file": "documents.files",
}


def __getattr__(name: str) -> object:
    """Load a public name when it is asked for, so that other commands start without it."""
    if name not in _EXPORTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_EXPORTS[name]}"), name)
