"""The two sides of a block of rows, each with the words that it shares with the other."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stillhouse.corpus.characters import Counts, Flags
from stillhouse.corpus.words import Words
from stillhouse.text.lines import Row


class Side(NamedTuple):
    lines: Sequence[str]
    words: Words
    counterparts: Counts  # for each word, the same word in the other side's line, or -1

    @property
    def translated(self) -> Flags:
        """Which words are of letters and not copied. Only those show the side's language."""
        return np.asarray(self.words.alphabetic & (self.counterparts < 0))


def sides_of(rows: Sequence[Row], columns: int) -> list[Side]:
    lines = [[row[column] for row in rows] for column in range(columns)]
    words = list(map(Words, lines))
    if columns == 1:
        return [Side(lines[0], words[0], np.full(len(words[0].line), -1))]
    return [Side(lines[n], words[n], words[n].counterparts(words[1 - n])) for n in (0, 1)]
