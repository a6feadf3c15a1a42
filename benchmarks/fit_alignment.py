"""`python -m benchmarks.fit_alignment`: fit the weights of the aligner's second pass.

They are those of a conditional random field over the links, trained with a softmax margin on
Text+Berg's `dev` article and on two copies of it that lack some sentences.
"""

import random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from benchmarks import textberg
from stillhouse.align.lattice import Lattice, single_gaps
from stillhouse.align.path import align
from stillhouse.align.rescore import Features, candidates
from stillhouse.align.scores import WITH_ENCODER
from stillhouse.align.side import sides_of
from stillhouse.cli import cached_models
from stillhouse.embed.encoder import Encoder
from stillhouse.runtime.hardware import Compute

Floats = NDArray[np.float64]
REMOVED_SHARE, PRIOR_STRENGTH, TRUTH_BONUS = 0.05, 0.1, 40
# The prior's centre is the first pass, on the scale of log-probabilities, and this is its spread.
PRIOR = 12 * np.array(
    Features(
        meaning=WITH_ENCODER.meaning,
        spelling=WITH_ENCODER.spelling,
        size=WITH_ENCODER.bonus,
        length_mismatch=-WITH_ENCODER.mismatch,
        merges=-WITH_ENCODER.merge,
        crossings=-WITH_ENCODER.cross,
        coverage=WITH_ENCODER.cover,
    )
)
SPREAD = np.array(
    Features(*np.maximum(abs(PRIOR) / 8, 1))._replace(
        open_joints=0.1, ends_differ=0.1, gap_size=0.1
    )
)


class Example(NamedTuple):
    lattice: Lattice
    features: Floats
    right: Floats  # how many true links each of the lattice's stands for
    wrong: Floats


def thinned(seed: int) -> tuple[list[list[str]], textberg.Links]:
    """Return the article and its true links, with one side of some links removed."""
    rng, texts, truth = random.Random(seed), textberg.texts("dev"), sorted(textberg.truth("dev"))
    kept = [set(range(len(lines))) for lines in texts]
    for link in truth:
        if all(link) and rng.random() < REMOVED_SHARE:
            side = rng.randrange(2)
            kept[side] -= set(link[side])
    numbers = [{old: new for new, old in enumerate(sorted(side))} for side in kept]
    links: textberg.Links = set()
    for link in truth:
        ones, others = (tuple(numbers[s][n] for n in link[s] if n in kept[s]) for s in (0, 1))
        unmatched = {((n,), ()) for n in ones} | {((), (n,)) for n in others}
        links |= {(ones, others)} if ones and others else unmatched
    return [[texts[side][n] for n in numbers[side]] for side in (0, 1)], links


def example(texts: list[list[str]], truth: textberg.Links, encoder: Encoder) -> Example:
    sides = sides_of(texts, encoder)
    lattice, features = candidates(texts, sides, align(sides[0], sides[1], WITH_ENCODER))
    links = [textberg.as_set(single_gaps(link)) for link in lattice.links()]
    right, wrong = np.array([(len(each & truth), len(each - truth)) for each in links], float).T
    return Example(lattice, features, right, wrong)


def fit(examples: list[Example]) -> Features:
    def loss_and_gradient(offsets: Floats) -> tuple[float, Floats]:
        loss, gradient = PRIOR_STRENGTH / 2 * offsets @ offsets, PRIOR_STRENGTH * offsets
        for lattice, features, right, wrong in examples:
            scores = features @ (PRIOR + SPREAD * offsets)
            # The true path may not be in the lattice, so those nearest to it stand in for it.
            for sign, bonus in ((1, wrong), (-1, TRUTH_BONUS * (right - wrong) / 2)):
                through, total = lattice.totals(scores + bonus, np.logaddexp)
                loss += sign * total / len(examples)
                gradient += sign * SPREAD * (np.exp(through - total) @ features) / len(examples)
        return float(loss), gradient

    offsets = minimize(loss_and_gradient, np.zeros_like(PRIOR), jac=True, method="BFGS").x
    return Features(*(PRIOR + SPREAD * offsets).round(2).tolist())


def fit_to_dev(encoder: Encoder) -> Features:
    articles = [(textberg.texts("dev"), textberg.truth("dev")), thinned(1), thinned(2)]
    return fit([example(texts, truth, encoder) for texts, truth in articles])


if __name__ == "__main__":
    print(f"WEIGHTS = {fit_to_dev(Encoder(cached_models.encoder(), Compute()))}")
