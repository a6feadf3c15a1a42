"""Find the best sequence of links between two texts, in linear time and memory.

As in Vecalign, a path through blocks of sentences says where to search at the next finer level.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from stillhouse.align.scores import LONGEST, SHAPES, Scores, Weights, link_scores
from stillhouse.align.side import Side

Link = tuple[range, range]  # sentences of each side; one may be empty

_SKIP_TARGET = len(SHAPES)  # in place of a shape: leave one target sentence unmatched
_SEARCHED_WHOLE = 150**2
_BLOCK, _MARGIN, _STRIP = 4, 24, 48


def align(source: Side, target: Side, weights: Weights, ratio: float | None = None) -> list[Link]:
    """Return links that cover both sides in order.

    `ratio` is a translation's length over its source's. It is estimated if not given.
    """
    if ratio is None:
        guess = float(target.lengths.mean() / source.lengths.mean())
        links = align(source._replace(tokens=()), target, weights, guess)
        ratio = length_ratio(source, target, links)
        if abs(ratio / guess - 1) < 0.02 and not source.tokens:
            return links
    source = source._replace(lengths=source.lengths * np.float32(ratio))
    nodes = _path(source, target, weights)
    return [(range(a, c), range(b, d)) for (a, b), (c, d) in pairwise(nodes)]


def length_ratio(source: Side, target: Side, links: list[Link]) -> float:
    """Return the target's length over the source's, counting only the matched sentences."""
    matched = [link for link in links if all(link)]
    totals = [
        1 + side.lengths[[line for link in matched for line in link[number]]].sum()
        for number, side in enumerate((source, target))
    ]
    return float(totals[1] / totals[0])


def _path(source: Side, target: Side, weights: Weights) -> list[tuple[int, int]]:
    """Return the points between the best links, from (0, 0) to the ends of both sides."""
    strips = []
    before, before_start = np.full((LONGEST, 0), -np.inf), 0
    for rows, columns in _strips(source, target, weights):
        scores = link_scores(source, target, rows, columns, weights)
        totals = np.full((LONGEST + len(rows), LONGEST + len(columns)), -np.inf)
        carried = before[-LONGEST:, columns.start - before_start :]
        totals[:LONGEST, : carried.shape[1]] = carried
        strips.append((columns.start, _fill(totals, scores, first=not rows.start)))
        before, before_start = totals, columns.start
    nodes = [(len(source.lengths), len(target.lengths))]
    while nodes[-1] != (0, 0):
        row, column = nodes[-1]
        start, choices = strips[row // _STRIP]
        choice = choices[row % _STRIP, column - start]
        up, left = (0, 1) if choice == _SKIP_TARGET else SHAPES[choice].tolist()
        nodes.append((row - up, column - left))
    return nodes[::-1]


def _strips(source: Side, target: Side, weights: Weights) -> Iterator[tuple[range, range]]:
    """Yield the rows and columns of rectangles, top down, that hold every likely path."""
    height, width = len(source.lengths), len(target.lengths)
    rough = np.array([(0, 0), (height, width)])
    if height * width > _SEARCHED_WHOLE and min(height, width) > _BLOCK:
        blocks = (side.summed(np.arange(0, len(side.lengths), _BLOCK)) for side in (source, target))
        # Blocks seldom begin at the same sentence, so even the right ones match loosely.
        loose = weights._replace(bonus=abs(weights.bonus), mismatch=0, growth=0, merge=0.1)
        rough = np.array(_path(next(blocks), next(blocks), loose)) * _BLOCK
    for top in range(0, height + 1, _STRIP):
        first, last = np.searchsorted(rough[:, 0], [top - _MARGIN, top + _STRIP + _MARGIN])
        left, right = rough[max(first - 1, 0), 1], rough[min(last, len(rough) - 1), 1]
        rows = range(top, min(top + _STRIP, height + 1))
        yield rows, range(max(left - _MARGIN, 0), min(right + _MARGIN, width) + 1)


def _fill(totals: NDArray[np.float64], scores: Scores, first: bool) -> NDArray[np.int8]:
    """Enter each point's best total, and return the shape of the link that ends there."""
    _, height, width = scores.shape
    choices, columns = np.empty((height, width), np.int8), np.arange(width)
    up, left = LONGEST - SHAPES[:, :1], LONGEST - SHAPES[:, 1:] + columns
    for row in range(height):
        candidates = totals[up + row, left] + scores[:, row]
        choice = candidates.argmax(0)
        best = candidates[choice, columns]
        if first and not row:
            best[0] = 0
        totals[LONGEST + row, LONGEST:] = reached = np.maximum.accumulate(best)
        choices[row] = np.where(reached > best, _SKIP_TARGET, choice)
    return choices
