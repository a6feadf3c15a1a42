"""Define the type of a matrix of vectors, and normalise its rows."""

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]


def unit(vectors: Vectors, damping: float = 1e-18) -> Vectors:
    """Scale each vector to length one.

    A vector whose squared length is not well above `damping` stays shorter.
    """
    return np.asarray(vectors / np.sqrt(np.square(vectors).sum(-1, keepdims=True) + damping))
