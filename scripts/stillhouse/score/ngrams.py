"""sacreBLEU's statistics for each line, counted on arrays, which is several times faster."""

from collections.abc import Iterator, Sequence
from itertools import chain, count

import numpy as np
from numpy.typing import NDArray

Counts = NDArray[np.int64]


def _grams(
    ids: Counts, lengths: Counts, references: int, orders: int
) -> Iterator[tuple[Counts, Counts]]:
    """For each order: how often each text has each n-gram that may match, and its line.

    `ids` has all texts' tokens in a row, and `lengths` a row of line lengths for each text.
    """
    texts, lines = lengths.shape
    cell = np.repeat(np.arange(lengths.size), lengths.ravel())
    places, ends = np.arange(len(ids)), lengths.cumsum()[cell]
    grams, line_of, base = cell % lines, np.arange(lines), int(ids.max(initial=0)) + 1
    for order in range(orders):
        fits = places + order < ends[places]
        places = places[fits]
        distinct, grams = np.unique(grams[fits] * base + ids[places + order], return_inverse=True)
        line_of, size = line_of[distinct // base], len(distinct)
        counts = np.bincount(cell[places] // lines * size + grams, minlength=texts * size)
        counts = counts.reshape(texts, size)
        yield counts, line_of
        shared = np.logical_and(counts[:references].any(0), counts[references:].any(0))[grams]
        places, grams = places[shared], grams[shared]  # no other can grow into a match


def _by_line(matches: Counts, line_of: Counts, lines: int) -> Counts:
    return np.array([np.bincount(line_of, row, lines) for row in matches], np.int64)


def bleu_statistics(texts: Sequence[Sequence[str]], references: int, orders: int) -> Counts:
    """Count BLEU's statistics, indexed by output, line and statistic.

    `texts` are tokenised, and the references come first.
    """
    words = [[line.split() for line in text] for text in texts]
    lengths = np.array([list(map(len, text)) for text in words])
    flat = list(chain.from_iterable(chain(*words)))
    ids = np.fromiter(map(dict(zip(flat, count())).get, flat), np.int64)
    output_sizes, reference_sizes = lengths[references:], np.sort(lengths[:references], axis=0)
    closest = np.take_along_axis(
        reference_sizes, abs(reference_sizes[:, None] - output_sizes).argmin(0), 0
    )
    right = [
        _by_line(
            np.minimum(counts[references:], counts[:references].max(0)),
            line_of,
            output_sizes.shape[1],
        )
        for counts, line_of in _grams(ids, lengths, references, orders)
    ]
    return np.stack(
        [output_sizes, closest, *right, *((output_sizes - n).clip(0) for n in range(orders))], -1
    )


def chrf_statistics(texts: Sequence[Sequence[str]], references: int, orders: int) -> Counts:
    """Count chrF's statistics, indexed by reference, output, line and statistic."""
    letters = [["".join(line.split()) for line in text] for text in texts]
    lengths = np.array([list(map(len, text)) for text in letters])
    ids = np.frombuffer("".join(map("".join, letters)).encode("utf-32-le"), np.uint32)
    figures: list[list[Counts]] = [[] for _ in range(references)]
    for order, (counts, line_of) in enumerate(
        _grams(ids.astype(np.int64), lengths, references, orders)
    ):
        totals = (lengths - order).clip(0)
        for number, columns in enumerate(figures):
            in_output, in_reference = np.broadcast_arrays(totals[references:], totals[number])
            matches = np.minimum(counts[references:], counts[number])
            columns += [
                in_output * (in_reference > 0),
                in_reference,
                _by_line(matches, line_of, in_output.shape[1]),
            ]
    return np.array([np.stack(columns, -1) for columns in figures])
