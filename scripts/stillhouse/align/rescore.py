"""Choose among the links near a first alignment, by features too costly for the whole search."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stillhouse.align.lattice import Lattice, lattice_near
from stillhouse.align.path import Link, length_ratio
from stillhouse.align.scores import WITH_ENCODER
from stillhouse.align.side import TOKEN_SCALE, Side
from stillhouse.embed.vectors import unit
from stillhouse.text.sentences import ends_with_stop


class Features(NamedTuple):
    """What is known of one link. Its score is the dot product with `WEIGHTS`."""

    meaning: float = 0  # the cosine of the summed sentence vectors, times `size`
    spelling: float = 0  # likewise for the spelling vectors
    size: float = 0
    matched: float = 0  # 1 if the link has two sides
    length_mismatch: float = 0
    merges: float = 0  # sentences beyond two
    crossings: float = 0  # sentences beyond one on the side that has fewer
    coverage: float = 0  # the tokens' summed similarity to their best match across the link
    coverage_density: float = 0
    mutual: float = 0  # the summed similarity of the tokens that are each other's best match
    open_joints: float = 0  # lines without a stop that the link joins to the next
    ends_differ: float = 0  # 1 if only one side ends with a stop
    gap: float = 0  # 1 for a run of unmatched sentences
    gap_size: float = 0


# `python -m benchmarks.fit_alignment` fits these to the `dev` article of Text+Berg.
WEIGHTS = Features(
    meaning=21.25,
    spelling=1.03,
    size=-4.52,
    matched=0.5,
    length_mismatch=-2.31,
    merges=-1.8,
    crossings=0.48,
    coverage=39.24,
    coverage_density=-4.37,
    mutual=7.36,
    open_joints=0.27,
    ends_differ=-0.44,
    gap=-1.98,
    gap_size=0.23,
)


def rescore(texts: Sequence[Sequence[str]], sides: Sequence[Side], path: list[Link]) -> list[Link]:
    """Return the best links near `path`. The sides must have been made with an encoder."""
    lattice, features = candidates(texts, sides, path)
    return lattice.best_path(features @ np.array(WEIGHTS))


def candidates(
    texts: Sequence[Sequence[str]], sides: Sequence[Side], path: list[Link]
) -> tuple[Lattice, NDArray[np.float64]]:
    """Return the plausible links near `path`, and a row of features for each."""
    source, target = sides
    source = source._replace(lengths=source.lengths * length_ratio(source, target, path))
    lattice, are_open = lattice_near(source, target, path, WITH_ENCODER), list(map(_open, texts))
    rows = np.empty((len(lattice.corners), len(WEIGHTS)))
    for number, link in enumerate(lattice.links()):
        ones, others = (slice(run.start, run.stop) for run in link)
        runs = source.part(ones), target.part(others)
        rows[number] = _features(*runs, are_open[0][ones], are_open[1][others])
    return lattice, rows


def _open(lines: Sequence[str]) -> list[bool]:
    """Tell which lines lack a stop. Where most do, as in Thai, that says nothing."""
    are_open = [not ends_with_stop(line) for line in lines]
    return are_open if 2 * sum(are_open) < len(lines) else [False] * len(lines)


def _features(
    source: Side, target: Side, source_open: list[bool], target_open: list[bool]
) -> Features:
    """Describe the link between two runs. The divisors bring typical values near 1."""
    runs, counts = (source, target), (len(source.lengths), len(target.lengths))
    if not all(counts):
        return Features(gap=1, gap_size=sum(np.sqrt(run.lengths / 100).sum() for run in runs))
    lengths = [float(run.lengths.sum()) for run in runs]
    size = (sum(lengths) / 200) ** 0.5
    meanings = [unit(run.meaning.sum(0)) for run in runs]
    spellings = [unit(run.spelling.sum(0), WITH_ENCODER.damping) for run in runs]
    tokens = [np.concatenate(run.tokens, dtype=np.float32) / TOKEN_SCALE for run in runs]
    similarity = tokens[0] @ tokens[1].T
    best = similarity.max(1), similarity.max(0)
    coverage = sum(np.maximum(side - WITH_ENCODER.chance, 0).sum() for side in best) / 60
    is_mutual = similarity.argmax(0)[similarity.argmax(1)] == np.arange(len(similarity))
    return Features(
        meaning=size * float(meanings[0] @ meanings[1]),
        spelling=size * float(spellings[0] @ spellings[1]),
        size=size,
        matched=1,
        length_mismatch=np.log1p((lengths[0] - lengths[1]) ** 2 / (3 * sum(lengths))),
        merges=sum(counts) - 2,
        crossings=min(counts) - 1,
        coverage=coverage,
        coverage_density=coverage / size**2,
        mutual=best[0][is_mutual].sum() / 8,
        open_joints=sum(source_open[:-1]) + sum(target_open[:-1]),
        ends_differ=source_open[-1] != target_open[-1],
    )
