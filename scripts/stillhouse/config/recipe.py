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

from stillhouse.config.engines import why_fairseq
from stillhouse.config.other_names import as_key, setting_called
from stillhouse.runtime.paths import PLUGINS

Share = Annotated[float, Field(ge=0, lt=1)]
Beam = Annotated[int, Field(ge=1, le=64)]
Sample = PositiveInt | Literal["all"]
Export = Literal["int8", "float16", "float32"]
Objective = Literal["translate", "denoise", "causal", "prefix", "masked"]
MAX_PIECES = 256  # of a training sentence
DEFAULT_BEAM = 4

_SHAPE_FLAGS = ("arch", "encoder_", "decoder_", "share_")
# The options of fairseq that training follows, by their group in its config.
FAIRSEQ_FLAGS = {
    "clip_norm": "optimization",
    **dict.fromkeys(("fp16_init_scale", "fp16_scale_window", "fp16_scale_tolerance"), "common"),
    **dict.fromkeys(("min_loss_scale", "threshold_loss_scale"), "common"),
    **dict.fromkeys(("num_workers", "data_buffer_size", "required_batch_size_multiple"), "dataset"),
    **dict.fromkeys(("batch_size", "batch_size_valid", "max_tokens_valid"), "dataset"),
    **dict.fromkeys(
        ("bucket_cap_mb", "find_unused_parameters", "gradient_as_bucket_view"),
        "distributed_training",
    ),
}


def sample_size(sample: Sample | None) -> int | None:
    """Convert `sample` to the number that the engines take, where 0 stands for all pieces."""
    return 0 if sample == "all" else sample


class Settings(BaseModel):
    """Each section of the config extends this class, so it is frozen and refuses unknown keys."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False
    )


class Shape(Settings):
    """The model. It has one embedding table for source, target and output."""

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
    architecture: str = "transformer"
    """`transformer`, `lstm` for an encoder-decoder, or `elmo` for a forward and a backward LSTM."""
    self_attention: Literal["attention", "average", "sru", "ssru"] = "attention"
    """How the decoder sees what it has written."""
    group: Annotated[int, Field(ge=1, le=16)] = 1
    """Pieces that the decoder writes at a time."""
    parallel: Literal["length", "fertility", "ctc", "mask-predict"] | None = None
    """Write the whole translation at once, and find its length in this way."""
    adapters: NonNegativeInt = 0
    """Inner size of an adapter after each layer."""
    adapters_per_language: bool = False
    """Each target language has its own adapters."""
    attention: bool = True
    """With `lstm`: attend to the source. Without it, one vector stands for the sentence."""
    reverse_source: bool = False
    """With `lstm`: read the source backwards."""

    @property
    def stepwise(self) -> bool:
        """Whether the decoder writes one piece at a time."""
        return self.group == 1 and not self.parallel

    @property
    def beyond_ctranslate2(self) -> str | None:
        """The first setting that CTranslate2 cannot run, if there is one."""
        return why_fairseq(self)

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if self.width % (2 * self.heads):
            raise ValueError(f"width {self.width} must be a multiple of twice {self.heads} heads")
        architectures = sorted(file.stem for file in PLUGINS.glob("architectures/[!_]*.py"))
        if self.architecture not in architectures:
            raise ValueError(
                f"no architecture {self.architecture!r}; choose from {', '.join(architectures)}"
            )
        decoders = [self.self_attention != "attention", self.group > 1, bool(self.parallel)]
        if sum(decoders) > 1:
            raise ValueError("give only one of self_attention, group, parallel")
        if self.architecture != "transformer" and (any(decoders) or self.adapters):
            raise ValueError("self_attention, group, parallel and adapters need a Transformer")
        if self.architecture != "lstm" and (self.reverse_source or not self.attention):
            raise ValueError("attention and reverse_source are settings of `architecture: lstm`")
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
    """The most tokens that a device takes at once. Lowering it to fit a GPU reruns nothing."""
    rate: PositiveFloat = 0.004
    """Peak learning rate of Muon, which trains the hidden matrices."""
    embedding_rate: PositiveFloat = 0.004
    """Peak learning rate of AdamW, which trains the embeddings, norms and biases."""
    momentum: Share = 0.95
    """Muon's momentum."""
    orthogonal_steps: Annotated[int, Field(ge=2, le=5)] = 5
    """Newton-Schulz steps in each Muon update."""
    weight_decay: NonNegativeFloat | Literal["auto"] = 0.01
    """Decoupled decay of the matrices. `auto` is [stronger in a short run](systems.md#training)."""
    warmup: NonNegativeInt = 60
    """Updates over which the rate rises."""
    cooldown: Annotated[float, Field(gt=0, le=1)] = 0.3
    """Share of the run over which the rate falls to zero."""
    dropout: Share = 0.1
    """Dropout on the embeddings and on each block's output."""
    label_smoothing: Share = 0.1
    """Probability spread evenly over the vocabulary."""
    consistency: Share = 0
    """R-Drop: pass each batch twice, and take this share of each pass's target from the other."""
    softmax_sample: NonNegativeInt = 0
    """Score the batch's own pieces and about this many sampled ones. 0 scores them all."""
    aligned_start: bool = False
    """Start as a rough word-for-word translator, from which pieces occur together."""
    glancing: Share = 0
    """With `parallel`: for each piece that a first pass gets wrong, show this many right ones."""
    curriculum: bool = False
    """With `group`: raise it from 1 over the first half of the run."""
    freeze: list[Literal["embeddings", "encoder", "decoder"]] = []
    """Parts that stay as they start. Adapters are always trained."""
    temperature: Annotated[float, Field(ge=1)] = 5
    """With `pairs`: 1 draws each direction by its size, and higher values more evenly."""
    average: PositiveInt = 100
    """The saved weights are a moving average over about this many updates."""
    validate_every: PositiveInt = 500
    """Updates between validations."""
    metric: Literal["bleu", "chrf"] = "bleu"
    """The validation score that picks the checkpoint. Near zero, BLEU is mostly chance."""
    patience: PositiveInt = 5
    """Validations with neither a better loss nor a better score before the cool-down starts."""
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    """`auto` is bf16 where the hardware has it, else fp16 on a GPU and fp32 on a CPU."""
    fairseq: dict[str, bool | int | float | str] = {}
    """[Further options](systems.md#training), by fairseq's names, such as `{clip_norm: 0.5}`."""

    @field_validator("fairseq")
    @classmethod
    def _flags_are_free(cls, flags: dict[str, object]) -> dict[str, object]:
        named = {as_key(flag): value for flag, value in flags.items()}
        for flag in named:
            if flag.startswith(_SHAPE_FLAGS):
                raise ValueError(
                    f"{flag} would change the model, which then cannot be exported; "
                    f"under `model`, choose from {', '.join(Shape.model_fields)}; "
                    "or make the system a stock recipe, with `fairseq` in place of `model`"
                )
            if flag in FAIRSEQ_FLAGS:
                continue
            if ours := setting_called(flag):
                raise ValueError(f"set {ours.key} instead of {flag}")
            raise ValueError(f"{flag} is not an option; choose from {', '.join(FAIRSEQ_FLAGS)}")
        return named


class Noise(Settings):
    """The damage that denoising undoes."""

    mask: Share = 0
    """Share of the words that each become a mask."""
    delete: Share = 0
    """Share of the words that are deleted."""
    infill: Share = 0.35
    """Share of the words in spans that each become one mask."""
    span: PositiveFloat = 3.5
    """Mean of the spans' lengths, which follow a Poisson distribution."""
    permute: Annotated[float, Field(ge=0, le=1)] = 0
    """Share of the examples that are two lines in random order."""
    rotate: Annotated[float, Field(ge=0, le=1)] = 0
    """Share of the examples that are turned to begin at a random word."""


class Masking(Settings):
    """How a masked language model's input is hidden.

    Of the hidden pieces, 80% become a mask, 10% a random piece and 10% stay.
    """

    share: Annotated[float, Field(gt=0, lt=1)] = 0.15
    """Share of the pieces that are hidden."""
    whole_words: bool = False
    """Hide all pieces of a word together."""
    next_sentence: bool = False
    """Also predict whether a second line is the one that follows."""


class CorpusUse(Settings):
    """How training uses a corpus. With a `ratio`, an epoch draws that many lines for each other."""

    ratio: float | None = None
    weight: float = 1  # without a ratio, how often an epoch draws each line
    tagged: bool = False
    pair: tuple[str, str] | None = None  # the columns read, if not the run's own direction
    language_tag: bool = False
    objective: Objective = "translate"
    noise: Noise = Noise()
    masking: Masking = Masking()


class Part(CorpusUse):
    """A binarised corpus, and how training uses it."""

    folder: Path
    fertilities: Path | None = None
