"""How well a run of sentences on one side matches a run on the other."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stillhouse.align.side import TOKEN_SCALE, Side, Tokens
from stillhouse.align.vectors import Vectors

Scores = NDArray[np.float32]

LONGEST = 5  # sentences of one side in a link
_RUNS = range(1, LONGEST + 1)
SHAPES = np.array([(a, b) for a in _RUNS for b in _RUNS if a + b <= 7] + [(1, 0)])
_HERE, _THERE = SHAPES[:-1].T - 1  # for each shape with two sides, where its runs are in `_runs`
_USUAL_TOKENS = 60  # of a link


class Weights(NamedTuple):
    """A link's score. Leaving a sentence unmatched scores 0."""

    meaning: float  # for the cosine of the encoder's vectors
    spelling: float  # for that of the spelling vectors
    bonus: float
    growth: float  # the terms above count for more in a long link
    mismatch: float  # against lengths that differ
    merge: float  # against each sentence beyond two
    cross: float  # against several sentences on both sides
    quiet: float  # damps the cosine of spelling vectors that hold little
    cover: float = 0  # for each token that has a like one on the other side
    chance: float = 0  # the likeness of tokens that counts for nothing


# Tuned on the `dev` article of Text+Berg.
WITH_ENCODER = Weights(1.0, 0.2, -0.11, 0.5, 0.07, 0.033, 0.037, 44, 4.3, 0.15)
WITHOUT_ENCODER = Weights(0.0, 1.0, 0.36, 0.35, 0.12, 0.006, -0.011, 26.5)


def link_scores(source: Side, target: Side, rows: range, columns: range, w: Weights) -> Scores:
    """The score of a link of each shape that ends at each point."""
    own = _runs(_window(source.lengths, rows))[_HERE, :, None]
    other = _runs(_window(target.lengths, columns))[_THERE, None, :]
    fit = w.spelling * _cosines(source.spelling, target.spelling, rows, columns, w.quiet) + w.bonus
    if w.meaning:
        fit += w.meaning * _cosines(source.meaning, target.meaning, rows, columns, 1e-6)
    size = own + other + 1
    scores = fit * (size / 200) ** w.growth - w.mismatch * np.log1p((own - other) ** 2 / (3 * size))
    scores -= (w.merge * (_HERE + _THERE) + w.cross * np.minimum(_HERE, _THERE))[:, None, None]
    if source.tokens:
        scores += w.cover * _covered(source.tokens, target.tokens, rows, columns, w.chance)
    return np.concatenate([scores, np.zeros_like(scores[:1])])


def _cosines(source: Vectors, target: Vectors, rows: range, columns: range, quiet: float) -> Scores:
    own, other = _window(source, rows), _window(target, columns)
    products = _runs(_runs(own @ other.T).transpose(2, 0, 1))  # by there, column, here, row
    norms = [np.sqrt(np.square(_runs(side)).sum(2) + quiet) for side in (own, other)]
    scale = norms[0][_HERE, :, None] * norms[1][_THERE, None, :]
    return np.asarray(products[_THERE, :, _HERE].transpose(0, 2, 1) / scale)


def _covered(
    source: Sequence[Tokens], target: Sequence[Tokens], rows: range, columns: range, chance: float
) -> Scores:
    """The sum, over a link's tokens, of how like each is to its best match across the link."""
    (own, own_starts), (other, other_starts) = _joined(source, rows), _joined(target, columns)
    likeness = own @ other.T

    def matched(likeness: Scores, starts: list[int], others: list[int]) -> Scores:
        """By length of the own run, its end, length of the other run, and its end."""
        best = np.maximum(np.maximum.reduceat(likeness, others) - np.float32(chance), 0)
        return _runs(np.add.reduceat(_runs(best, np.maximum), starts, axis=2).transpose(2, 0, 1))

    forward = matched(likeness.T, own_starts, other_starts)[_HERE, :, _THERE]
    backward = matched(likeness, other_starts, own_starts)[_THERE, :, _HERE]
    return np.asarray((forward + backward.transpose(0, 2, 1)) / _USUAL_TOKENS)


def _joined(tokens: Sequence[Tokens], ends: range) -> tuple[Vectors, list[int]]:
    """The tokens of the window's sentences, and where each sentence starts."""
    blank = np.zeros_like(tokens[0][:1])
    window = [tokens[n] if n >= 0 else blank for n in range(ends.start - LONGEST, ends.stop - 1)]
    starts = np.cumsum([0, *map(len, window[:-1])]).tolist()
    return np.concatenate(window, dtype=np.float32) / np.float32(TOKEN_SCALE), starts


def _window(values: Scores, ends: range) -> Scores:
    """The sentences that a link ending at one of these points can hold; zeros before the first."""
    start = ends.start - LONGEST
    padding = np.zeros((max(-start, 0), *values.shape[1:]), values.dtype)
    return np.concatenate([padding, values[max(start, 0) : ends.stop - 1]])


def _runs(window: Scores, add: np.ufunc = np.add) -> Scores:
    """For each length, the sum of the run of that length that ends at each point."""
    runs = [window[LONGEST - 1 :]]
    for back in range(1, LONGEST):
        runs.append(add(runs[-1], window[LONGEST - 1 - back : -back]))
    return np.stack(runs)
