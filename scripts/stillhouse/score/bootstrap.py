"""Confidence intervals and paired significance, by the resamples and rules of sacreBLEU's test."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from stillhouse.score.metrics import Scorer, Statistics

LEVEL = 0.05
_RESAMPLES, _SEED = 1000, 12345


@lru_cache(1)
def _draws(lines: int) -> NDArray[np.float32]:
    """Draw how often each resample has each line. All systems share this, which pairs them."""
    random = np.random.default_rng(_SEED)
    draws = np.empty((_RESAMPLES, lines), np.float32)
    for row in draws:
        row[:] = np.bincount(random.integers(lines, size=lines), minlength=lines)
    return draws


def resampled(scorer: Scorer, metric: str, statistics: Statistics) -> list[float]:
    """Return the metric's score on each bootstrap resample of the lines."""
    sums = _draws(len(statistics)) @ statistics.astype(np.float32)
    return [scorer.value(metric, row) for row in sums.tolist()]


def interval(scores: Sequence[float]) -> float:
    """Return half the width of the 95% interval."""
    ordered, tail = sorted(scores), len(scores) // 40
    return (ordered[-1 - tail] - ordered[tail]) / 2


def p_value(difference: float, one: Sequence[float], other: Sequence[float]) -> float:
    """Return the paired bootstrap's p-value for the difference between two systems.

    Equal scores do not differ. sacreBLEU counts only larger gaps, and gives them its least p.
    """
    if not difference:
        return 1.0
    gaps = np.abs(np.subtract(one, other))
    return float((np.sum(gaps - gaps.mean() > abs(difference)) + 1) / (len(gaps) + 1))
