"""The one loss: smoothed cross-entropy, fused with the output layer, with or without a teacher."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from fairseq import metrics
from fairseq.criterions import FairseqCriterion, register_criterion
from fairseq.dataclass import FairseqDataclass
from torch import Tensor
from torch.nn import functional

from stillhouse.plugins.model import Batch, Model, Prediction
from stillhouse.subwords.vocabulary import BLANK, PAD

_CPU_CHUNK_ROWS, _GPU_CHUNK_LOGITS = 256, 2**27  # on a CPU, a chunk's logits stay in the cache
_ROUND_ROWS, _ROUND_PIECES = 64, 128  # products of few shapes are faster
_NEVER = 1e20  # as a filler's chance to be sampled: dividing by it takes the filler out
_EVEN_SHARE = 0.1  # of the sampled pieces, drawn without regard to frequency


class SoftTargets(NamedTuple):
    """Holds a teacher's states and output layer, and its share of the target."""

    states: Tensor
    weight: Tensor
    bias: Tensor
    share: float


class FusedLoss(torch.autograd.Function):
    """Computes the output layer and the summed cross-entropy in one step.

    The target is `(1 - smoothing) * one_hot + smoothing * spread`, and soft targets mix a teacher's
    distribution into it. Gradients are taken chunk by chunk in the forward pass, so logits are
    never kept. Rows after the first `count` are fillers. The biases are in fp32, so adding them
    makes the logits fp32 too.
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
        needs_gradient: bool,
        soft_targets: SoftTargets | None = None,
        count: int | None = None,
    ) -> Tensor:
        hard_share = 1 - soft_targets.share if soft_targets else 1
        confidence, smoothing = hard_share * (1 - smoothing), hard_share * smoothing
        chunk = _CPU_CHUNK_ROWS if states.is_cpu else _GPU_CHUNK_LOGITS // len(weight) // 8 * 8
        count = len(states) if count is None else count
        loss = states.new_zeros((), dtype=torch.float)
        to_states = torch.empty_like(states)
        to_weight = torch.zeros_like(weight, dtype=torch.float)
        to_bias = torch.zeros_like(bias, dtype=torch.float)
        for start in range(0, len(states), chunk):
            rows, real = slice(start, start + chunk), slice(max(0, count - start))
            part, wanted = states[rows], target[rows][real, None]
            logits = torch.mm(part, weight.T)
            logs = (logits[real] + bias).log_softmax(1)
            loss -= confidence * logs.gather(1, wanted).sum()
            loss -= smoothing * (logs.sum(0) @ spread)
            if soft_targets:
                teacher_logits = torch.mm(soft_targets.states[rows], soft_targets.weight.T)
                teacher_probs = (teacher_logits[real] + soft_targets.bias).softmax(1)
                loss -= soft_targets.share * (teacher_probs.flatten() @ logs.flatten())
            if needs_gradient:
                # MKL's exp is slow on AMD's processors, and exp2 does not use it.
                probs = logs.mul_(math.log2(math.e)).exp2_() if logs.is_cpu else logs.exp_()
                error = probs.sub_(spread, alpha=smoothing)
                error.scatter_add_(1, wanted, error.new_full(wanted.shape, -confidence))
                if soft_targets:
                    error.sub_(teacher_probs, alpha=soft_targets.share)
                to_bias += error.sum(0)
                logits[real], logits[len(error) :] = error, 0
                torch.mm(logits, weight, out=to_states[rows])
                to_weight += logits.T @ part
        ctx.save_for_backward(to_states, to_weight, to_bias)
        return loss

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        return (*(gradient * scale for gradient in ctx.saved_tensors), *[None] * 6)


def _places(chosen: Tensor, count: int, multiple: int) -> Tensor:
    """Where the `count` true values are, then fillers. Knowing `count`, a GPU is not waited for."""
    return chosen.nonzero_static(size=-(-count // multiple) * multiple, fill_value=0).squeeze(1)


def sample_pieces(target: Tensor, chances: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Choose the pieces for a sampled softmax: the targets, and a sample of the others.

    Returns those pieces, each one's probability of being chosen, and the targets' places among
    them.
    """
    chances = chances.index_fill(0, target, 1.0)
    chosen = torch.rand_like(chances) < chances
    count = int(chosen.sum())
    pieces = _places(chosen, count, _ROUND_PIECES)
    chances = chances[pieces]
    chances[count:] = _NEVER
    return pieces, chances, chosen.cumsum(0)[target] - 1


def sampling_chances(counts: Tensor, size: int) -> Tensor:
    """Give each piece a probability to be sampled that rises with its count. They sum to `size`."""
    share = counts.double() ** 0.75
    share = (1 - _EVEN_SHARE) * share / share.sum() + _EVEN_SHARE / len(share)
    chances = (share * size).clamp(max=1)
    for _ in range(20):  # hand on what the certain pieces cannot use
        chances = (chances * size / chances.sum()).clamp(max=1)
    return chances.float()


@dataclass
class FusedConfig(FairseqDataclass):
    """Holds the loss's settings, as fairseq's registry wants them."""

    label_smoothing: float = 0.1
    softmax_sample: int = 0
    consistency: float = 0.0


@register_criterion("stillhouse_fused", dataclass=FusedConfig)
class FusedCriterion(FairseqCriterion):
    """Computes the loss of every objective.

    Validation always scores the whole vocabulary, without smoothing.
    """

    def __init__(
        self, task: Any, label_smoothing: float, softmax_sample: int, consistency: float = 0
    ) -> None:
        super().__init__(task)
        self.smoothing, self.consistency = label_smoothing, consistency
        self.chances: Tensor | None
        self.teacher: list[Model] = []  # in a list, or the trainer would take it for its own
        self.teacher_share = 0.0
        sampled = 0 < softmax_sample < len(task.target_dictionary)
        chances = sampling_chances(task.target_counts, softmax_sample) if sampled else None
        self.register_buffer("chances", chances, persistent=False)

    def forward(self, model: Any, sample: dict[str, Any]) -> tuple[Tensor, int, dict[str, Any]]:
        """Return the summed loss, the number of pieces predicted, and both for fairseq's log."""
        batches = sample.get("batches", [sample])
        passes = 2 if self.training and self.consistency else 1
        predictions = model(batches=batches * passes)
        if passes == 2:  # they differ by their dropout (Liang et al. 2021)
            teachers = predictions[len(batches) :] + predictions[: len(batches)]
        else:
            teachers = list(map(self._teacher_prediction, batches))
        losses = [
            self._loss(*each) for each in zip(batches * passes, predictions, teachers, strict=True)
        ]
        loss = torch.stack([loss for loss, _ in losses]).sum() / passes
        tokens = sum(count for _, count in losses) // passes
        return loss, tokens, {"loss": loss.detach(), "ntokens": tokens}

    @torch.no_grad()
    def _teacher_prediction(self, batch: Batch) -> Prediction | None:
        if not (self.training and self.teacher and batch["objective"] == "translate"):
            return None
        return self.teacher[0].prediction(batch)

    def _loss(
        self, batch: Batch, prediction: Prediction, teacher: Prediction | None
    ) -> tuple[Tensor, int]:
        """Return the summed loss and its pieces. `teacher` gives soft targets."""
        predicted = prediction.target.flatten().ne(PAD)
        counted = prediction.target is batch["target"] and batch.get("ntokens")
        count = counted or int(predicted.sum())
        real = _places(predicted, count, _ROUND_ROWS)
        target = prediction.target.flatten()[real]
        spread, pieces = torch.ones_like(prediction.bias, dtype=torch.float), None
        if self.training and self.chances is not None:
            # Weighing each piece by one over its chance estimates the full softmax's sum.
            chances = self.chances.clone()
            if prediction.frames is not None:
                chances[BLANK] = 1  # the first piece, so its place in the sample is the same
            pieces, chances, target = sample_pieces(target, chances)
            spread = 1 / chances

        def layer(of: Prediction) -> tuple[Tensor, Tensor]:
            if pieces is None:
                return of.weight, of.bias.float()
            bias = of.bias.index_select(0, pieces) - chances.log()
            return of.weight.index_select(0, pieces), bias

        if prediction.frames is not None:
            weight, bias = layer(prediction)
            logs = (functional.linear(prediction.states, weight) + bias).log_softmax(2)
            lengths = prediction.target.ne(PAD).sum(1)
            loss = functional.ctc_loss(
                logs.transpose(0, 1), target[:count], prediction.frames, lengths, BLANK, "sum", True
            )
            return loss + prediction.penalty, count
        soft_targets = None
        if teacher is not None:
            with torch.no_grad():
                share = self.consistency or self.teacher_share
                soft_targets = SoftTargets(
                    teacher.states.flatten(0, 1)[real], *layer(teacher), share
                )
        states = prediction.states.flatten(0, 1).index_select(0, real)
        smoothing = self.smoothing if self.training else 0.0
        settings = (spread / spread.sum(), smoothing, torch.is_grad_enabled(), soft_targets, count)
        return FusedLoss.apply(
            states, *layer(prediction), target, *settings
        ) + prediction.penalty, count

    @classmethod
    def reduce_metrics(cls, logging_outputs: list[dict[str, Any]]) -> None:
        """Log the loss in bits for each piece, for fairseq's tools."""
        loss = sum(log["loss"] for log in logging_outputs)
        tokens = sum(log["ntokens"] for log in logging_outputs)
        metrics.log_scalar("loss", loss / max(tokens, 1) / math.log(2), tokens, round=4)

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        """Tell fairseq that ranks may add up their logs."""
        return True
