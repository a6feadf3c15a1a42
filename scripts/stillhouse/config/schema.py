"""The experiment: corpora, and a graph of named systems."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Discriminator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    Tag,
    model_validator,
)

from stillhouse.config.cleaning import DEFAULT_ENCODER, Clean
from stillhouse.config.presets import with_preset
from stillhouse.config.recipe import Settings, Shape, Training
from stillhouse.config.sources import Corpus, HeldOut
from stillhouse.config.values import Name, Names, Pair, Pairs, Template

Beam = Annotated[int, Field(ge=1, le=64)]


class Subwords(Settings):
    """One BPE model for the two languages of a pair."""

    size: Annotated[int, Field(ge=400, le=256_000)] = 8000
    """The most pieces. A small corpus gets fewer."""
    sample: PositiveInt = 2_000_000
    """The most lines that it learns from."""
    corpora: Names | None = None
    """The corpora it learns from (default: all). Pin them, and a new corpus changes no model."""


class Synthetic(Settings):
    by: Name = Field(alias="with")
    """The system that translates."""
    lines: PositiveInt | None = None
    """How many lines are translated (default: all)."""
    shards: Annotated[int, Field(ge=1, le=10_000)] = 2
    """How many jobs share the translating."""


class Backtranslate(Synthetic):
    """Real target-language text, with sources made by a system trained the other way."""

    backtranslate: Names
    """The corpora whose target-language text is translated."""
    beam: Beam = 1
    """Beam size."""
    ratio: PositiveFloat = 1.0
    """Training draws this many of these lines for each real or distilled one."""
    tagged: bool = True
    """Mark the sources as synthetic."""


class Distill(Synthetic):
    """Real source-language text, with a teacher's translations as targets."""

    distill: Names
    """The corpora whose source-language text is translated."""
    beam: Beam = 4
    """Beam size."""
    ratio: PositiveFloat | None = None
    """As for back-translation (default: each line once an epoch)."""


def _kind_of_data(value: Any) -> str | None:
    if isinstance(value, str | int):
        return "<name>"
    keys = value if isinstance(value, dict) else getattr(value, "__dict__", {})
    return next((f"<{kind}>" for kind in ("backtranslate", "distill") if kind in keys), None)


Data = Annotated[
    Annotated[Name, Tag("<name>")]
    | Annotated[Backtranslate, Tag("<backtranslate>")]
    | Annotated[Distill, Tag("<distill>")],
    Discriminator(
        _kind_of_data,
        custom_error_type="data",
        custom_error_message="give a corpus's name, `{backtranslate: ...}` or `{distill: ...}`",
    ),
]


class Hardware(Settings):
    """What training runs on. Changing it reruns nothing."""

    device: Literal["auto", "cpu", "gpu"] = "auto"
    """`auto` means GPUs under Slurm and wherever one is found, else CPUs."""
    threads: PositiveInt = 2
    """CPU threads for each training or decoding process."""
    devices: PositiveInt = 1
    """GPUs, or CPU processes, that train together on each node."""
    nodes: PositiveInt = 1
    """Nodes that train together, under Slurm."""


class System(Settings):
    beam: Beam | None = None
    """Beam size for scoring and for `translate` (default: 1 if exported, else 4)."""


class Trained(System):
    """A system that the workflow trains."""

    model: Shape
    """A preset's name, or `{preset: NAME, ...}` with the settings to change."""
    data: Annotated[
        list[Data],
        BeforeValidator(lambda value: value if isinstance(value, list) else [value]),
        Field(min_length=1),
    ]
    """Parallel corpora by name, `{backtranslate: ...}` and `{distill: ...}`."""
    training: Training
    """Changes to the preset's training settings."""
    init: Name | None = None
    """Start from this system's weights. It may be deeper, but is otherwise of the same shape."""
    export: Literal["int8"] | None = None
    """Keep only 8-bit weights in the model folder."""
    ensemble: Annotated[int, Field(ge=1, le=16)] = 1
    """Train this many models and average their probabilities."""
    seeds: Annotated[int, Field(ge=1, le=100)] = 1
    """Repeat the system with other seeds, as `NAME.seed2` and so on."""
    hardware: Hardware = Hardware()
    """Changes to the experiment's `hardware` for this system."""

    _preset = model_validator(mode="before")(with_preset)

    @model_validator(mode="after")
    def _can_run(self) -> Self:
        if self.export and self.ensemble > 1:
            raise ValueError(
                "export needs one model, as CTranslate2 cannot run an ensemble; "
                "remove `export` or `ensemble`, or distil the ensemble into a student"
            )
        return self


class Existing(System):
    """A model that exists already."""

    pretrained: Template | dict[Pair, str]
    """A Stillhouse folder, a fairseq checkpoint or a Hugging Face model; or one for each pair."""
    subwords: Template | None = None
    """A fairseq checkpoint's SentencePiece model (default: `spm.model` beside it)."""


AnySystem = Annotated[
    Annotated[Trained, Tag("<trained>")] | Annotated[Existing, Tag("<existing>")],
    Discriminator(
        lambda value: (
            "<existing>"
            if isinstance(value, Existing) or (isinstance(value, dict) and "pretrained" in value)
            else "<trained>"
        )
    ),
]


class Experiment(Settings):
    """The top level of a config."""

    name: Name
    """Results go to `results/NAME/`."""
    pairs: Pairs
    """The directions to build, such as `[en-de, de-en]`."""
    corpora: dict[Name, Corpus] = Field(default={})
    """Training text, by name."""
    valid: HeldOut | None = None
    """The validation set, which picks checkpoints and stops training."""
    tests: Annotated[dict[Name, HeldOut], Field(min_length=1)]
    """Test sets, by name."""
    systems: Annotated[dict[Name, AnySystem], Field(min_length=1)]
    """The systems to build and score, by name."""
    clean: Clean = Clean()
    """How training text is cleaned."""
    encoder: str = DEFAULT_ENCODER
    """The sentence-transformers model, by name or folder, that aligns, mines and filters."""
    subwords: Subwords = Subwords()
    """How text is cut into pieces."""
    hardware: Hardware = Hardware()
    """What training and decoding run on."""
    seed: Annotated[NonNegativeInt, Field(lt=2**31)] = 1
    """Seeds the training of every model."""
    store: Path = Path("results/.store")
    """Where each step's output is kept. Experiments that name one store share their work."""
