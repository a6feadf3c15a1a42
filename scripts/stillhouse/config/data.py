"""The entries under a system's `data`, besides the plain names of parallel corpora."""

from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, PositiveFloat, PositiveInt, Tag, model_validator

from stillhouse.config.recipe import Beam, Masking, Noise, Sample, Settings, Share
from stillhouse.config.values import Name, Names


class FromCorpora(Settings):
    """Each kind of data extends this class, and names its corpora by its first key."""

    @property
    def corpora(self) -> list[str]:
        """The names of the corpora that it reads."""
        return list(getattr(self, type(self).__name__.lower()))


class Weighted(FromCorpora):
    """Real pairs that training draws more or less often than the others."""

    corpus: Names
    """Parallel corpora."""
    weight: Annotated[float, Field(gt=0, le=1000)] = 1
    """How often an epoch draws each pair. With 0.1 it draws a tenth of them, in turns."""

    @property
    def corpora(self) -> list[str]:
        """The names of the corpora that it reads."""
        return self.corpus


class Synthetic(FromCorpora):
    """Text that another system translates."""

    by: Name = Field(alias="with")
    """The system that translates."""
    lines: PositiveInt | None = None
    """How many lines are translated (default: all)."""
    shards: Annotated[int, Field(ge=1, le=10_000)] = 2
    """How many jobs share the translating."""
    beam: Beam | None = None
    """Beam size (default: 4 to distil, else 1)."""
    sample: Sample | None = None
    """Draw each piece from this many likeliest ones, or from `all`, in place of a search."""
    samples: Annotated[int, Field(ge=1, le=64)] = 1
    """With `sample`: how many translations of each line are drawn."""
    drop_worst: Share = 0
    """Drop this share of the pairs: those that the translating system is least sure of."""
    ratio: PositiveFloat | None = 1.0
    """Training draws this many of these lines for each real or distilled one."""

    @model_validator(mode="after")
    def _one_search(self) -> Self:
        if self.sample and (self.beam or 1) > 1:
            raise ValueError("give `beam` or `sample`, not both")
        if self.samples > 1 and not self.sample:
            raise ValueError("several `samples` need `sample`")
        return self


class Backtranslate(Synthetic):
    """Real target-language text, with sources made by a system trained the other way."""

    backtranslate: Names
    """The corpora whose target-language text is translated. They may be parallel."""
    tagged: bool = True
    """Mark the sources as synthetic."""
    rounds: Annotated[int, Field(ge=1, le=10)] = 1
    """After the first round, this system's own reverse direction translates the text anew."""
    append: bool = False
    """Keep the earlier rounds' translations too."""


class Forward(Synthetic):
    """Self-training: real source-language text, with another system's translations."""

    forward: Names
    """The corpora whose source-language text is translated."""


class Distill(Synthetic):
    """Real source-language text, with a teacher's translations as targets."""

    distill: Names
    """The corpora whose source-language text is translated."""
    ratio: PositiveFloat | None = None
    """As above (default: each line once an epoch)."""
    closest: bool = False
    """Keep the hypothesis in the beam that is closest to the reference, by chrF."""

    @model_validator(mode="after")
    def _has_choice(self) -> Self:
        if self.closest and (self.sample or self.beam == 1):
            raise ValueError("`closest` chooses from a beam of 2 or more")
        return self


class Unpaired(FromCorpora):
    """Text that is its own target."""

    side: Literal["source", "target", "both"] | None = None
    """Whose language is read (default: `both` to denoise, `source` if masked, else `target`)."""
    lines: PositiveInt | None = None
    """How many lines of each language are used (default: all)."""
    ratio: PositiveFloat = 1.0
    """Beside parallel data, training draws this many of these lines for each pair."""


class Denoise(Unpaired):
    """Restore damaged text, as BART does."""

    denoise: Names
    """The corpora."""
    noise: Noise = Noise()
    """How the text is damaged."""


class Predict(Unpaired):
    """Model the language itself."""

    predict: Names
    """The corpora."""
    objective: Literal["causal", "prefix", "masked"] = Field("causal", alias="as")
    """`masked` trains the encoder; `causal` and `prefix` train the decoder."""
    masking: Masking = Masking()
    """With `masked`: what is hidden."""


DATA_KINDS = {
    "corpus": Weighted,
    "backtranslate": Backtranslate,
    "forward": Forward,
    "distill": Distill,
    "denoise": Denoise,
    "predict": Predict,
}


def _kind_of_data(value: Any) -> str | None:
    if isinstance(value, str | int):
        return "<name>"
    keys = value if isinstance(value, dict) else getattr(value, "__dict__", {})
    kinds = (kind for key, kind in DATA_KINDS.items() if key in keys)
    return next((f"<{kind.__name__.lower()}>" for kind in kinds), None)


Data = Annotated[
    Annotated[Name, Tag("<name>")]
    | Annotated[Weighted, Tag("<weighted>")]
    | Annotated[Backtranslate, Tag("<backtranslate>")]
    | Annotated[Forward, Tag("<forward>")]
    | Annotated[Distill, Tag("<distill>")]
    | Annotated[Denoise, Tag("<denoise>")]
    | Annotated[Predict, Tag("<predict>")],
    Discriminator(
        _kind_of_data,
        custom_error_type="data",
        custom_error_message=f"give a corpus's name, or a mapping with {', '.join(DATA_KINDS)}",
    ),
]
