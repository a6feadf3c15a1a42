"""How likely a pair is to be misaligned or in a wrong language.

`python -m benchmarks.fit_noise` fits the weights; docs/data.md says on what.
"""

import json
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from stillhouse.corpus.features import Table
from stillhouse.runtime.paths import RESOURCES

WEIGHTS_FILE = RESOURCES / "noise.json"
_DOUBT = 5  # pairs; a smaller block says little about how noisy its corpus is
_CLEAN_SHARE, _CRAWLED_SHARE = 0.08, 0.13  # free translations alone can look like the first
_TRUST = 3  # log odds in favour of a pair in a clean block


@cache
def weights() -> dict[str, Any]:
    return {name: np.array(value) for name, value in json.loads(WEIGHTS_FILE.read_text()).items()}


def evidence(views: tuple[Table, Table], model: dict[str, Any]) -> Table:
    """Log odds of noise, were half of all pairs noise: a small network's mean over both views."""
    hidden = sum(np.maximum(view @ model["hidden"] + model["hidden_bias"], 0) for view in views)
    return np.asarray(hidden / 2 @ model["output"] + model["output_bias"])


def with_similarity(odds: Table, cosines: ArrayLike, model: dict[str, Any]) -> Table:
    return np.asarray(np.column_stack([odds, cosines, np.ones(len(odds))]) @ model["similarity"])


def noise(odds: Table, caution: float) -> Table:
    """Each pair's probability. An odd pair among clean ones gets the benefit of the doubt.

    The block's share of noise is estimated by expectation maximisation (Saerens et al. 2002).
    """
    against, share = np.exp(-odds.clip(-30, 30)), _CRAWLED_SHARE
    for _ in range(20):
        share = (share / (share + against * (1 - share))).sum() / (len(odds) + _DOUBT)
    trust = np.interp(share, [_CLEAN_SHARE, _CRAWLED_SHARE], [_TRUST, 0])
    return np.asarray(1 / (1 + against * caution * np.exp(trust)))
