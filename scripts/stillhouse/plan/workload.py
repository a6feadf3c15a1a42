"""The arithmetic of training and decoding with a model, and its time at usual speeds.

The usual speeds are those of one core of a current server and of one A100-class GPU.
"""

from collections.abc import Iterable
from typing import Any, Self

from stillhouse.config.recipe import MAX_PIECES, Objective, Settings, Shape, Training
from stillhouse.runtime.hardware import Compute

_CPU_FLOPS, _GPU_FLOPS = 100e9, 80e12
_CPU_DECODING_FLOPS, _GPU_DECODING_FLOPS = 70e9, 3e12
_GPU_UPDATE_SECONDS = 0.04
FAIRSEQ_SLOWDOWN = 4  # of decoding, against CTranslate2
_SAME_SPEED = set(
    """epochs updates minutes rate embedding_rate momentum weight_decay warmup cooldown dropout
    label_smoothing aligned_start curriculum temperature average validate_every patience
    metric""".split()
)
_LEAST_TOKENS, _LEAST_WIDTH = 4 * MAX_PIECES, 64  # of a stand-in


class Workload(Settings):
    """What a model's speed depends on, besides the hardware."""

    shape: Shape
    training: Training
    vocabulary: int
    objective: Objective = "translate"

    @classmethod
    def of(
        cls, shape: Shape, training: Training, vocabulary: int, objectives: Iterable[Any]
    ) -> Self:
        """Make a model's workload. Those of models that train equally fast are equal."""
        first, *rest = objectives
        translates = {first, *rest} & {"translate", "denoise"}
        return cls(
            shape=shape,
            training=Training(**training.model_dump(exclude=_SAME_SPEED)),
            vocabulary=vocabulary,
            objective="translate" if translates else first,
        )

    @property
    def parameters(self) -> int:
        return self._encoder + self._decoder + self.vocabulary * self.shape.width

    @property
    def on_fairseq(self) -> bool:
        return bool(self.shape.beyond_ctranslate2)

    @property
    def _layer(self) -> int:
        shape = self.shape
        return 4 * shape.width**2 + (2 + shape.gated) * shape.width * shape.feed_forward

    @property
    def _encoder(self) -> int:
        return self.shape.encoder_layers * self._layer

    @property
    def _decoder(self) -> int:
        return self.shape.decoder_layers * (self._layer + 4 * self.shape.width**2)

    def update_seconds(self, compute: Compute) -> float:
        settings, layers, width = self.training, self._encoder + self._decoder, self.shape.width
        distinct = min(settings.batch_tokens, settings.device_tokens) // 2  # pieces in a pass
        sample = settings.softmax_sample
        scored = min(self.vocabulary, sample + distinct) if sample else self.vocabulary
        tokens = settings.batch_tokens * (2 if settings.consistency else 1)
        muon = 5 * settings.orthogonal_steps * width * layers
        each = (6 * (layers + scored * width) * tokens + muon) / (compute.nodes * compute.processes)
        if compute.gpu:
            return max(each / _GPU_FLOPS, _GPU_UPDATE_SECONDS)
        return float(each / (_CPU_FLOPS * compute.threads**0.7))

    def piece_seconds(self, compute: Compute, beam: int, growth: float = 1) -> float:
        """Estimate the time to translate one source piece into `growth` pieces."""
        weights = self._encoder + (self.parameters - self._encoder) * beam * growth
        return (FAIRSEQ_SLOWDOWN if self.on_fairseq else 1) * decoding_seconds(weights, compute)

    def stand_in(self, compute: Compute, seconds: float) -> Self:
        """Return this workload, or a smaller one of its kind whose update takes about that long.

        The batch gives way first, then the depth. The width says most about the speed.
        """
        shape, tokens = self.shape, self.training.batch_tokens
        if self.update_seconds(compute) <= seconds:
            return self
        changes: dict[str, Any]
        if tokens >= 2 * _LEAST_TOKENS * compute.nodes * compute.processes:
            changes = {"training": self.training.model_copy(update={"batch_tokens": tokens // 2})}
        elif max(shape.encoder_layers, shape.decoder_layers) > 1:
            layers = shape.model_dump(include={"encoder_layers", "decoder_layers"})
            changes = {"shape": shape.model_copy(update={k: -(-n // 2) for k, n in layers.items()})}
        elif shape.width >= 2 * _LEAST_WIDTH:
            heads = max(1, shape.heads // 2)
            width = max(1, shape.width // (4 * heads)) * 2 * heads
            half = {"heads": heads, "width": width, "feed_forward": -(-shape.feed_forward // 2)}
            changes = {"shape": shape.model_copy(update=half)}
        else:
            return self
        return self.model_copy(update=changes).stand_in(compute, seconds)


def decoding_seconds(weights: float, compute: Compute) -> float:
    """Estimate the time to pass one piece through this many weights."""
    flops = _GPU_DECODING_FLOPS if compute.gpu else _CPU_DECODING_FLOPS * compute.threads
    return 2 * weights / flops
