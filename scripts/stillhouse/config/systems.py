"""The kinds of system: trained here, made from others' weights, or made elsewhere."""

from math import isqrt
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Discriminator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    PrivateAttr,
    Tag,
    model_validator,
)

from stillhouse.config.data import Data, Distill, Unpaired
from stillhouse.config.fairseq_recipe import Recipe
from stillhouse.config.presets import with_preset
from stillhouse.config.recipe import Beam, Export, Sample, Settings, Shape, Share, Training
from stillhouse.config.values import Language, Name, Names, Pair, Pairs, Template, fill, listed

# `true` stands for a mapping's defaults, `false` for no mapping, and a name for `{with: NAME}`.
Switch = BeforeValidator(lambda value: {} if value is True else None if value is False else value)
_Named = BeforeValidator(lambda value: {"with": value} if isinstance(value, str) else value)


class Hardware(Settings):
    """What training runs on. Changing it reruns nothing."""

    device: Literal["auto", "cpu", "gpu"] = "auto"
    """`auto` means GPUs on a cluster and wherever one is found, else CPUs."""
    threads: PositiveInt = 2
    """CPU threads for each training or decoding process."""
    devices: PositiveInt | Literal["auto"] = "auto"
    """GPUs, or CPU processes, that train together on each node. `auto` means one, except on a \
machine with GPUs and no cluster: there it is one GPU for each 2,048 `batch_tokens`."""
    nodes: PositiveInt = 1
    """Nodes that train together, under Slurm."""


class Shortlist(Settings):
    """The pieces that a batch may be translated into."""

    frequent: NonNegativeInt = 100
    """The commonest target pieces, which are always allowed."""
    aligned: NonNegativeInt = 20
    """For each source piece, the target pieces that are most often aligned with it."""
    corpora: Names | None = None
    """Parallel corpora to count it from (default: the model's training text)."""


class Robust(Settings):
    """The share of pairs augmented in each way. Past 20,000 pairs, added ones grow as the root."""

    upper_case: Share = 0.02
    """Both sides in capitals."""
    title_case: Share = 0.02
    """Each source word begins with a capital."""
    typos: Share = 0.05
    """A source word is mistyped."""
    no_full_stop: Share = 0.2
    """Neither side has its final punctuation."""
    spans: Share = 0.5
    """A pair is added with numbers, names, URLs or placeholders on both sides."""
    tags: Share = 0.1
    """A pair is added with inline tags around words that translate each other."""
    terms: Share = 0.1
    """A pair is added whose source has hints, as a glossary gives them."""
    single_words: Share = 0.02
    """A word and its translation are added as a pair."""


_COPYING = Robust(upper_case=0, title_case=0, typos=0, no_full_stop=0, single_words=0)
_SMALL_CORPUS = 20_000


def added_pairs(share: float, size: int) -> int:
    """Count the pairs that a share adds to a corpus.

    Copying takes many examples, but no fixed share of a large corpus, so they grow as its root.
    """
    return round(share * min(size, isqrt(size * _SMALL_CORPUS)))


class WordTeacher(Settings):
    """Word-level distillation."""

    by: Name = Field(alias="with")
    """The trained or pretrained system whose distribution over each next piece is learnt."""
    weight: Annotated[float, Field(gt=0, le=1)] = 0.5
    """Its share of the loss. The training text has the rest."""


class Fusion(Settings):
    """A target-side language model inside the translator."""

    by: Name = Field(alias="with")
    """A system trained with `predict`."""
    fusion: Literal["shallow", "average", "deep", "serial"] = "shallow"
    """Add log-probabilities, mix probabilities, gate its states in, or decode on top of them."""
    weight: Share | None = None
    """With `shallow` or `average`: its weight (default: tuned on the validation set)."""
    frozen: bool = True
    """With `deep` or `serial`: it stays as it is. If not, `predict` data trains it jointly."""

    @property
    def trained_in(self) -> bool:
        """Whether the language model is trained into the translator, not added in decoding."""
        return self.fusion in ("deep", "serial")


class Features(Settings):
    """Another model's view of the source. Give `with` or `hub`."""

    by: Name | None = Field(None, alias="with")
    """A trained system, whose encoder is used."""
    hub: str | None = None
    """A Hugging Face encoder, by name or folder."""
    layer: PositiveInt | None = None
    """With `hub`: the layer that is read (default: the last)."""
    use: Literal["input", "target"] = "input"
    """Feed the states to the encoder, or pull the encoder's own towards them by an L2 loss."""
    weight: PositiveFloat = 1.0
    """With `target`: the weight of that loss."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if bool(self.by) == bool(self.hub):
            raise ValueError("give exactly one of with, hub")
        return self


class Embeddings(Settings):
    """Static embeddings from fastText, to start the table from."""

    corpora: Names
    """The text that they are learnt from, in all the system's languages."""
    method: Literal["cbow", "skipgram"] = "skipgram"
    """fastText's model."""
    epochs: PositiveInt = 5
    """Passes over that text."""


class System(Settings):
    """What every kind of system has."""

    only: Pairs | None = None
    """The pairs that it has rows for (default: all)."""
    scored: bool = True
    """Without this, it is built only where another system needs it."""


class Shipped(System):
    """How a model that is trained here translates."""

    beam: Beam | None = None
    """Beam size for scoring and for `translate` (default: 1 if exported, else 4)."""
    sample: Sample | None = None
    """Draw each piece from this many likeliest ones, or from `all`, in place of a search."""
    min_length: Annotated[float, Field(gt=0, le=2.5)] | Literal["auto"] | None = None
    """[The fewest pieces](recipe.md#output-that-is-too-short) to write for each source piece."""
    export: Export | None = None
    """Keep only weights of this type in the model folder, and compute with them."""
    shortlist: Annotated[Shortlist | None, Switch] = None
    """`true`, or its settings: score only the likely target pieces of each batch."""
    guards: bool = True
    """Check that each translation keeps its numbers, placeholders and tags, and repair it."""
    engine: Literal["ctranslate2", "fairseq"] | None = None
    """What it runs on (default: CTranslate2 if that can run it)."""
    iterations: Annotated[int, Field(ge=1, le=50)] | None = None
    """With `mask-predict`: passes over the translation (default: 4)."""
    language_model: Annotated[Fusion | None, _Named] = None
    """A language model's name, or how it is fused."""


class Trained(Shipped):
    """A system that the workflow trains."""

    model: Shape
    """A preset's name, or `{preset: NAME, ...}` with the settings to change. Without a preset, it \
is the shape of `init`, which is then [fine-tuned](systems.md#go-on-from-a-model)."""
    data: Annotated[
        list[Data],
        BeforeValidator(listed),
        Field(min_length=1),
    ]
    """Parallel corpora by name, and the mappings under `data` below."""
    training: Training
    """Changes to the preset's training settings."""
    fairseq: str | dict[str, bool | int | float | str | list[float] | None] | None = None
    """The flags of [a stock fairseq recipe](systems.md#a-stock-fairseq-recipe), in place of \
`model` and `training`."""
    pairs: Pairs | None = None
    """Train one model for all these directions, with a tag for the target language."""
    init: Name | None = None
    """Start from a trained or pretrained system's weights and subwords. It may be larger."""
    embeddings: Embeddings | None = None
    """Start from static embeddings."""
    teacher: Annotated[WordTeacher | None, _Named] = None
    """A word-level teacher's name, or its settings."""
    features: Annotated[Features | None, _Named] = None
    """The name of a system whose encoder feeds this one, or the settings."""
    robust: Annotated[Robust | None, Switch] = None
    """`true`, `false` or the shares of augmentation (default: all in students, and in other \
models `spans`, `tags` and `terms`)."""
    ensemble: Annotated[int, Field(ge=1, le=16)] = 1
    """Train this many models and average their probabilities."""
    seeds: Annotated[int, Field(ge=1, le=100)] = 1
    """Repeat the system with other seeds, as `NAME.seed2` and so on."""
    hardware: Hardware = Hardware()
    """Changes to the experiment's `hardware` for this system."""

    _preset = model_validator(mode="before")(with_preset)
    _recipe: Recipe | None = PrivateAttr(None)

    @property
    def recipe(self) -> Recipe | None:
        """Its stock fairseq recipe. With one, `model` and `training` are only for estimates."""
        return self._recipe

    def with_recipe(self, recipe: Recipe) -> Self:
        """Return this system with a recipe that has been checked."""
        system = self.model_copy()
        system._recipe = recipe
        return system

    @property
    def translates(self) -> bool:
        """Whether it trains on any sentence pairs, real or synthetic."""
        return any(not isinstance(data, Unpaired) for data in self.data)

    @property
    def variation(self) -> Robust | None:
        """The shares of augmentation that apply: by default a student's, or those for copying."""
        if "robust" in self.model_fields_set or not self.translates:
            return self.robust
        student = self.teacher or any(isinstance(data, Distill) for data in self.data)
        return Robust() if student else _COPYING

    @property
    def is_robust(self) -> bool:
        """Whether its data is augmented in more ways than every model's is."""
        return self.variation not in (None, _COPYING)


class Reused(Shipped):
    """Trained weights, to translate with in another way."""

    weights: Names
    """A trained or pretrained system, or several as an ensemble."""


class Tuning(Settings):
    """How a Hugging Face model is fine-tuned, by that library's own trainer."""

    data: Names
    """Parallel corpora."""
    updates: PositiveInt = 1000
    """Budget in updates."""
    batch_pairs: PositiveInt = 16
    """Pairs in one update."""
    rate: PositiveFloat = 0.0001
    """Peak learning rate of AdamW."""


class Existing(System):
    """A model that exists already."""

    pretrained: Template | dict[Pair, str]
    """A Stillhouse or CTranslate2 folder, a fairseq checkpoint or a Hugging Face model; or one \
for each pair."""
    subwords: Template | None = None
    """The SentencePiece model of a fairseq checkpoint (default: `spm.model` beside it) or of a \
CTranslate2 folder (default: the one in it, or its `source.spm` and `target.spm`)."""
    beam: Beam | None = None
    """Beam size for scoring and for `translate` (default: the folder's own, else 4)."""
    codes: dict[Language, str] | None = None
    """A Hugging Face model's code for a language, as in `{fa: prs_Arab}` (default: the closest)."""
    finetune: Tuning | None = None
    """Fine-tune a Hugging Face model first."""

    _paths: list[Path] = PrivateAttr([])  # its models for the experiment's pairs

    def place(self, pair: tuple[str, str]) -> str | None:
        """Return the path or name of its model for a direction, if it has one."""
        models = self.pretrained
        template = models if isinstance(models, str) else models.get("-".join(pair))
        return template and fill(template, pair)


class Outside(System):
    """Another system's output, as a row in the tables."""

    translations: Template | dict[Name, Template]
    """A file with a line for each line of the test set, or one for each test set by name."""


SYSTEM_KINDS = {"pretrained": Existing, "weights": Reused, "translations": Outside}


def _kind_of_system(value: Any) -> str:
    keys = value if isinstance(value, dict) else getattr(value, "__dict__", {})
    kind = next((kind for key, kind in SYSTEM_KINDS.items() if key in keys), Trained)
    return f"<{kind.__name__.lower()}>"


AnySystem = Annotated[
    Annotated[Trained, Tag("<trained>")]
    | Annotated[Reused, Tag("<reused>")]
    | Annotated[Existing, Tag("<existing>")]
    | Annotated[Outside, Tag("<outside>")],
    Discriminator(_kind_of_system),
]
