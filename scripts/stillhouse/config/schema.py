"""The experiment: corpora, and a graph of named systems."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import (
    Discriminator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    PrivateAttr,
    Tag,
)

from stillhouse.config.basis import Basis
from stillhouse.config.cleaning import DEFAULT_ENCODER, Clean
from stillhouse.config.recipe import Settings
from stillhouse.config.sources import Corpus, HeldOut
from stillhouse.config.starting_points import Systems, members_of
from stillhouse.config.subwords import Subwords
from stillhouse.config.sweep import Swept
from stillhouse.config.systems import Hardware, Switch, Trained
from stillhouse.config.values import Name, Pairs

_OneOrSeveral = Annotated[
    Annotated[HeldOut, Tag("<one>")] | Annotated[list[HeldOut], Tag("<several>")],
    Discriminator(lambda value: "<several>" if isinstance(value, list) else "<one>"),
]


class Benchmark(Settings):
    """Speed, latency and memory on the validation set, in one job with nothing beside it."""

    device: Literal["cpu", "gpu"] = "cpu"
    """What the models run on."""
    threads: PositiveInt = 1
    """CPU threads."""


class Budget(Settings):
    """What the student to ship may cost. The exported systems are the candidates."""

    bleu_loss: NonNegativeFloat | None = None
    """The most validation BLEU lost. With it the fastest fit is picked, without it the best."""
    against: Name | None = None
    """The system that the loss is counted from (default: the best on the validation set)."""
    megabytes: PositiveFloat | None = None
    """The largest model."""
    latency_ms: PositiveFloat | None = None
    """The longest wait for one sentence, at the 95th percentile."""


class Experiment(Settings):
    """The top level of a config. `data_from: FILE` adds all but the systems of another one."""

    name: Name
    """Results go to `results/NAME/`."""
    pairs: Pairs
    """The directions to build, such as `[en-de, de-en]`."""
    corpora: dict[Name, Corpus] = Field(default={})
    """Training text, by name."""
    valid: _OneOrSeveral | None = None
    """The validation set, which picks checkpoints and stops training. Of a list, each pair takes \
the first that has its languages."""
    tests: Annotated[dict[Name, HeldOut], Field(min_length=1)]
    """Test sets, by name. The [default recipe](recipe.md) holds these and `valid` out itself."""
    systems: Systems
    """The systems to build and score, by name. Lists make a [sweep](compare.md#sweeps). Without \
them, the [default recipe](recipe.md) chooses."""
    hours: PositiveFloat | None = None
    """The time that the default recipe fits the whole run into."""
    baseline: Name | None = None
    """The system that the others are tested against (default: `baseline`, else the first)."""
    budget: Budget = Budget()
    """How the student to ship is picked."""
    benchmark: Annotated[Benchmark | None, Switch] = Benchmark()
    """How speed is measured, or `false`."""
    comet: str | None = None
    """A COMET model, by name or folder, such as `Unbabel/wmt22-comet-da`. It adds a column."""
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

    _swept: dict[str, Swept] = PrivateAttr(default_factory=dict)
    _basis: Basis | None = PrivateAttr(None)

    @property
    def basis(self) -> Basis | None:
        """What the default recipe chose from, if it chose. Loading the config fills it in."""
        return self._basis

    @property
    def valid_sets(self) -> list[HeldOut]:
        """The validation sets, of which a pair takes the first that has its languages."""
        return [self.valid] if isinstance(self.valid, HeldOut) else self.valid or []

    @property
    def swept(self) -> dict[str, Swept]:
        """The systems that are members of a sweep, by name. Loading the config fills it in."""
        return self._swept

    def sweep(self, name: str) -> list[str]:
        """List the members of the sweep with this name, if it is one."""
        return [member for member, swept in self.swept.items() if swept.sweep == name]

    def members(self, name: str) -> list[Trained]:
        """Return the trained systems behind a system, once for each of its models."""
        return members_of(self.systems, name)


class CheckRun(Settings):
    """What `stillhouse check` tells the Snakefile, there and in each job."""

    cluster: bool
    lock_nodes: PositiveInt


class Check(Experiment):
    """An experiment whose hardware and models are to be tried, in place of being built."""

    check: CheckRun
