"""Input in capitals or title case is given its usual case before a model reads it."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from stillhouse.text.lines import read_lines

CASING_FILE = "casing.txt"
_LOWER_LINES = "^"  # in that file, if lines usually begin in lower case
_MOST_WORDS = 50_000
_WORD = re.compile(r"[^\W\d_]+")
_LOWER_START = re.compile(r" [a-z]")


def usual_forms(lines: Sequence[str]) -> list[str]:
    """List the commonest spelling of the commonest words, where they do not begin a line."""
    counts = Counter(word for line in lines for word in _WORD.findall(line)[1:])
    forms: dict[str, str] = {}
    for word, _ in counts.most_common(_MOST_WORDS):
        forms.setdefault(word.casefold(), word)
    lower = 2 * sum(line[:1].islower() for line in lines) > len(lines)
    return [_LOWER_LINES] * lower + sorted(forms.values())


def is_title(line: str) -> bool:
    """Say whether a line has three or more words, and none that begins in lower case."""
    if _LOWER_START.search(line) or line.count(" ") < 2:
        return False
    return not any(word[:1].islower() for word in line.split())


class Casing:
    """Truecases lines with the word list in a model folder."""

    def __init__(self, folder: Path) -> None:
        self._file = folder / CASING_FILE

    @cached_property
    def _forms(self) -> dict[str, str]:
        words = read_lines(self._file) if self._file.exists() else []
        return {word.casefold(): word for word in words}

    def truecase(self, line: str, capitals: bool) -> str:
        """Give each word its usual case. An unknown word of a title may be a name, so it stays."""

        def form(match: re.Match[str]) -> str:
            return self._forms.get(match[0].casefold(), match[0].lower() if capitals else match[0])

        line = _WORD.sub(form, line)
        return line if _LOWER_LINES in self._forms else line[:1].upper() + line[1:]
