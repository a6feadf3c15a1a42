"""Cheap evidence on whether two lines translate each other, for a block of pairs at a time."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from stillhouse.corpus import characters as kind
from stillhouse.corpus.characters import Characters, Counts, Hashes
from stillhouse.corpus.langid import Chances
from stillhouse.corpus.rules import length
from stillhouse.text.lines import Row

Table = NDArray[np.float64]  # a row for each pair
_DOUBT = 20  # pairs; what is usual in a smaller block says little about its languages
_LINE_SHIFT = np.uint64(40)


def features(pairs: Sequence[Row], chances: Sequence[Chances]) -> tuple[Table, Table]:
    """The evidence seen from the first side, and from the second."""
    lines = list(zip(*pairs, strict=True))
    sides = [Characters(side) for side in lines]
    words = [side.words() for side in sides]
    kinds = (kind.UPPER, kind.LOWER, kind.DIGIT)
    overlaps = [
        _overlap([(at[first == k], h[first == k]) for at, h, first in words], len(pairs))
        for k in kinds
    ]
    overlaps.append(_overlap([word[:2] for word in words], len(pairs)))
    overlaps.append(_overlap([side.trigrams() for side in sides], len(pairs)))
    lengths = [np.log1p(list(map(length, side))) for side in lines]

    def seen_from(own: int, other: int) -> Table:
        side, counts, others = sides[own], sides[own].counts, sides[other].counts
        ratio = _unusual(lengths[own] - lengths[other])
        spaces = _unusual(np.log(counts[:, kind.SPACE] / others[:, kind.SPACE]))
        columns = [lengths[own], ratio, abs(ratio), abs(ratio) * np.exp(lengths[own] / 2)]
        columns += [spaces, abs(spaces), np.sqrt(counts / counts.sum(1, keepdims=True))]
        columns += [
            (abs(counts - others) / (counts + others + 1))[
                :, [kind.UPPER, *kind.KINDS[kind.DIGIT :]]
            ]
        ]
        for distinct, shared in overlaps:
            columns += [np.log1p(distinct[own] - shared), np.log1p(shared)]
            columns += [shared / np.maximum(distinct[own], 1)]
        columns += [side.first_kind == sides[other].first_kind, side.first_kind == kind.UPPER]
        columns += [side.last_kind == sides[other].last_kind, side.last_kind == kind.STOP]
        expected = np.log(chances[own].expected + 0.02)
        columns += [chances[own].expected, _unusual(expected), chances[own].partner]
        return np.column_stack([*columns, chances[own].likeliest_other])

    first, second = seen_from(0, 1), seen_from(1, 0)
    return np.hstack([first, second]), np.hstack([second, first])


def _unusual(values: Table) -> Table:
    """How far each value is from what is usual for these two languages."""
    return values - np.median(values) * len(values) / (len(values) + _DOUBT)


def _overlap(sides: Sequence[tuple[Counts, Hashes]], size: int) -> tuple[list[Counts], Counts]:
    """For each pair, the number of distinct items on each side and on both."""
    keys = [np.sort(at.astype(np.uint64) << _LINE_SHIFT | h >> np.uint64(24)) for at, h in sides]
    keys = [side[np.diff(side, append=np.uint64(0)) != 0] for side in keys]
    both = np.sort(np.concatenate(keys))
    *distinct, shared = (
        np.bincount((found >> _LINE_SHIFT).astype(np.int64), minlength=size)
        for found in (*keys, both[1:][both[1:] == both[:-1]])
    )
    return distinct, shared
