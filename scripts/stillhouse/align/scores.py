"""Score how well a run of sentences on one side matches a run on the other."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stillhouse.align.side import TOKEN_SCALE, Side, Tokens
from stillhouse.embed.vectors import Vectors

Scores = NDArray[np.float32]

LONGEST = 5  # sentences of one side in a link
_RUNS = range(1, LONGEST + 1)
SHAPES = np.array([(a, b) for a in _RUNS for b in _RUNS if a + b <= 7] + [(1, 0)])
_SOURCE_RUN, _TARGET_RUN = SHAPES[:-1].T - 1  # each two-sided shape's indices into `_runs`
_USUAL_TOKENS = 60  # of a link


class Weights(NamedTuple):
    """The weights of the terms in a link's score. Leaving a sentence unmatched scores 0."""

    meaning: float  # for the cosine of the encoder's vectors
    spelling: float  # for that of the spelling vectors
    bonus: float
    growth: float  # the terms above count for more in a long link
    mismatch: float  # against lengths that differ
    merge: float  # against each sentence beyond two
    cross: float  # against several sentences on both sides
    damping: float  # damps the cosine of spelling vectors that hold little
    cover: float = 0  # for each token that has a similar one on the other side
    chance: float = 0  # the similarity of tokens that counts for nothing


# Tuned on the `dev` article of Text+Berg.
WITH_ENCODER = Weights(1.0, 0.2, -0.11, 0.5, 0.07, 0.033, 0.037, 44, 4.3, 0.15)
WITHOUT_ENCODER = Weights(0.0, 1.0, 0.36, 0.35, 0.12, 0.006, -0.011, 26.5)


def link_scores(source: Side, target: Side, rows: range, columns: range, w: Weights) -> Scores:
    """Return the score of a link of each shape that ends at each row and column."""
    source_length = _runs(_window(source.lengths, rows))[_SOURCE_RUN, :, None]
    target_length = _runs(_window(target.lengths, columns))[_TARGET_RUN, None, :]
    fit = (
        w.spelling * _cosines(source.spelling, target.spelling, rows, columns, w.damping) + w.bonus
    )
    if w.meaning:
        fit += w.meaning * _cosines(source.meaning, target.meaning, rows, columns, 1e-6)
    size = source_length + target_length + 1
    scores = fit * (size / 200) ** w.growth - w.mismatch * np.log1p(
        (source_length - target_length) ** 2 / (3 * size)
    )
    scores -= (
        w.merge * (_SOURCE_RUN + _TARGET_RUN) + w.cross * np.minimum(_SOURCE_RUN, _TARGET_RUN)
    )[:, None, None]
    if source.tokens:
        scores += w.cover * _coverage(source.tokens, target.tokens, rows, columns, w.chance)
    return np.concatenate([scores, np.zeros_like(scores[:1])])


def _cosines(
    source: Vectors, target: Vectors, rows: range, columns: range, damping: float
) -> Scores:
    """Return the cosine of the summed vectors of each link's two runs."""
    windows = _window(source, rows), _window(target, columns)
    # By target run, column, source run and row.
    products = _runs(_runs(windows[0] @ windows[1].T).transpose(2, 0, 1))
    norms = [np.sqrt(np.square(_runs(side)).sum(2) + damping) for side in windows]
    scale = norms[0][_SOURCE_RUN, :, None] * norms[1][_TARGET_RUN, None, :]
    return np.asarray(products[_TARGET_RUN, :, _SOURCE_RUN].transpose(0, 2, 1) / scale)


def _coverage(
    source: Sequence[Tokens], target: Sequence[Tokens], rows: range, columns: range, chance: float
) -> Scores:
    """Sum, over each link's tokens, their similarity to their best match across the link."""
    source_tokens, source_starts = _joined(source, rows)
    target_tokens, target_starts = _joined(target, columns)
    similarity = source_tokens @ target_tokens.T

    def matched(similarity: Scores, starts: list[int], other_starts: list[int]) -> Scores:
        """Return one side's sums, by its run's length and end, then by the other run's."""
        best = np.maximum(np.maximum.reduceat(similarity, other_starts) - np.float32(chance), 0)
        return _runs(np.add.reduceat(_runs(best, np.maximum), starts, axis=2).transpose(2, 0, 1))

    forward = matched(similarity.T, source_starts, target_starts)[_SOURCE_RUN, :, _TARGET_RUN]
    backward = matched(similarity, target_starts, source_starts)[_TARGET_RUN, :, _SOURCE_RUN]
    return np.asarray((forward + backward.transpose(0, 2, 1)) / _USUAL_TOKENS)


def _joined(tokens: Sequence[Tokens], ends: range) -> tuple[Vectors, list[int]]:
    """Return the tokens of the window's sentences, and the index where each sentence starts."""
    blank = np.zeros_like(tokens[0][:1])
    window = [tokens[n] if n >= 0 else blank for n in range(ends.start - LONGEST, ends.stop - 1)]
    starts = np.cumsum([0, *map(len, window[:-1])]).tolist()
    return np.concatenate(window, dtype=np.float32) / np.float32(TOKEN_SCALE), starts


def _window(values: Scores, ends: range) -> Scores:
    """Return the sentences that a link with one of these ends can hold, padded with zeros."""
    start = ends.start - LONGEST
    padding = np.zeros((max(-start, 0), *values.shape[1:]), values.dtype)
    return np.concatenate([padding, values[max(start, 0) : ends.stop - 1]])


def _runs(window: Scores, add: np.ufunc = np.add) -> Scores:
    """Return the sum of the run of each length that ends at each point."""
    runs = [window[LONGEST - 1 :]]
    for back in range(1, LONGEST):
        runs.append(add(runs[-1], window[LONGEST - 1 - back : -back]))
    return np.stack(runs)
