"""Rough time, memory and disk for a step, from the amount of text that it reads.

Training and decoding go at the speeds that `stillhouse check` has measured, if it has.
"""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from stillhouse.config.recipe import DEFAULT_BEAM, Shape, Training
from stillhouse.plan.sizes import COMPRESSION, Sizes
from stillhouse.plan.speeds import UPDATE_LIMIT_SECONDS, Speeds
from stillhouse.plan.workload import FAIRSEQ_SLOWDOWN, Workload, decoding_seconds
from stillhouse.runtime.hardware import Compute
from stillhouse.workflow.steps import Step

_EMBEDDING_SECONDS = {False: 300, True: 3}  # for each MB, without and with a GPU
_UNKNOWN_PARAMETERS = 600e6  # for a model made elsewhere
_EPOCHS_TO_STALL = 30
_BATCH_FILL = 0.9  # the share of `batch_tokens` that is not padding
_TRAINING_START_SECONDS, _CHECK_SECONDS = 5, 200
_WEIGHTS_SAVED_A_SECOND = 20e6  # at a validation, with the optimiser's state


class Cost(NamedTuple):
    seconds: float
    memory_mb: float
    disk_mb: float


# For each MB of text read: seconds, MB of memory and MB of disk.
_RATES = {
    "read": Cost(0.03, 0, 1 / COMPRESSION),
    "extract": Cost(0.1, 0.02, 0.1),
    "align": Cost(2, 5, 1 / COMPRESSION),
    "language_id": Cost(0.02, 0, 0),
    "clean": Cost(0.45, 0, 1 / COMPRESSION),
    "gather": Cost(0.12, 0.4, 1 / COMPRESSION),
    "subwords": Cost(0.03, 0, 0),
    "binarise": Cost(0.3, 0.3, 0.55),
    "vary": Cost(0.5, 0, 1 / COMPRESSION),
    "link": Cost(4, 0, 0.2),
    "vectors": Cost(5, 0, 0),
    "merge": Cost(0.06, 0, 2 / COMPRESSION),
}


class Costs:
    def __init__(
        self, vocabulary_size: int, places: Mapping[Step, Path | None] | None = None
    ) -> None:
        """`places` has the results that exist, and are not yet at their steps' paths."""
        self._vocabulary_size = vocabulary_size
        self._sizes = Sizes(vocabulary_size, places or {})
        self.speeds = Speeds()

    def of(self, step: Step, compute: Compute) -> Cost:
        if step.stage.startswith("check_"):
            return self._checking(step, compute)
        estimates: dict[str, Callable[[Step, float, Compute], Cost]] = {
            "train": self._tuning if step.stage == "finetune" else self._training,
            "decode": self._decoding,
            "test": self._decoding,
            "package": self._packaging,
            "publish_model": self._packaging,
            "measure": self._measuring,
            "comet": self._comet,
        }
        usual = self._embedding if "encoder" in step.inputs else self._reading
        return estimates.get(step.rule, usual)(step, self.text_read(step), compute)

    def text_read(self, step: Step) -> float:
        """MB of text: measured where an input exists, else guessed from further upstream."""
        return self._sizes.read_by(step)

    def updates(self, step: Step) -> float:
        """The updates of a training step, unless its time or its patience runs out first."""
        settings = Training(**step.settings["training"])
        if settings.updates and not settings.epochs:
            return settings.updates
        sizes = [size.side_mb for size in self._sizes.inputs_of(step)]
        ratios = [draw.get("ratio") for draw in step.settings["draws"]]
        base = sum(size for size, ratio in zip(sizes, ratios, strict=True) if not ratio)
        epoch = (base * (1 + sum(filter(None, ratios))) or sum(sizes)) * self._sizes.pieces_per_mb
        each = settings.batch_tokens * _BATCH_FILL
        updates = (settings.epochs or _EPOCHS_TO_STALL) * epoch / each
        return min(updates, settings.updates or updates)

    def _workloads(self, step: Step) -> list[Workload | None]:
        """The models that a step trains or uses. One that was made elsewhere is None."""
        settings = step.settings
        if step.stage == "train":
            shape, training = Shape(**settings["shape"]), Training(**settings["training"])
            objectives = [draw.get("objective", "translate") for draw in settings["draws"]]
            return [Workload.of(shape, training, self._vocabulary_size, objectives)]
        if step.stage.startswith(("adopt", "hub")):
            return [None]
        models: Any = step.inputs.get("members") or [step.inputs.get("model")]
        return [workload for model in models for workload in self._workloads(model)]

    def _parameters(self, step: Step) -> float:
        return sum(w.parameters if w else _UNKNOWN_PARAMETERS for w in self._workloads(step))

    def _piece_seconds(self, workload: Workload | None, compute: Compute, beam: int) -> float:
        usual = (
            workload.piece_seconds(compute, beam)
            if workload
            else decoding_seconds(_UNKNOWN_PARAMETERS * (1 + 2 * beam) / 3, compute)
        )
        return usual * self.speeds.decoding_factor(workload, compute, beam)

    def _reading(self, step: Step, text: float, _: Compute) -> Cost:
        rate = _RATES.get(step.rule, Cost(0, 0, 0))
        held = min(text, step.settings["sample"] / 7000) if step.rule == "subwords" else 0
        memory = 600 + rate.memory_mb * text + 15 * held
        if step.rule in ("vary", "link", "vectors"):  # they hold a bounded sample
            memory += 40 * min(text, 100)
        return Cost(1 + rate.seconds * text + held, memory, rate.disk_mb * text)

    def _embedding(self, step: Step, text: float, compute: Compute) -> Cost:
        memory = 3000 + 60 * text * (step.stage == "mine")
        return Cost(10 + _EMBEDDING_SECONDS[compute.gpu] * text, memory, text / COMPRESSION)

    def _packaging(self, step: Step, *_: object) -> Cost:
        weights = 4e-6 * self._parameters(step)
        return Cost(3 + weights / 50, 1000 + 4 * weights, 2 * weights)

    def _measuring(self, step: Step, *_: object) -> Cost:
        models: Any = step.inputs["models"]
        sizes = list(map(self._parameters, models))
        return Cost(4 * len(sizes) + 1e-6 * sum(sizes), 1000 + 10e-6 * max(sizes), 0)

    def _comet(self, _: Step, text: float, compute: Compute) -> Cost:
        return Cost(60 + text * (60 if compute.gpu else 6000), 8000, 0)

    def _tuning(self, step: Step, _: float, compute: Compute) -> Cost:
        seconds = step.settings["updates"] * (0.3 if compute.gpu else 30)
        return Cost(60 + seconds, 4000 + 24e-6 * _UNKNOWN_PARAMETERS, 4e-6 * _UNKNOWN_PARAMETERS)

    def _training(self, step: Step, text: float, compute: Compute) -> Cost:
        settings, (workload,) = Training(**step.settings["training"]), self._workloads(step)
        assert workload
        update, parameters = self.speeds.update_seconds(workload, compute), workload.parameters
        valid = sum(size.side_mb for size in self._sizes.inputs_of(step, "valid_ids"))
        piece = update / settings.batch_tokens / 3 + self._piece_seconds(workload, compute, 1)
        validation = valid * self._sizes.pieces_per_mb * piece
        validation += parameters / _WEIGHTS_SAVED_A_SECOND
        # The other models that see each batch pass it forward only.
        others: Any = [step.inputs.get(name) for name in ("teacher", "language_model", "features")]
        update *= 1 + sum(map(self._parameters, filter(None, others))) / parameters / 3
        seconds = self.updates(step) * (update + validation / settings.validate_every) + validation
        seconds = min(seconds, 60 * settings.minutes) if settings.minutes else seconds
        memory = _training_memory(parameters, text, compute)
        return Cost(_TRAINING_START_SECONDS + seconds, memory, 4e-6 * parameters)

    def _decoding(self, step: Step, _: float, compute: Compute) -> Cost:
        model: Any = step.inputs["model"]
        workloads, (text,) = self._workloads(step), self._sizes.inputs_of(step)
        share = text.side_mb / step.settings.get("shards", 1)
        beam = step.settings.get("beam") or model.settings.get("beam") or DEFAULT_BEAM
        joined = len(workloads) > 1 or model.settings.get("engine") == "fairseq"
        piece = sum(
            self._piece_seconds(workload, compute, beam * step.settings.get("samples", 1))
            * (FAIRSEQ_SLOWDOWN if joined and not (workload and workload.on_fairseq) else 1)
            for workload in workloads
        )
        memory = (3000 if compute.gpu else 800) + 10e-6 * self._parameters(step)
        seconds = share * self._sizes.pieces_per_mb * piece / compute.processes
        return Cost(1 + seconds, memory, share / COMPRESSION)

    def _checking(self, step: Step, compute: Compute) -> Cost:
        if step.stage != "check_hardware":
            return Cost(10, 600, 0)
        timed = (Workload(**each["workload"]) for each in step.settings["models"])
        sizes = [each.stand_in(compute, UPDATE_LIMIT_SECONDS).parameters for each in timed]
        return Cost(_CHECK_SECONDS, 1000 + _training_memory(max(sizes, default=0), 0, compute), 0)


def _training_memory(parameters: float, text: float, compute: Compute) -> float:
    return ((4000 if compute.gpu else 1200) + 40e-6 * parameters + 0.6 * text) * compute.processes
