"""A trainer's full-precision weights and their moving average."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor

_YOUNG_SHARE = 10  # early on, the average spans a tenth of the updates so far


class Weights:
    def __init__(self, trainer: Any, horizon: int, frozen: dict[str, Tensor]) -> None:
        self._model, self._horizon = trainer.get_model(), horizon
        self._frozen = frozen
        self._live: list[Tensor] = [p for p in self._model.parameters() if p.requires_grad]
        # In half precision the optimiser keeps the fp32 copies that it really updates.
        self.masters: list[Tensor] = list(getattr(trainer.optimizer, "fp32_params", self._live))
        self.average = [master.detach().clone() for master in self.masters]

    @torch.no_grad()
    def step(self, done: int) -> None:
        span = min(self._horizon, 1 + done / _YOUNG_SHARE)
        torch._foreach_lerp_(self.average, self.masters, 1 / span)

    def restore(self, masters: Sequence[Tensor], average: Sequence[Tensor]) -> None:
        _copy(self.masters, masters)
        _copy(self._live, masters)
        _copy(self.average, average)

    @contextmanager
    def averaged(self) -> Iterator[None]:
        """Put the average in the model for the length of the block."""
        kept = [param.detach().clone() for param in self._live]
        _copy(self._live, self.average)
        yield
        _copy(self._live, kept)

    def named(self, values: Sequence[Tensor]) -> dict[str, Tensor]:
        """A state dict on the CPU from one value for each parameter. Shared ones stay shared."""
        copies = {p: v.to("cpu", copy=True) for p, v in zip(self._live, values, strict=True)}
        named = self._model.named_parameters(remove_duplicate=False)
        return {name: copies[p] if p in copies else self._frozen[name] for name, p in named}


@torch.no_grad()
def _copy(targets: Sequence[Tensor], values: Sequence[Tensor]) -> None:
    for target, value in zip(targets, values, strict=True):
        target.copy_(value)
