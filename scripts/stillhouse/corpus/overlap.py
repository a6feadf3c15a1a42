"""When two sentences count as the same, for keeping test sentences out of training text."""

import unicodedata

import regex

from stillhouse.corpus.mending import unescape

_NOT_WORDS = regex.compile(r"[^\p{L}\p{M}\p{N}]+")
_ASCII_NOT_WORDS = bytes(code for code in range(128) if not chr(code).isalnum())


def match_key(sentence: str) -> str:
    """Strip a sentence of case, spacing and punctuation, be that escaped or not."""
    sentence = unescape(sentence) if "&" in sentence else sentence
    folded = unicodedata.normalize("NFKC", sentence).casefold()
    folded = folded.encode().translate(None, _ASCII_NOT_WORDS).decode()
    return folded if folded.isalnum() else _NOT_WORDS.sub("", folded)
