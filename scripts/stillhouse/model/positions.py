"""Sinusoidal positions, the same in training and in a converted model."""

from functools import cache

import torch

MAX_POSITIONS = 1024


@cache
def sinusoids(width: int, device: torch.device) -> torch.Tensor:
    angles = torch.arange(MAX_POSITIONS)[:, None] * 1e4 ** (-torch.arange(0, width, 2) / width)
    return torch.stack([angles.cos(), angles.sin()], 2).flatten(1).to(device)
