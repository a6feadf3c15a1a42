"""Split a line into words and marks, in any script, and say where each is."""

import re
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import regex

FINAL_PUNCTUATION = ".!?。！？؟।"
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_LETTER = re.compile(r"[^\W\d_]")


@cache
def _word() -> "regex.Pattern[str]":
    import regex  # slow to load, and plain lines do not need it

    return regex.compile(rf"[{_UNSPACED}]\p{{M}}*|[\w--[{_UNSPACED}]]+|\S", regex.V1)


def word_places(line: str) -> list[tuple[int, int]]:
    """Return where each word or mark starts and ends. Unspaced scripts go by characters."""
    return [match.span() for match in _word().finditer(line)]


def has_letter(line: str) -> bool:
    """Say whether a line has anything to translate."""
    return bool(_LETTER.search(line))
