"""Estimate how likely a pair is to be misaligned or in a wrong language.

`python -m benchmarks.fit_noise` fits the weights; docs/cleaning.md says on what.
"""

import json
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from stillhouse.corpus.characters import Numbers
from stillhouse.corpus.features import Table
from stillhouse.runtime.paths import RESOURCES

WEIGHTS_FILE = RESOURCES / "noise.json"
_DOUBT = 5  # pairs; a smaller block says little about how noisy its corpus is
_NOISY = 0.15  # from this share of noise on, a block's pairs get no benefit of the doubt
_FREE = 0.04  # free translations alone can look like this share of noise
_LEAST_SHARE = 0.0005


@cache
def weights() -> dict[str, Any]:
    stored = json.loads(WEIGHTS_FILE.read_text())
    return {name: np.array(value, np.float32) for name, value in stored.items()}


def evidence(views: tuple[Table, Table], model: dict[str, Any]) -> Numbers:
    """Average a few small networks' log odds of noise, as if half of all pairs were noise.

    Each array of weights has one layer for each network. The two sides are treated alike.
    """
    both = sum(
        (first.T @ model["side"] + second.T @ model["other_side"] + model["side_bias"]).clip(0)
        for first, second in (views, views[::-1])
    )
    hidden = (both @ model["hidden"] + model["hidden_bias"]).clip(0)
    return np.asarray((hidden @ model["output"] + model["output_bias"]).mean(0)[:, 0], float)


def with_similarity(odds: Numbers, cosines: ArrayLike, model: dict[str, Any]) -> Numbers:
    return np.asarray(np.column_stack([odds, cosines, np.ones(len(odds))]) @ model["similarity"])


def share_of_noise(odds: Numbers) -> float:
    """Estimate a block's share of noise by expectation maximisation (Saerens et al. 2002)."""
    against, share = np.exp(-odds.clip(-30, 30)), _NOISY
    for _ in range(20):
        share = (share / (share + against * (1 - share))).sum() / (len(odds) + _DOUBT)
    return share


def noise(odds: Numbers, caution: float) -> Numbers:
    """Estimate each pair's probability of noise. Among clean pairs, that takes more evidence."""
    share = np.clip(share_of_noise(odds) - _FREE, _LEAST_SHARE, _NOISY)
    trust = (1 - share) / share * _NOISY / (1 - _NOISY)
    return np.asarray(1 / (1 + caution * trust * np.exp(-odds.clip(-30, 30))))
