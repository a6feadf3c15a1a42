"""One update of a fairseq model: passes over its batches, then a step of the optimiser.

fairseq's own trainer loops over the weights in Python and waits for the GPU several times in each
update. Here the host only queues work, except that fp16 has to look for an overflow.
"""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple

import stillhouse.plugins  # noqa: F401

# isort: split
import torch
from fairseq.optim.dynamic_loss_scaler import DynamicLossScaler
from fairseq.utils import apply_to_sample
from omegaconf import DictConfig
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from stillhouse.config.recipe import Training
from stillhouse.plugins.loss import FusedCriterion
from stillhouse.plugins.model import Batch, Model
from stillhouse.train.muon import Muon
from stillhouse.train.ranks import rank_and_world, sum_over_ranks
from stillhouse.train.weights import Weights

_UPDATES_TO_RAISE_SCALE = 2**14  # divided among the batches of an update, as in fairseq


class MicroBatch(NamedTuple):
    """Holds what a rank takes in one forward pass.

    A rank with nothing left to do repeats batches that do not count.
    """

    batches: list[Batch]
    counts: bool = True


class _Loss(nn.Module):
    """The model with its loss. DDP must see both, as the loss uses the output layer's weights."""

    def __init__(self, model: Model, criterion: FusedCriterion) -> None:
        super().__init__()
        self.model, self.criterion = model, criterion

    def forward(self, batches: list[Batch]) -> tuple[Tensor, int]:
        loss, pieces, _ = self.criterion(self.model, {"batches": batches})
        return loss, pieces


class Trainer:
    """Holds a model with its loss and optimiser, and makes updates on all ranks together."""

    def __init__(
        self,
        cfg: DictConfig,
        settings: Training,
        task: Any,
        model: Model,
        criterion: FusedCriterion,
        device: torch.device,
    ) -> None:
        self.cfg, self.task, self.model, self.device = cfg, task, model, device
        self.dtype = (
            torch.bfloat16 if cfg.common.bf16 else torch.half if cfg.common.fp16 else torch.float
        )
        self.done, self._seed, self._clip = 0, cfg.common.seed, cfg.optimization.clip_norm
        self.rank, self.world = rank_and_world()
        self.weights = Weights(model, device, self.dtype, settings.average)
        self.optimizer = Muon(self.weights.masters, settings, self.dtype)
        self._scaler = _loss_scaler(cfg, self.world) if cfg.common.fp16 else None
        self._loss = _Loss(model, criterion.to(device))
        self._shared_loss: Any = self._loss
        for teacher in criterion.teacher:
            teacher.to(device, self.dtype)
        if self.world > 1:
            options = cfg.distributed_training
            self._shared_loss = DistributedDataParallel(
                self._loss,
                broadcast_buffers=False,
                bucket_cap_mb=options.bucket_cap_mb,
                find_unused_parameters=options.find_unused_parameters,
                gradient_as_bucket_view=options.gradient_as_bucket_view,
            )

    def update(self, passes: Sequence[MicroBatch], factor: float) -> Tensor | None:
        """Learn from the passes at this share of the peak rates, or give None if fp16 overflowed.

        The result stays on the device: all ranks' loss and pieces, and the gradient's norm.
        """
        torch.manual_seed(self._seed + self.done)
        if not self._loss.training:
            self._loss.train()
        scale = self._scaler.loss_scale if self._scaler else 1.0
        self.weights.drop_gradients()
        losses, pieces = [], 0
        for number, (batches, counts) in enumerate(passes, 1):
            batches = self._on_device(batches)
            alone = self.world > 1 and number < len(passes)
            with self._shared_loss.no_sync() if alone else nullcontext():
                loss, predicted = self.forward_and_backward(batches, scale * counts)
            losses.append(loss * counts)
            pieces += predicted * counts
        totals = sum_over_ranks(
            torch.stack([sum(losses[1:], losses[0]), torch.full_like(loss, pieces)])
        )
        gradients = self.weights.take_gradients()
        to_mean = self.world / scale / totals[1].clamp(min=1)  # DDP has divided by the ranks
        norm = torch.linalg.vector_norm(torch.stack(torch._foreach_norm(gradients))) * to_mean
        if self._scaler and self._overflowed(self._scaler, norm):
            return None
        clipped = (self._clip / (norm + 1e-6)).clamp(max=1) if self._clip > 0 else 1
        torch._foreach_mul_(gradients, to_mean * clipped)
        self.optimizer.step(factor)
        self.done += 1
        self.weights.sync_after_update(self.done)
        return torch.cat([totals, norm[None]])

    def forward_and_backward(self, batches: list[Batch], scale: float) -> tuple[Tensor, int]:
        """Add the gradient of the summed loss times `scale`. Gives that loss and its pieces."""
        loss, pieces = self._shared_loss(batches)
        (loss * scale).backward()
        return loss.detach(), pieces

    @torch.no_grad()
    def mean_loss(self, passes: Sequence[MicroBatch]) -> float:
        """Return the loss for each piece over all ranks' passes, without dropout or smoothing."""
        self._loss.eval()
        totals = torch.zeros(2, dtype=torch.double, device=self.device)
        for batches in (each.batches for each in passes if each.counts):
            loss, pieces = self._loss(self._on_device(batches))
            totals += torch.stack([loss, torch.full_like(loss, pieces)])
        loss, pieces = sum_over_ranks(totals).tolist()
        return float(loss / max(pieces, 1))

    def _on_device(self, batches: list[Batch]) -> list[Batch]:
        return list(apply_to_sample(lambda each: each.to(self.device, non_blocking=True), batches))

    @staticmethod
    def _overflowed(scaler: DynamicLossScaler, norm: Tensor) -> bool:
        """Adjust the loss scale. It raises `FloatingPointError` when that reaches its floor."""
        try:
            scaler.check_overflow(norm.item())
        except OverflowError:
            return True
        scaler.update()
        return False


def _loss_scaler(cfg: DictConfig, world: int) -> DynamicLossScaler:
    common, batches = cfg.common, world * cfg.optimization.update_freq[0]
    return DynamicLossScaler(
        init_scale=common.fp16_init_scale,
        scale_window=common.fp16_scale_window or max(1, _UPDATES_TO_RAISE_SCALE // batches),
        tolerance=common.fp16_scale_tolerance,
        threshold=common.threshold_loss_scale,
        min_loss_scale=common.min_loss_scale,
    )
