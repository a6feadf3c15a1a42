"""The speeds that `stillhouse check` has measured, and what they say about a model's."""

import math
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from stillhouse.plan.workload import Workload
from stillhouse.runtime.hardware import Compute
from stillhouse.text.lines import atomic

CHECKS = Path("results/.check")  # no experiment's name begins with a dot
SPEEDS_FILE = CHECKS / "speeds.json"
UPDATE_LIMIT_SECONDS = 2.5  # a model whose update would take longer is timed on a stand-in


class Speed(BaseModel):
    """One workload's speeds on some hardware."""

    workload: Workload
    compute: Compute
    device: str
    precision: str
    date: str
    scaled: bool  # from a stand-in
    disturbed: bool  # other work kept it waiting for a core
    update_seconds: float
    update_tokens: float
    piece_seconds: dict[int, float]  # by beam; empty for a language model


_SPEEDS = TypeAdapter(list[Speed])


class Speeds:
    """Each estimate is the usual time, corrected by the measurement that is most like it."""

    def __init__(self) -> None:
        self.all: list[Speed] = []  # the newest first
        self.used: list[Speed | None] = []  # for each estimate so far
        with suppress(FileNotFoundError, ValidationError):  # another release may have written it
            self.all = _SPEEDS.validate_json(SPEEDS_FILE.read_bytes())

    def save(self, new: list[Speed]) -> None:
        """Add measurements. They replace those of the same work, and those of another device."""

        def replaces(speed: Speed, old: Speed) -> bool:
            same = (speed.workload, speed.compute) == (old.workload, old.compute)
            return same or (speed.compute.gpu == old.compute.gpu and speed.device != old.device)

        self.all = new + [old for old in self.all if not any(replaces(s, old) for s in new)]
        with atomic(SPEEDS_FILE) as partial:
            partial.write_bytes(_SPEEDS.dump_json(self.all, indent=1, exclude_defaults=True))

    def update_seconds(self, workload: Workload, compute: Compute) -> float:
        usual = workload.update_seconds(compute)
        if not (near := self._nearest(self.all, workload, compute)):
            return usual
        return usual * near.update_seconds / near.workload.update_seconds(near.compute)

    def decoding_factor(self, workload: Workload | None, compute: Compute, beam: int) -> float:
        """How many times the usual time decoding takes. A model made elsewhere has no workload."""
        timed = [speed for speed in self.all if speed.piece_seconds]
        if not (near := self._nearest(timed, workload, compute)):
            return 1
        tried = min(near.piece_seconds, key=lambda each: abs(math.log(each / beam)))
        return near.piece_seconds[tried] / near.workload.piece_seconds(near.compute, tried)

    def _nearest(
        self, speeds: list[Speed], workload: Workload | None, compute: Compute
    ) -> Speed | None:
        def distance(speed: Speed) -> tuple[float, ...]:
            other = speed.workload
            if not workload:
                return (other.on_fairseq, -other.parameters)
            return (
                other.shape.beyond_ctranslate2 != workload.shape.beyond_ctranslate2,
                abs(math.log(other.parameters / workload.parameters)),
                speed.compute.threads != compute.threads,
                speed.compute != compute,
                other != workload,
            )

        alike = (speed for speed in speeds if speed.compute.gpu == compute.gpu)
        self.used.append(near := min(alike, key=distance, default=None))
        return near
