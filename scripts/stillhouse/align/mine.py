"""Find translations in texts that have no common order, by margin (Artetxe and Schwenk 2019)."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stillhouse.corpus.folder import langs_of, rows_of, write_corpus
from stillhouse.corpus.funnel import Funnel
from stillhouse.embed.encoder import Encoder
from stillhouse.embed.vectors import Vectors
from stillhouse.errors import UserError
from stillhouse.runtime.hardware import Compute
from stillhouse.text.lines import normalise

NEIGHBOURS = 4
LEAST_MARGIN, LEAST_COSINE = 1.3, 0.6
SEARCHED_WHOLE = 50_000  # vectors; more go into an inverted index


class Neighbours(NamedTuple):
    source: int
    target: int
    cosine: float
    margin: float  # the cosine over the mean of both sides' nearest


def mutual_neighbours(source: Vectors, target: Vectors) -> Iterator[Neighbours]:
    """Yield the pairs of unit vectors that are each other's best match by margin."""
    searches = _nearest(source, target), _nearest(target, source)
    mean_cosines = [cosines.sum(1) / NEIGHBOURS for cosines, _ in searches]
    best = []
    for side, (cosines, found) in enumerate(searches):
        margins = (
            2
            * cosines
            / np.maximum(mean_cosines[side][:, None] + mean_cosines[1 - side][found], 1e-6)
        )
        chosen = np.arange(len(found)), margins.argmax(1)
        best.append((found[chosen], cosines[chosen], margins[chosen]))
    for number, (other, cosine, margin) in enumerate(zip(*best[0], strict=True)):
        if other >= 0 and best[1][0][other] == number:
            yield Neighbours(number, int(other), float(cosine), float(margin))


def _nearest(queries: Vectors, among: Vectors) -> tuple[Vectors, NDArray[np.int64]]:
    """Return the cosines and numbers of each query's neighbours; 0 and -1 for missing ones."""
    import faiss

    kind = "Flat" if len(among) <= SEARCHED_WHOLE else f"IVF{int(len(among) ** 0.5)},SQ8"
    index = faiss.index_factory(among.shape[1], kind, faiss.METRIC_INNER_PRODUCT)
    index.train(among)
    index.add(among)
    if kind != "Flat":
        faiss.extract_index_ivf(index).nprobe = 32
    cosines, found = index.search(queries, NEIGHBOURS)
    return np.maximum(cosines, 0), found


def mine(source: Sequence[str], target: Sequence[str], encoder: Encoder) -> list[tuple[int, int]]:
    """Return the numbers of the lines that translate each other. Of equal lines, the first."""
    first_numbers = [
        {line: number for number, line in reversed(list(enumerate(side))) if line}
        for side in (source, target)
    ]
    if not all(first_numbers):
        return []
    numbers = [list(side.values()) for side in first_numbers]
    return sorted(
        (numbers[0][found.source], numbers[1][found.target])
        for found in mutual_neighbours(*(encoder.embed(list(side)) for side in first_numbers))
        if found.margin >= LEAST_MARGIN and found.cosine >= LEAST_COSINE
    )


def mine_corpora(out: Path, corpora: list[Path], encoder: Path, compute: Compute) -> None:
    """Write a parallel corpus of the translations found in two monolingual ones."""
    source, target = ([normalise(row[0]) for row in rows_of(corpus)] for corpus in corpora)
    found, funnel = mine(source, target, Encoder(encoder, compute)), Funnel()
    if not found:
        raise UserError(f"none of {len(source):,} and {len(target):,} lines translate each other")
    langs = [langs_of(corpus)[0] for corpus in corpora]
    funnel.count(None, write_corpus(out, langs, ([source[a], target[b]] for a, b in found)))
    funnel.count("no partner", len(source) + len(target) - 2 * len(found))
    funnel.save(out)
