"""Rows of vectors."""

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]


def unit(vectors: Vectors, quiet: float = 1e-18) -> Vectors:
    """Of length one, but shorter where the square of the length is not well above `quiet`."""
    return np.asarray(vectors / np.sqrt(np.square(vectors).sum(-1, keepdims=True) + quiet))
