"""Prepare input for a model that was trained to be robust, and restore its output."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from stillhouse.model.folder import ModelInfo
from stillhouse.text import spans
from stillhouse.text.capitals import is_upper, upper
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
        self._source, self._target = info.source, info.target
        self._casing = Casing(folder, info.source)
        self._rescaled = spans.rescales(info.source, info.target)

    def preprocess(self, lines: Sequence[str]) -> tuple[list[str], dict[int, Removed]]:
        """Return the lines as the model should read them, and by line number what was removed."""
        plain, removed = [], {}
        for number, line in enumerate(lines):
            line, protected = spans.protect(line, self._rescaled)
            if not has_letter(line):
                removed[number] = Removed(protected, False, line)
                plain.append("")
                continue
            capitals = is_upper(line, self._source) and _is_shouted(line)
            if capitals or is_title(line):
                line = self._casing.truecase(line, capitals)
            if protected or capitals:
                removed[number] = Removed(protected, capitals)
            plain.append(line)
        return plain, removed

    def postprocess(self, line: str, removed: Removed) -> str:
        """Put the spans and the capitals back into a translation."""
        if removed.capitals:
            line = upper(line, self._target)
        return spans.restore(removed.whole or line, removed.spans)


def has_letter(line: str) -> bool:
    """Say whether a line has anything to translate."""
    return bool(_LETTER.search(line))


def _is_shouted(line: str) -> bool:
    """Tell capitals for emphasis from a short acronym, or one among letters without case."""
    capitals = sum(map(str.isupper, line))
    return capitals > _LONGEST_ACRONYM and 2 * capitals > sum(map(str.isalpha, line))
