"""Prepare input for a model that was trained to be robust, and restore its output."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from stillhouse.model.folder import ModelInfo
from stillhouse.text import spans
from stillhouse.text.casing import Casing, is_title

_LONGEST_ACRONYM = 3
_LETTER = re.compile(r"[^\W\d_]")


class Removed(NamedTuple):
    """Records what preprocessing removed from a line, to be put back in its translation."""

    spans: spans.Spans
    capitals: bool
    whole: str = ""  # all of it, if it has no letter to translate


class Guards:
    """Hides numbers, URLs and the like behind stand-ins, and undoes capitals and title case."""

    def __init__(self, folder: Path, info: ModelInfo) -> None:
        self._casing, self._rescaled = (
            Casing(folder),
            spans.rescales(info.source, info.target),
        )

    def preprocess(self, lines: Sequence[str]) -> tuple[list[str], dict[int, Removed]]:
        """Return the lines as the model should read them, and by line number what was removed."""
        plain, removed = [], {}
        for number, line in enumerate(lines):
            line, protected = spans.protect(line, self._rescaled)
            if not _LETTER.search(line):
                removed[number] = Removed(protected, False, line)
                plain.append("")
                continue
            capitals = line.isupper() and _is_shouted(line)
            if capitals or is_title(line):
                line = self._casing.truecase(line, capitals)
            if protected or capitals:
                removed[number] = Removed(protected, capitals)
            plain.append(line)
        return plain, removed

    @staticmethod
    def postprocess(line: str, removed: Removed) -> str:
        """Put the spans and the capitals back into a translation."""
        return spans.restore(
            removed.whole or (line.upper() if removed.capitals else line), removed.spans
        )


def _is_shouted(line: str) -> bool:
    """A short acronym is not, nor is one within text of a script without case."""
    capitals = sum(map(str.isupper, line))
    return capitals > _LONGEST_ACRONYM and 2 * capitals > sum(map(str.isalpha, line))
