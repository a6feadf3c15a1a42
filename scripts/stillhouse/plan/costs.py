"""Rough time, memory and disk for a job, from the amount of text that it reads.

Training and decoding go at the speeds that `stillhouse check` has measured, if it has.
"""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from stillhouse.config.recipe import DEFAULT_BEAM, Training
from stillhouse.graph import stages
from stillhouse.graph.jobs import Graph, Job
from stillhouse.plan.sizes import COMPRESSION, Sizes
from stillhouse.plan.speeds import UPDATE_LIMIT_SECONDS, Speeds
from stillhouse.plan.workload import FAIRSEQ_SLOWDOWN, Workload, decoding_seconds
from stillhouse.runtime.hardware import Compute

_EMBEDDING_SECONDS = {False: 300, True: 3}  # for each MB, without and with a GPU
_UNKNOWN_PARAMETERS = 600e6  # for a model made elsewhere
_EPOCHS_TO_STALL = 30
_STOCK_SLOWDOWN = 2  # of an update by fairseq's own trainer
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
    "hold_out": Cost(0.03, 0, 0),
    "extract": Cost(0.1, 0.02, 0.1),
    "align": Cost(2, 5, 1 / COMPRESSION),
    "language_id": Cost(0.02, 0, 0),
    "clean": Cost(0.45, 0, 1 / COMPRESSION),
    "deduplicate": Cost(0.12, 0.4, 1 / COMPRESSION),
    "subwords": Cost(0.03, 0, 0),
    "binarise": Cost(0.3, 0.3, 0.55),
    "augment": Cost(0.5, 0, 1 / COMPRESSION),
    "shortlist": Cost(4, 0, 0.2),
    "fertilities": Cost(4, 0, 0.2),
    "embeddings": Cost(5, 0, 0),
    "merge": Cost(0.06, 0, 2 / COMPRESSION),
}


class Costs:
    def __init__(self, graph: Graph, places: Mapping[Path, Path | None] | None = None) -> None:
        """`places` says where each output's content is, if not at the job's own path."""
        self._graph, self._sizes = graph, Sizes(graph, places or {})
        self.speeds = Speeds()

    def of(self, job: Job, compute: Compute) -> Cost:
        """Estimate what a job takes on these threads and devices."""
        if job.stage.name.startswith("check_"):
            return self._checking(job, compute)
        estimates: dict[str, Callable[[Job, float, Compute], Cost]] = {
            "train": self._training,
            "finetune": self._tuning,
            "decode": self._decoding,
            "translate": self._decoding,
            "perplexity": self._decoding,
            "robustness": self._decoding,
            "package": self._packaging,
            "import_model": self._packaging,
            "trim_encoder": self._packaging,
            "measure": self._measuring,
            "comet": self._comet,
        }
        usual = self._embedding if "encoder" in job.inputs else self._reading
        return estimates.get(job.rule, usual)(job, self.text_read(job), compute)

    def text_read(self, job: Job) -> float:
        """Give the MB of text read: measured where an input exists, else guessed from upstream."""
        return self._sizes.read_by(job)

    def updates(self, job: Job) -> float:
        """Estimate a training job's updates, unless its time or its patience runs out first."""
        settings: Training = job.settings["training"]
        if settings.updates and not settings.epochs:
            return settings.updates
        uses, inputs = job.settings["uses"], self._sizes.inputs_of(job)
        sizes = [size.side_mb * use.weight for size, use in zip(inputs, uses, strict=True)]
        ratios = [use.ratio for use in uses]
        base = sum(size for size, ratio in zip(sizes, ratios, strict=True) if not ratio)
        epoch = (base * (1 + sum(filter(None, ratios))) or sum(sizes)) * self._sizes.pieces_per_mb
        each = settings.batch_tokens * _BATCH_FILL
        updates = (settings.epochs or _EPOCHS_TO_STALL) * epoch / each
        return min(updates, settings.updates or updates)

    def _makers(self, job: Job, *inputs: str) -> list[Job]:
        return [self._graph.jobs[path] for path in job.paths(*inputs)]

    def _workloads(self, job: Job) -> list[Workload | None]:
        """List the models that a job trains or uses. One that was made elsewhere is None."""
        if job.rule in ("import_model", "trim_encoder"):
            return [None]
        if job.rule != "train":
            return [
                w for model in self._makers(job, "members", "model") for w in self._workloads(model)
            ]
        settings, size = job.settings, self._graph.experiment.subwords.size
        objectives = [use.objective for use in settings["uses"]]
        return [Workload.of(settings["shape"], settings["training"], size, objectives)]

    def _parameters(self, job: Job) -> float:
        return sum(w.parameters if w else _UNKNOWN_PARAMETERS for w in self._workloads(job))

    def _piece_seconds(self, workload: Workload | None, compute: Compute, beam: int) -> float:
        usual = (
            workload.piece_seconds(compute, beam)
            if workload
            else decoding_seconds(_UNKNOWN_PARAMETERS * (1 + 2 * beam) / 3, compute)
        )
        return usual * self.speeds.decoding_factor(workload, compute, beam)

    def _reading(self, job: Job, text: float, _: Compute) -> Cost:
        rate = _RATES.get(job.rule, Cost(0, 0, 0))
        held = min(text, job.settings["sample"] / 7000) if job.stage == stages.subwords else 0
        memory = 600 + rate.memory_mb * text + 15 * held
        if job.rule in (
            "augment",
            "shortlist",
            "fertilities",
            "embeddings",
        ):  # they hold a bounded sample
            memory += 40 * min(text, 100)
        return Cost(1 + rate.seconds * text + held, memory, rate.disk_mb * text)

    def _embedding(self, job: Job, text: float, compute: Compute) -> Cost:
        memory = 3000 + 60 * text * (job.rule == "mine")
        return Cost(10 + _EMBEDDING_SECONDS[compute.gpu] * text, memory, text / COMPRESSION)

    def _packaging(self, job: Job, *_: object) -> Cost:
        weights = 4e-6 * self._parameters(job)
        return Cost(3 + weights / 50, 1000 + 4 * weights, 2 * weights)

    def _measuring(self, job: Job, *_: object) -> Cost:
        sizes = list(map(self._parameters, self._makers(job, "models")))
        return Cost(4 * len(sizes) + 1e-6 * sum(sizes), 1000 + 10e-6 * max(sizes), 0)

    def _comet(self, _: Job, text: float, compute: Compute) -> Cost:
        return Cost(60 + text * (60 if compute.gpu else 6000), 8000, 0)

    def _tuning(self, job: Job, _: float, compute: Compute) -> Cost:
        seconds = job.settings["updates"] * (0.3 if compute.gpu else 30)
        return Cost(60 + seconds, 4000 + 24e-6 * _UNKNOWN_PARAMETERS, 4e-6 * _UNKNOWN_PARAMETERS)

    def _training(self, job: Job, text: float, compute: Compute) -> Cost:
        settings, (workload,) = job.settings["training"], self._workloads(job)
        assert workload
        update, parameters = self.speeds.update_seconds(workload, compute), workload.parameters
        update *= _STOCK_SLOWDOWN if job.settings.get("recipe") else 1
        valid = sum(size.side_mb for size in self._sizes.inputs_of(job, "valid_ids"))
        piece = update / settings.batch_tokens / 3 + self._piece_seconds(workload, compute, 1)
        validation = valid * self._sizes.pieces_per_mb * piece
        validation += parameters / _WEIGHTS_SAVED_A_SECOND
        # The other models that see each batch pass it forward only.
        others = self._makers(job, "teacher", "language_model", "features")
        update *= 1 + sum(map(self._parameters, others)) / parameters / 3
        seconds = self.updates(job) * (update + validation / settings.validate_every) + validation
        seconds = min(seconds, 60 * settings.minutes) if settings.minutes else seconds
        memory = _training_memory(parameters, text, compute)
        return Cost(_TRAINING_START_SECONDS + seconds, memory, 4e-6 * parameters)

    def _decoding(self, job: Job, _: float, compute: Compute) -> Cost:
        (model,) = self._makers(job, "model")
        workloads, (text,) = self._workloads(job), self._sizes.inputs_of(job)
        share = text.side_mb / job.settings.get("shards", 1)
        beam = job.settings.get("beam") or model.settings.get("beam") or DEFAULT_BEAM
        joined = len(workloads) > 1 or model.settings.get("engine") == "fairseq"
        piece = sum(
            self._piece_seconds(workload, compute, beam * job.settings.get("samples", 1))
            * (FAIRSEQ_SLOWDOWN if joined and not (workload and workload.on_fairseq) else 1)
            for workload in workloads
        )
        memory = (3000 if compute.gpu else 800) + 10e-6 * self._parameters(job)
        seconds = share * self._sizes.pieces_per_mb * piece / compute.processes
        return Cost(1 + seconds, memory, share / COMPRESSION)

    def _checking(self, job: Job, compute: Compute) -> Cost:
        if job.stage != stages.check_hardware:
            return Cost(10, 600, 0)
        timed = (workload for workload, _ in job.settings["models"])
        sizes = [each.stand_in(compute, UPDATE_LIMIT_SECONDS).parameters for each in timed]
        return Cost(_CHECK_SECONDS, 1000 + _training_memory(max(sizes, default=0), 0, compute), 0)


def _training_memory(parameters: float, text: float, compute: Compute) -> float:
    return ((4000 if compute.gpu else 1200) + 40e-6 * parameters + 0.6 * text) * compute.processes
