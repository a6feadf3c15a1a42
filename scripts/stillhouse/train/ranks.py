"""A process's place among those that train together."""

import torch
from torch import Tensor, distributed


def rank_and_world() -> tuple[int, int]:
    """Return this process's number, and how many there are."""
    if not distributed.is_initialized():
        return 0, 1
    return distributed.get_rank(), distributed.get_world_size()


def sum_over_ranks(values: Tensor) -> Tensor:
    """Add up all ranks' values, in place. On a GPU the host does not wait for it."""
    if distributed.is_initialized():
        distributed.all_reduce(values)
    return values


def broadcast_value(value: float, device: torch.device) -> float:
    """Return the first rank's value, so that all ranks take the same decision."""
    if not distributed.is_initialized():
        return value
    shared = torch.tensor(value, dtype=torch.double, device=device)
    distributed.broadcast(shared, 0)
    return shared.item()
