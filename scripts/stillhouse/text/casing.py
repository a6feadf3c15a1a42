"""Truecase input that is in capitals or title case, before a model reads it."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from stillhouse.text.capitals import capitalise, lower, upper
from stillhouse.text.lines import read_lines

CASING_FILE = "casing.txt"
_LOWER_LINES = "^"  # in that file, if lines usually begin in lower case
_MOST_WORDS = 50_000
_WORD = re.compile(r"[^\W\d_]+")
_LOWER_START = re.compile(r" [a-z]")


def usual_forms(lines: Sequence[str], lang: str) -> list[str]:
    """List the commonest words, each in its usual spelling where it does not begin a line.

    The commonest come first, which decides between words that look alike in capitals.
    """
    counts = Counter(word for line in lines for word in _WORD.findall(line)[1:])
    forms: dict[str, str] = {}
    for word, _ in counts.most_common(_MOST_WORDS):
        forms.setdefault(_caseless(word, lang), word)
    lower_lines = 2 * sum(line[:1].islower() for line in lines) > len(lines)
    return [_LOWER_LINES] * lower_lines + list(forms.values())


def is_title(line: str) -> bool:
    """Say whether a line has three or more words, and none that begins in lower case."""
    if _LOWER_START.search(line) or line.count(" ") < 2:
        return False
    return not any(word[:1].islower() for word in line.split())


def _caseless(word: str, lang: str) -> str:
    return lower(word, lang).casefold()


class Casing:
    """Truecases lines with the word list in a model folder."""

    def __init__(self, folder: Path, lang: str) -> None:
        self._file, self._lang = folder / CASING_FILE, lang

    @cached_property
    def _forms(self) -> dict[str, str]:
        words = read_lines(self._file) if self._file.exists() else []
        return {_caseless(word, self._lang): word for word in words}

    @cached_property
    def _forms_of_capitals(self) -> dict[str, str]:
        """The words by their spelling in capitals, which in Greek has no accents.

        A name such as Windows is also found by its capitals in English.
        """
        forms: dict[str, str] = {}
        for rules in (self._lang, "en"):
            for word in self._forms.values():
                forms.setdefault(_caseless(upper(word, rules), self._lang), word)
        return forms

    def truecase(self, line: str, capitals: bool) -> str:
        """Give each word its usual case. An unknown word of a title may be a name, so it stays."""
        lang, forms = self._lang, self._forms_of_capitals if capitals else self._forms

        def form(match: re.Match[str]) -> str:
            word = match[0]
            return forms.get(_caseless(word, lang)) or (lower(word, lang) if capitals else word)

        line = _WORD.sub(form, line)
        return line if _LOWER_LINES in self._forms else capitalise(line, lang)
