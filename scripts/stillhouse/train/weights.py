"""A model's weights in training: as it computes with them, in full precision, and averaged."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor, distributed, nn

_YOUNG_SHARE = 10  # early on, the average spans a tenth of the updates so far


class Weights:
    """Keeps a model's fp32 master weights, which the optimiser updates, and their average.

    It also moves the model to its device and precision.
    """

    def __init__(
        self, model: nn.Module, device: torch.device, dtype: torch.dtype, horizon: int
    ) -> None:
        self._model, self._horizon = model, horizon
        frozen: list[Tensor] = [p for p in model.parameters() if not p.requires_grad]
        self._frozen = {param: param.detach().clone() for param in frozen}
        self._live: list[Tensor] = [p for p in model.parameters() if p.requires_grad]
        self.masters, self._rounded = self._live, dtype != torch.float
        if self._rounded:
            self.masters = [param.detach().to(device, copy=True) for param in self._live]
            self._gradients = [torch.empty_like(master) for master in self.masters]
            for master, param in zip(self.masters, self._live, strict=True):
                vars(master).update(vars(param))  # which group of the optimiser it is in
        model.to(device, dtype)
        if distributed.is_initialized():  # unlike processors can round the start differently
            for master in self.masters:
                distributed.broadcast(master.detach(), 0)
        self.average = [master.detach().clone() for master in self.masters]

    def take_gradients(self) -> list[Tensor]:
        """Give the masters the model's gradients, and return them. An unused weight has none."""
        if self._rounded:
            used = [param.grad for param in self._live if param.grad is not None]
            for master, param, buffer in zip(
                self.masters, self._live, self._gradients, strict=True
            ):
                master.grad = None if param.grad is None else buffer
            _copy([master.grad for master in self.masters if master.grad is not None], used)
        return [master.grad for master in self.masters if master.grad is not None]

    def drop_gradients(self) -> None:
        """Clear the model's gradients before an update."""
        for param in self._live:
            param.grad = None

    @torch.no_grad()
    def sync_after_update(self, done: int) -> None:
        """Bring the model and the average up to date with the masters, after `done` updates."""
        if self._rounded:
            _copy(self._live, self.masters)
        span = min(self._horizon, 1 + done / _YOUNG_SHARE)
        torch._foreach_lerp_(self.average, self.masters, 1 / span)

    def restore(self, masters: Sequence[Tensor], average: Sequence[Tensor]) -> None:
        """Load the master weights and their average from a checkpoint."""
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

    def state_dict(self, values: Sequence[Tensor]) -> dict[str, Tensor]:
        """Make a state dict on the CPU from one value for each parameter.

        Shared ones stay shared.
        """
        copies = {p: v.to("cpu", copy=True) for p, v in zip(self._live, values, strict=True)}
        copies |= self._frozen
        return {name: copies[p] for name, p in self._model.named_parameters(remove_duplicate=False)}


@torch.no_grad()
def _copy(targets: Sequence[Tensor], values: Sequence[Tensor]) -> None:
    torch._foreach_copy_(list(targets), list(values))
