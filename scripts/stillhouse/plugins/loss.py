"""The output layer and label-smoothed cross-entropy as one operation."""

import math
from dataclasses import dataclass
from typing import Any

import torch
from fairseq import metrics
from fairseq.criterions import FairseqCriterion, register_criterion
from fairseq.dataclass import FairseqDataclass
from torch import Tensor

_CPU_CHUNK_LOGITS = 2**20  # fits the processor's cache
_GPU_CHUNK_LOGITS = 2**27
_EVEN_SHARE = 0.1  # of the sampled pieces, drawn without regard to frequency


class FusedLoss(torch.autograd.Function):
    """Summed cross-entropy against `(1 - smoothing) * one_hot + smoothing * spread`.

    Gradients are taken chunk by chunk in the forward pass, so logits are never kept.
    """

    @staticmethod
    def forward(
        ctx: Any,
        states: Tensor,
        weight: Tensor,
        bias: Tensor,
        target: Tensor,
        spread: Tensor,
        smoothing: float,
        learn: bool,
    ) -> Tensor:
        chunk = max(128, (_CPU_CHUNK_LOGITS if states.is_cpu else _GPU_CHUNK_LOGITS) // len(weight))
        loss = states.new_zeros((), dtype=torch.float)
        to_states = torch.empty_like(states)
        to_weight = torch.zeros_like(weight, dtype=torch.float)
        to_bias = torch.zeros_like(bias, dtype=torch.float)
        for start in range(0, len(states), chunk):
            part, wanted = states[start : start + chunk], target[start : start + chunk, None]
            logs = torch.addmm(bias, part, weight.T).log_softmax(1, dtype=torch.float)
            loss -= (1 - smoothing) * logs.gather(1, wanted).sum()
            loss -= smoothing * (logs @ spread).sum()
            if learn:
                error = logs.exp_().sub_(spread, alpha=smoothing)
                error.scatter_add_(1, wanted, error.new_full(wanted.shape, smoothing - 1))
                to_bias += error.sum(0)
                error = error.to(states.dtype)
                torch.mm(error, weight, out=to_states[start : start + chunk])
                to_weight += error.T @ part
        ctx.save_for_backward(to_states, to_weight, to_bias)
        return loss

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        return (*(gradient * scale for gradient in ctx.saved_tensors), None, None, None, None)


def sample_pieces(target: Tensor, chances: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The targets and a sample of other pieces; each one's chance; the targets' places there."""
    chances = chances.index_fill(0, target, 1.0)
    chosen = torch.rand_like(chances) < chances
    pieces = chosen.nonzero().squeeze(1)
    return pieces, chances[pieces], chosen.cumsum(0)[target] - 1


def sampling_chances(counts: Tensor, size: int) -> Tensor:
    """Each piece's chance to be scored: rising with its count, and `size` in sum."""
    share = counts.double() ** 0.75
    share = (1 - _EVEN_SHARE) * share / share.sum() + _EVEN_SHARE / len(share)
    chances = (share * size).clamp(max=1)
    for _ in range(20):  # hand on what the certain pieces cannot use
        chances = (chances * size / chances.sum()).clamp(max=1)
    return chances.float()


@dataclass
class FusedConfig(FairseqDataclass):
    label_smoothing: float = 0.1
    softmax_sample: int = 0


@register_criterion("stillhouse_fused", dataclass=FusedConfig)
class FusedCriterion(FairseqCriterion):
    """Validation always scores the whole vocabulary, without smoothing."""

    def __init__(self, task: Any, label_smoothing: float, softmax_sample: int) -> None:
        super().__init__(task)
        self.smoothing = label_smoothing
        self.chances = None
        if 0 < softmax_sample < len(task.target_dictionary):
            self.chances = sampling_chances(task.target_counts, softmax_sample)

    def forward(self, model: Any, sample: dict[str, Any]) -> tuple[Tensor, int, dict[str, Any]]:
        real = sample["target"].flatten().ne(self.padding_idx).nonzero().squeeze(1)
        states = model(**sample["net_input"], features_only=True).flatten(0, 1)
        states, target = states.index_select(0, real), sample["target"].flatten()[real]
        weight, bias = model.decoder.stack.embedding.weight, model.decoder.output_bias
        spread = torch.ones_like(bias, dtype=torch.float)
        if self.training and self.chances is not None:
            # Weighing each piece by one over its chance estimates the full softmax's sum.
            pieces, chances, target = sample_pieces(target, self.chances.to(target.device))
            weight, spread = weight.index_select(0, pieces), 1 / chances
            bias = bias.index_select(0, pieces) - chances.log().to(bias.dtype)
        smoothing = self.smoothing if self.training else 0.0
        loss = FusedLoss.apply(
            states, weight, bias, target, spread / spread.sum(), smoothing, torch.is_grad_enabled()
        )
        tokens = sample["ntokens"]
        logged = {"loss": loss.detach(), "ntokens": tokens, "nsentences": sample["nsentences"]}
        return loss, tokens, logged

    @classmethod
    def reduce_metrics(cls, logging_outputs: list[dict[str, Any]]) -> None:
        loss = sum(log["loss"] for log in logging_outputs)
        tokens = sum(log["ntokens"] for log in logging_outputs)
        metrics.log_scalar("loss", loss / max(tokens, 1) / math.log(2), tokens, round=4)

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True
