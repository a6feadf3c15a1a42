"""The settings of one system's model, training and decoding."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

Share = Annotated[float, Field(ge=0, lt=1)]
MAX_PIECES = 256  # of a training sentence
DEFAULT_BEAM = 4

_SHAPE_FLAGS = ("arch", "encoder_", "decoder_", "share_")
_OWNED_FLAGS = {
    **dict.fromkeys(("bf16", "fp16", "amp", "tpu"), "training.precision"),
    **dict.fromkeys(("memory_efficient_bf16", "memory_efficient_fp16"), "training.precision"),
    **dict.fromkeys(("max_tokens", "update_freq"), "training.batch_tokens"),
    **dict.fromkeys(("lr", "lr_scheduler"), "training.rate"),
    "max_update": "training.updates",
    "max_epoch": "training.epochs",
    "stop_time_hours": "training.minutes",
    "patience": "training.patience",
    "warmup_updates": "training.warmup",
    "validate_interval_updates": "training.validate_every",
    "cpu": "hardware.device",
    "seed": "seed",
}


class Settings(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False
    )


class Shape(Settings):
    """A pre-norm Transformer with one embedding table for source, target and output."""

    encoder_layers: PositiveInt
    """Layers in the encoder."""
    decoder_layers: PositiveInt
    """Layers in the decoder."""
    width: PositiveInt
    """Size of the embeddings and hidden states."""
    feed_forward: PositiveInt
    """Inner size of the feed-forward layers."""
    heads: PositiveInt
    """Attention heads, in encoder and decoder alike."""
    gated: bool = False
    """SwiGLU feed-forward layers in place of ReLU."""

    @model_validator(mode="after")
    def _heads_fit(self) -> Self:
        if self.width % (2 * self.heads):
            raise ValueError(f"width {self.width} must be a multiple of twice {self.heads} heads")
        return self


class Training(Settings):
    """How a system is trained. It ends with the first of its budgets to run out."""

    epochs: PositiveFloat | None = None
    """Budget in passes over the real and distilled data."""
    updates: PositiveInt | None = None
    """Budget in updates."""
    minutes: PositiveFloat | None = None
    """Budget in time. It becomes a number of updates once the speed is known."""
    batch_tokens: Annotated[int, Field(ge=MAX_PIECES)] = 2048
    """Tokens in one update, on any number of devices."""
    device_tokens: Annotated[int, Field(ge=MAX_PIECES)] = 8192
    """The most tokens that a device takes at once. Lower it if a GPU runs out of memory."""
    rate: PositiveFloat = 0.004
    """Peak learning rate of Muon, which trains the hidden matrices."""
    embedding_rate: PositiveFloat = 0.004
    """Peak learning rate of AdamW, which trains the embeddings, norms and biases."""
    momentum: Share = 0.95
    """Muon's momentum."""
    orthogonal_steps: Annotated[int, Field(ge=2, le=5)] = 5
    """Newton-Schulz steps in each Muon update."""
    weight_decay: NonNegativeFloat = 0.01
    """Decoupled decay of the matrices."""
    warmup: NonNegativeInt = 60
    """Updates over which the rate rises."""
    cooldown: Annotated[float, Field(gt=0, le=1)] = 0.3
    """Share of the run over which the rate falls to zero."""
    dropout: Share = 0.1
    """Dropout on the embeddings and on each block's output."""
    label_smoothing: Share = 0.1
    """Probability spread evenly over the vocabulary."""
    softmax_sample: NonNegativeInt = 0
    """Score the batch's own pieces and about this many sampled ones. 0 scores them all."""
    aligned_start: bool = False
    """Start as a rough word-for-word translator, from which pieces occur together."""
    average: PositiveInt = 100
    """The saved weights are a moving average over about this many updates."""
    validate_every: PositiveInt = 500
    """Updates between validations."""
    patience: PositiveInt = 5
    """Validations with neither a better loss nor a better BLEU before the cool-down starts."""
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    """`auto` is bf16 where the hardware has it, else fp16 on a GPU and fp32 on a CPU."""
    fairseq: dict[str, bool | int | float | str] = {}
    """Further options of fairseq's trainer, such as `{clip_norm: 0.5}`."""

    @field_validator("fairseq")
    @classmethod
    def _flags_are_free(cls, flags: dict[str, object]) -> dict[str, object]:
        named = {flag.lstrip("-").replace("-", "_"): value for flag, value in flags.items()}
        for flag in named:
            if flag.startswith(_SHAPE_FLAGS):
                raise ValueError(
                    f"{flag} would change the model, which then cannot be exported; "
                    f"under `model`, choose from {', '.join(Shape.model_fields)}"
                )
            if flag in _OWNED_FLAGS:
                raise ValueError(f"set {_OWNED_FLAGS[flag]} instead of fairseq's {flag}")
        return named


class Part(Settings):
    """A binarised corpus. With a `ratio`, an epoch draws that many lines for each other line."""

    folder: Path
    ratio: float | None = None
    tagged: bool = False
