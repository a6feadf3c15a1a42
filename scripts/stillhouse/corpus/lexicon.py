"""Word translations, learnt from the very block of pairs that they are used to judge.

Two stems translate each other as far as they occur in the same pairs. A pair's own words are left
out of the counts that judge it, so that a wrong pair cannot vouch for itself.
"""

from typing import NamedTuple

import numpy as np

from stillhouse.corpus.characters import Counts, Numbers
from stillhouse.corpus.words import Words

_STEMS = 2000  # of each side; the most frequent are used
_STEMS_OF_A_LINE = 60  # bounds the time for a long line
_SMOOTHING = 1.0  # pairs; one meeting of two rare stems proves little


class Links(NamedTuple):
    """For each word of one side, how strongly its stem is tied, from 0 to 1, to..."""

    found: Numbers  # a stem of the other side's line
    possible: Numbers  # any stem of the block


class _Stems:
    """The distinct stems of each line that other lines have too. Each is an entry."""

    def __init__(self, words: Words) -> None:
        # One sort groups the words by stem, and within a stem by line.
        keys = np.sort(words.stem.astype(np.int64) << 30 | np.arange(len(words.stem)))
        word = keys & (1 << 30) - 1
        new_stem = np.diff(keys >> 30, prepend=-1) != 0
        new_entry = new_stem | (np.diff(words.line[word], prepend=-1) != 0)
        stem = np.cumsum(new_stem)[new_entry] - 1
        lines = np.bincount(stem)
        chosen = np.argsort(-lines, kind="stable")[: min(_STEMS, (lines > 1).sum())]
        number = np.full(len(lines), -1)
        number[chosen] = np.arange(len(chosen))
        self._first_use = np.empty(len(word), np.int64)  # of each word's stem in its line
        self._first_use[word] = word[new_entry][np.cumsum(new_entry) - 1]
        stems = np.full(len(word), -1)
        stems[word[new_entry]] = number[stem]
        entries = np.flatnonzero(stems >= 0)
        count = np.bincount(words.line[entries], minlength=words.size)
        self._word = entries[_ranks(count) < _STEMS_OF_A_LINE]
        self.stem, self.line, self.size = stems[self._word], words.line[self._word], len(chosen)
        self.count = np.minimum(count, _STEMS_OF_A_LINE)  # of each line's entries
        self.other_lines = (np.bincount(self.stem)[self.stem] - 1).astype(np.float32)

    def links(self, found: Numbers) -> Links:
        possible = np.zeros(self.size, found.dtype)
        np.maximum.at(possible, self.stem, found)
        by_word = np.zeros((2, len(self._first_use)))
        by_word[:, self._word] = found, possible[self.stem]
        return Links(by_word[0][self._first_use], by_word[1][self._first_use])


def _ranks(counts: Counts) -> Counts:
    """Give each item's place within its group, for groups of these sizes."""
    return np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)


def link_words(first: Words, second: Words) -> tuple[Links, Links]:
    left, right = _Stems(first), _Stems(second)
    # Every entry on the left meets every entry on the right of its line.
    meetings = right.count[left.line]
    starts = np.cumsum(meetings) - meetings
    first_partner = (np.cumsum(right.count) - right.count)[left.line]
    partner = np.arange(meetings.sum()) + np.repeat(first_partner - starts, meetings)
    cell = np.repeat(left.stem * right.size, meetings) + right.stem.take(partner)
    together = np.zeros(left.size * right.size, np.uint16)
    np.add.at(together, cell, np.uint16(1))
    # The phi coefficient of the two stems over all other pairs.
    tie = together.take(cell).astype(np.float32) - 1
    tie -= np.repeat(left.other_lines / first.size, meetings) * right.other_lines.take(partner)
    scales = [
        1 / np.sqrt(side.other_lines * (1 - side.other_lines / first.size) + _SMOOTHING)
        for side in (left, right)
    ]
    tie *= np.repeat(scales[0], meetings) * scales[1].take(partner)
    found = [np.zeros(len(side.stem), np.float32) for side in (left, right)]
    found[0][meetings > 0] = np.maximum.reduceat(tie, starts[meetings > 0]).clip(0)
    np.maximum.at(found[1], partner, tie)
    return left.links(found[0]), right.links(found[1])
