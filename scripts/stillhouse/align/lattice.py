"""Hold the links near an alignment as a graph, and search the paths through it."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from stillhouse.align.path import Link
from stillhouse.align.scores import SHAPES, Weights, link_scores
from stillhouse.align.side import Side

Totals = NDArray[np.float64]
Corners = NDArray[np.int64]  # for each link: first row, first column, end row and end column

_REACH = 2  # sentences from the given alignment
_LONGEST_GAP = 4  # unmatched sentences in one link
_GAPS = [shape for size in range(1, _LONGEST_GAP + 1) for shape in ((size, 0), (0, size))]
_SHAPES = np.concatenate([SHAPES[:-1], _GAPS])
_BLOCK_LINKS = 24
_MOST_LOSS = 0.6  # of score, by the best path through a link that is kept


class Lattice:
    """Links, each of which lies on a path from the start of both texts to their end."""

    def __init__(self, corners: Corners) -> None:
        self.corners = corners
        points, numbers = np.unique(corners.reshape(-1, 2), axis=0, return_inverse=True)
        self._size, (self._starts, self._ends) = len(points), numbers.reshape(-1, 2).T
        # No link leads to another that ends on the same diagonal, so those are searched at once.
        diagonals = corners[:, 2:].sum(1)
        order = diagonals.argsort()
        self._steps = np.split(order, np.flatnonzero(np.diff(diagonals[order])) + 1)

    def links(self) -> list[Link]:
        return [(range(a, c), range(b, d)) for a, b, c, d in self.corners.tolist()]

    def totals(self, scores: Totals, combine: np.ufunc = np.maximum) -> tuple[Totals, float]:
        """Combine the scores of the paths through each link, and those of all paths."""
        before, after = self._forward(scores, combine), np.full(self._size, -np.inf)
        after[-1] = 0
        for step in reversed(self._steps):
            combine.at(after, self._starts[step], after[self._ends[step]] + scores[step])
        return before[self._starts] + scores + after[self._ends], float(before[-1])

    def best_path(self, scores: Totals) -> list[Link]:
        """Return the best path's links, with each unmatched sentence in a link of its own."""
        before = self._forward(scores, np.maximum)
        (best,) = np.nonzero(before[self._starts] + scores == before[self._ends])
        leading_to = dict(zip(self._ends[best].tolist(), best.tolist(), strict=True))
        links, path, point = self.links(), [], self._size - 1
        while point:
            path.append(links[leading_to[point]])
            point = self._starts[leading_to[point]]
        return [single for link in reversed(path) for single in single_gaps(link)]

    def _forward(self, scores: Totals, combine: np.ufunc) -> Totals:
        totals = np.full(self._size, -np.inf)
        totals[0] = 0
        for step in self._steps:
            combine.at(totals, self._ends[step], totals[self._starts[step]] + scores[step])
        return totals


def single_gaps(link: Link) -> list[Link]:
    """Split a link with an empty side into one for each sentence."""
    rows, columns = link
    if rows and columns:
        return [link]
    return [(range(n, n + 1), columns) for n in rows] + [(rows, range(n, n + 1)) for n in columns]


def lattice_near(source: Side, target: Side, path: Sequence[Link], weights: Weights) -> Lattice:
    """Return the links near `path` that lie on a path of nearly as good a score."""
    corners, scores = map(np.concatenate, zip(*_near(source, target, path, weights), strict=True))
    corners, first = np.unique(corners, axis=0, return_index=True)  # blocks overlap
    through, best = Lattice(corners).totals(scores[first].astype(np.float64))
    return Lattice(corners[through >= best - _MOST_LOSS])


def _near(
    source: Side, target: Side, path: Sequence[Link], weights: Weights
) -> Iterator[tuple[Corners, NDArray[np.float32]]]:
    """Yield the corners and scores of the links between points near the path, block by block."""
    limits = len(source.lengths) + 1, len(target.lengths) + 1
    for start in range(0, len(path), _BLOCK_LINKS):
        block = path[max(start - 2 * _REACH - _LONGEST_GAP, 0) : start + _BLOCK_LINKS]
        rows, columns = (
            range(max(first.start - _REACH, 0), min(last.stop + _REACH + 1, limit))
            for first, last, limit in zip(block[0], block[-1], limits, strict=True)
        )
        is_near = np.zeros((len(rows), len(columns)), bool)
        for ones, others in block:
            is_near[_around(ones, rows), _around(others, columns)] = True
        ends = np.argwhere(is_near)
        starts = ends - _SHAPES[:, None]
        shape, end = np.nonzero((starts >= 0).all(2) & is_near[tuple(starts.clip(0).T)].T)
        scores = link_scores(source, target, rows, columns, weights)  # its last shape is a gap
        corners = np.hstack([starts[shape, end], ends[end]]) + [rows.start, columns.start] * 2
        yield corners, scores[shape.clip(max=len(scores) - 1), *ends[end].T]


def _around(run: range, within: range) -> slice:
    return slice(max(run.start - _REACH - within.start, 0), run.stop + _REACH + 1 - within.start)
