"""What is done around a model that was trained to be robust."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from stillhouse.model.folder import ModelInfo
from stillhouse.text import spans
from stillhouse.text.casing import Casing, is_title

_LONGEST_ACRONYM = 3
_LETTER = re.compile(r"[^\W\d_]")


class Taken(NamedTuple):
    """What a line lost on its way to the model."""

    spans: spans.Spans
    capitals: bool
    whole: str = ""  # all of it, if it has no letter to translate


class Guards:
    def __init__(self, folder: Path, info: ModelInfo) -> None:
        self._casing, self._rescaled = (
            Casing(folder),
            spans.rescales(info.source, info.target),
        )

    def before(self, lines: Sequence[str]) -> tuple[list[str], dict[int, Taken]]:
        plain, taken = [], {}
        for number, line in enumerate(lines):
            line, found = spans.protect(line, self._rescaled)
            if not _LETTER.search(line):
                taken[number] = Taken(found, False, line)
                plain.append("")
                continue
            capitals = line.isupper() and _is_shouted(line)
            if capitals or is_title(line):
                line = self._casing.usual(line, capitals)
            if found or capitals:
                taken[number] = Taken(found, capitals)
            plain.append(line)
        return plain, taken

    @staticmethod
    def after(line: str, taken: Taken) -> str:
        return spans.restore(taken.whole or (line.upper() if taken.capitals else line), taken.spans)


def _is_shouted(line: str) -> bool:
    """A short acronym is not, nor is one within text of a script without case."""
    capitals = sum(map(str.isupper, line))
    return capitals > _LONGEST_ACRONYM and 2 * capitals > sum(map(str.isalpha, line))
