"""Round sizes up, so that tensors have few shapes.

oneDNN on a CPU, and cuDNN and the allocator on a GPU, prepare for each shape that they meet. On a
CPU that takes ten times as long as a small model's matrix product itself.
"""

import math


def rounded_up(size: int, steps_to_double: int = 8) -> int:
    """Round a size up to its bucket. By default those are 1 to 16, then 18, 20, ... 32, 36, ..."""
    step = 1 << max(0, (size // steps_to_double).bit_length() - 1)
    return math.ceil(size / step) * step
