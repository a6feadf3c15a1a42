"""Stillhouse: from raw text to small, fast translation models."""

__version__ = "0.1.0"


def __getattr__(name: str) -> object:
    """`Translator` is loaded when it is asked for, so that other commands start without it."""
    if name != "Translator":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from stillhouse.decode.translator import Translator

    return Translator
