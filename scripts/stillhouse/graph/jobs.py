"""A job is a stage with its arguments and its output path. A graph holds an experiment's jobs."""

import pkgutil
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, Generic, NamedTuple, ParamSpec, cast

from stillhouse.errors import UserError
from stillhouse.runtime.digests import json_sha256
from stillhouse.runtime.hardware import Compute

if TYPE_CHECKING:  # building the schema would slow the start of every job
    from stillhouse.config.schema import Experiment
    from stillhouse.config.systems import Hardware

P = ParamSpec("P")
_LONGEST_NAME = 160  # a file's name has 255 bytes, and logs add to it


class Placeholder(Enum):
    """An argument that is filled in when the job runs. No result depends on it."""

    COMPUTE = "the threads and devices that the job was given"
    WORK = "a folder that outlives failed attempts"
    BOARD = "the folder for TensorBoard"


COMPUTE = cast(Compute, Placeholder.COMPUTE)
WORK, BOARD = cast(Path, Placeholder.WORK), cast(Path, Placeholder.BOARD)


@dataclass(frozen=True)
class Deferred:
    """A module or function that is known by its dotted name, and imported only when called."""

    _name: str

    def __getattr__(self, part: str) -> "Deferred":
        if part.startswith("_"):
            raise AttributeError(part)
        return Deferred(f"{self._name}.{part}")

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        module, _, function = self._name.rpartition(".")
        return pkgutil.resolve_name(f"{module}:{function}")(*arguments, **named)


@dataclass(frozen=True)
class Stage(Generic[P]):
    """A function that writes its first argument, and what decides whether its results hold."""

    name: str
    rule: str
    function: Callable[Concatenate[Any, P], list[Path] | None]
    version: int = 1
    resources: Sequence[str] = ()  # the files under resources/ that it reads
    keyed_none: Sequence[str] = ()  # arguments that are part of its stored keys even when None

    def __call__(self, *_: P.args, **arguments: P.kwargs) -> "Call":
        return Call(self, arguments)


class Call(NamedTuple):
    stage: Stage[...]
    arguments: dict[str, Any]


@dataclass(frozen=True, eq=False)
class Job:
    """One run of a stage. The arguments that are paths are its inputs, and the rest settings."""

    stage: Stage[...]
    name: str  # its rule's wildcards, joined by dots
    arguments: dict[str, Any]
    folder: Path  # the experiment's
    hardware: "Hardware | None" = None  # for the jobs that run a model
    published: Sequence[Path] = ()  # its outputs, if it writes results and not to the store

    @property
    def rule(self) -> str:
        return self.stage.rule

    @cached_property
    def path(self) -> Path:
        """Its output, or the first of them."""
        return self.published[0] if self.published else self.folder / "work" / self.rule / self.name

    @property
    def trains(self) -> bool:
        """Whether it trains a model."""
        return self.rule in ("train", "finetune")

    @property
    def outputs(self) -> Sequence[Path]:
        """All of its outputs."""
        return self.published or [self.path]

    @cached_property
    def inputs(self) -> dict[str, Path | list[Path]]:
        def is_input(value: object) -> bool:
            return isinstance(value[0] if isinstance(value, list) and value else value, Path)

        return {name: value for name, value in self.arguments.items() if is_input(value)}

    @cached_property
    def settings(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in self.arguments.items()
            if name not in self.inputs and not isinstance(value, Placeholder)
        }

    def paths(self, *names: str) -> list[Path]:
        """List the inputs with these names, by default all."""
        values = [self.inputs.get(name, []) for name in names or self.inputs]
        return [
            path for value in values for path in (value if isinstance(value, list) else [value])
        ]

    def __str__(self) -> str:
        return f"{self.rule} {self.name}".strip()


@dataclass(eq=False)
class Graph:
    """An experiment's jobs by their output, each after its inputs."""

    experiment: "Experiment"
    folder: Path
    jobs: dict[Path, Job] = field(default_factory=dict)
    targets: list[Path] = field(default_factory=list)  # what a whole run makes
    user_files: dict[Path, tuple[str, bool]] = field(default_factory=dict)

    def add(self, name: str, call: Call, hardware: "Hardware | None" = None) -> Path:
        """Add a stored job unless it is there, and return its output.

        If another job of the rule has that name, this one gets a number after it.
        """
        name = re.sub(r"[^\w.+-]|^\.|^$", "_", name, flags=re.ASCII)
        if len(name) > _LONGEST_NAME:
            name = f"{name[:_LONGEST_NAME]}.{json_sha256(name)[:8]}"
        for number in count(1):
            free = name if number == 1 else f"{name}_{number}"
            job = Job(call.stage, free, call.arguments, self.folder, hardware)
            known = self.jobs.setdefault(job.path, job)
            if known is job or (known.stage, known.arguments) == call:
                break
        return known.path

    def publish(self, name: str, call: Call, *outputs: str) -> Path:
        """Add a job that writes results under the experiment's folder, and make it a target."""
        files = [self.folder / output for output in outputs]
        self.jobs[files[0]] = Job(call.stage, name, call.arguments, self.folder, published=files)
        self.targets.append(files[0])
        return files[0]

    def user_file(self, key: str, name: str | Path, folder_allowed: bool = False) -> Path:
        """Note a file that the config names under `key`. A rule of the user's may yet write it."""
        path = Path(name).expanduser()
        self.user_files.setdefault(path, (key, folder_allowed))
        return path

    def check_user_files(self, will_exist: Callable[[Path], bool] = lambda _: False) -> None:
        """Refuse a needed file that cannot be read, and name the setting that asks for it."""
        needed = {path for job in self.upstream(self.targets) for path in job.paths()}
        for path, (key, folder_allowed) in self.user_files.items():
            if path not in needed or (folder_allowed and path.is_dir()) or will_exist(path):
                continue
            if path.is_dir():
                raise UserError(f"config: {key}: {path} is a folder, not a file")
            try:
                path.open("rb").close()
            except OSError as error:
                raise UserError(f"config: {key}: {path}: {error.strerror}") from None

    def upstream(self, outputs: Iterable[Path]) -> list[Job]:
        """List the jobs that write these outputs and all that they need, each after its inputs."""
        wanted = set(outputs)
        for job in reversed(self.jobs.values()):
            if job.path in wanted:
                wanted.update(job.paths())
        return [job for job in self.jobs.values() if job.path in wanted]

    def downstream(self, outputs: Iterable[Path]) -> set[Path]:
        """Give these outputs and all that are made from them."""
        reached = set(outputs)
        for job in self.jobs.values() if reached else []:
            if not reached.isdisjoint(job.paths()):
                reached.add(job.path)
        return reached

    @property
    def lock(self) -> Path:
        """The file that a run keeps locked for as long as it lives."""
        return self.folder / ".lock"

    @property
    def holding_inputs(self) -> set[Path]:
        """The user's files and the folders above them, none of which may be removed."""
        return {place for file in self.user_files for place in (file, *file.parents)}

    @cached_property
    def needed(self) -> list[Job]:
        """The jobs of a whole run."""
        return self.upstream(self.targets)
