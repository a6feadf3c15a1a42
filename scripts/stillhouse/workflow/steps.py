"""A step: one stage with its settings and inputs. A graph of them is an experiment."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from stillhouse.runtime.digests import json_sha256
from stillhouse.workflow.stages import STAGES

if TYPE_CHECKING:  # building the schema would slow the start of every job
    from stillhouse.config.systems import Hardware

T = TypeVar("T")


@dataclass(frozen=True)
class UserFile:
    """A file or folder of the user's. Only its content matters."""

    path: Path
    sha256: str


@dataclass(eq=False)
class Step:
    """`id` ends in a hash of everything upstream, so a changed setting gives a new path."""

    stage: str
    label: str
    settings: dict[str, Any]
    inputs: "Inputs"
    folder: Path  # the experiment's
    hardware: "Hardware | None" = None  # for the steps that run a model
    named: list[Path] = field(default_factory=list)  # results written outside the store

    def __post_init__(self) -> None:
        self.rule = STAGES[self.stage].rule
        self.sha256 = self.key(lambda source: source.sha256)
        readable = re.sub(r"[^\w.+-]", "_", self.label, flags=re.ASCII)[:100]
        self.id = self.label if self.named else f"{readable}.{self.sha256[:10]}"
        self.path = self.named[0] if self.named else self.folder / "work" / self.rule / self.id

    def key(self, checksum: Callable[["Input"], str]) -> str:
        return step_key(self.stage, self.settings, each_input(self.inputs, checksum))

    def sources(self) -> Iterator["Input"]:
        for value in self.inputs.values():
            yield from value if isinstance(value, list) else [value]


Input = Step | UserFile
Inputs = Mapping[str, Input | list[Input] | list[Step]]


def each_input(inputs: Mapping[str, Any], convert: Callable[[Any], T]) -> dict[str, T | list[T]]:
    return {
        name: [convert(each) for each in value] if isinstance(value, list) else convert(value)
        for name, value in inputs.items()
    }


def given(**values: Any) -> dict[str, Any]:
    """Settings that are None stay out of a key, so that a new one reruns no old step."""
    return {name: value for name, value in values.items() if value is not None}


def step_key(stage: str, settings: Mapping[str, Any], checksums: Mapping[str, Any]) -> str:
    """All that a result depends on. Paths, resources and code are not part of it."""
    if stage == "train":  # like `hardware`, `device_tokens` only says how an update is split
        training = {k: v for k, v in settings["training"].items() if k != "device_tokens"}
        settings = {**settings, "training": training}
    return json_sha256([stage, STAGES[stage].version, settings, checksums])


class Steps:
    """The steps of one experiment, each after its inputs. Asking twice for one gives it once."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.by_id: dict[str, Step] = {}

    def add(
        self,
        stage: str,
        label: str,
        inputs: Inputs,
        hardware: "Hardware | None" = None,
        named: list[Path] | None = None,
        **settings: Any,
    ) -> Step:
        step = Step(stage, label, settings, inputs, self.folder, hardware, named or [])
        return self.by_id.setdefault(f"{step.rule}/{step.id}" if named else step.id, step)
