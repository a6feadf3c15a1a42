"""Rough time, memory and disk for a step, from the amount of text that it reads.

The rates are for one core of a current server and one A100-class GPU.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from stillhouse.config.recipe import Shape, Training
from stillhouse.corpus.folder import TEXT_FILE
from stillhouse.hardware import Compute
from stillhouse.workflow.steps import Input, Step, UserFile

_COMPRESSION = 3.0
_PIECES_PER_MB = 210_000
_TEXT_SHARE_OF_WHEEL = 0.008
_TEXT_INPUTS = ("corpus", "corpora", "files", "wheels", "pages", "data", "test")
_EMBEDDING_SECONDS = {False: 300, True: 3}  # for each MB, without and with a GPU
_CPU_FLOPS, _GPU_FLOPS, _GPU_DECODING_FLOPS = 50e9, 80e12, 3e12
_GPU_UPDATE_SECONDS = 0.04
_UNKNOWN_PARAMETERS = 600e6  # for a model made elsewhere
_EPOCHS_TO_STALL = 30


class Cost(NamedTuple):
    seconds: float
    memory_mb: float
    disk_mb: float


# For each MB of text read: seconds, MB of memory and MB of disk.
_RATES = {
    "read": Cost(0.03, 0, 1 / _COMPRESSION),
    "extract": Cost(0.1, 0.02, 0.1),
    "align": Cost(2, 5, 1 / _COMPRESSION),
    "language_id": Cost(0.02, 0, 0),
    "clean": Cost(0.45, 0, 1 / _COMPRESSION),
    "gather": Cost(0.12, 0.4, 1 / _COMPRESSION),
    "subwords": Cost(0.03, 0, 0),
    "binarise": Cost(0.3, 0.3, 0.55),
    "vary": Cost(0.5, 0, 1 / _COMPRESSION),
    "link": Cost(4, 0, 0.2),
    "vectors": Cost(5, 0, 0),
    "merge": Cost(0.06, 0, 2 / _COMPRESSION),
}


class Costs:
    def __init__(self, vocabulary_size: int) -> None:
        self._vocabulary_size = vocabulary_size
        self._measured: dict[Input, float] = {}
        self._guessed: dict[Input, float] = {}

    def of(self, step: Step, compute: Compute) -> Cost:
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
        values = [step.inputs.get(name, []) for name in _TEXT_INPUTS]
        sources = [each for v in values for each in (v if isinstance(v, list) else [v])]
        shards = step.settings["rules"].get("shards", 1) if step.rule == "clean" else 1
        share = _TEXT_SHARE_OF_WHEEL if "wheels" in step.inputs else 1 / shards
        return sum(map(self._text, sources)) * float(share)

    def _text(self, source: Input) -> float:
        if source not in self._measured and source.path.exists():
            self._measured[source] = _text_at(source.path)
        if source in self._measured or isinstance(source, UserFile):
            return self._measured[source]
        if source not in self._guessed:
            self._guessed[source] = self.text_read(source) * (2 if source.rule == "merge" else 1)
        return self._guessed[source]

    def _parameters(self, step: Step) -> float:
        if step.stage == "train":
            shape = Shape(**step.settings["shape"])
            layer = 4 * shape.width**2 + (2 + shape.gated) * shape.width * shape.feed_forward
            layers = (shape.encoder_layers + shape.decoder_layers) * layer
            return (
                layers
                + (4 * shape.decoder_layers * shape.width + self._vocabulary_size) * shape.width
            )
        models: Any = step.inputs.get("members") or [step.inputs.get("model")]
        if step.stage.startswith(("adopt", "hub")):
            return _UNKNOWN_PARAMETERS
        return sum(map(self._parameters, models))

    def _reading(self, step: Step, text: float, _: Compute) -> Cost:
        rate = _RATES.get(step.rule, Cost(0, 0, 0))
        held = min(text, step.settings["sample"] / 7000) if step.rule == "subwords" else 0
        memory = 600 + rate.memory_mb * text + 15 * held
        if step.rule in ("vary", "link", "vectors"):  # they hold a bounded sample
            memory += 40 * min(text, 100)
        return Cost(1 + rate.seconds * text + held, memory, rate.disk_mb * text)

    def _embedding(self, step: Step, text: float, compute: Compute) -> Cost:
        memory = 3000 + 60 * text * (step.stage == "mine")
        return Cost(10 + _EMBEDDING_SECONDS[compute.gpu] * text, memory, text / _COMPRESSION)

    def _packaging(self, step: Step, *_: object) -> Cost:
        weights = 4e-6 * self._parameters(step)
        return Cost(4 + weights / 50, 1000 + 4 * weights, 2 * weights)

    def _measuring(self, step: Step, *_: object) -> Cost:
        models: Any = step.inputs["models"]
        sizes = list(map(self._parameters, models))
        return Cost(10 * len(sizes) + 3e-6 * sum(sizes), 1000 + 10e-6 * max(sizes), 0)

    def _comet(self, _: Step, text: float, compute: Compute) -> Cost:
        return Cost(60 + text * (60 if compute.gpu else 6000), 8000, 0)

    def _tuning(self, step: Step, _: float, compute: Compute) -> Cost:
        seconds = step.settings["updates"] * (0.3 if compute.gpu else 30)
        return Cost(60 + seconds, 4000 + 24e-6 * _UNKNOWN_PARAMETERS, 4e-6 * _UNKNOWN_PARAMETERS)

    def _training(self, step: Step, text: float, compute: Compute) -> Cost:
        settings, parameters = Training(**step.settings["training"]), self._parameters(step)
        data: Any = step.inputs["data"]
        ratios = [draw.get("ratio") for draw in step.settings["draws"]]
        base = sum(self._text(part) for part, ratio in zip(data, ratios, strict=True) if not ratio)
        epoch = (base * (1 + sum(filter(None, ratios))) or text) * _PIECES_PER_MB / 2
        updates = (settings.epochs or _EPOCHS_TO_STALL) * epoch / settings.batch_tokens
        updates = (
            min(updates, settings.updates or updates)
            if settings.epochs
            else settings.updates or updates
        )
        flops = _GPU_FLOPS if compute.gpu else _CPU_FLOPS * compute.threads**0.7
        each = 6 * parameters * settings.batch_tokens / (flops * compute.nodes * compute.processes)
        seconds = updates * (max(each, _GPU_UPDATE_SECONDS) if compute.gpu else each)
        seconds = min(seconds, 60 * settings.minutes) if settings.minutes else seconds
        memory = (4000 if compute.gpu else 1200) + 40e-6 * parameters + 0.6 * text
        return Cost(15 + seconds, memory * compute.processes, 4e-6 * parameters)

    def _decoding(self, step: Step, text: float, compute: Compute) -> Cost:
        parameters, share = self._parameters(step), text / step.settings.get("shards", 2)
        flops = _GPU_DECODING_FLOPS if compute.gpu else _CPU_FLOPS * compute.threads
        work = 1.5 * parameters * step.settings.get("beam", 4) * share * _PIECES_PER_MB
        memory = (3000 if compute.gpu else 800) + 10e-6 * parameters
        return Cost(2 + work / flops, memory, share / _COMPRESSION)


def _text_at(path: Path) -> float:
    if (path / TEXT_FILE).exists():
        return (path / TEXT_FILE).stat().st_size * _COMPRESSION / 1e6
    if ids := list(path.glob("*.bin")):
        return sum(file.stat().st_size for file in ids) / 2 / _PIECES_PER_MB
    if path.is_dir():
        return sum(_text_at(file) for file in path.rglob("*") if file.is_file())
    with path.open("rb") as start:
        packed = start.read(2) in (b"\x1f\x8b", b"BZ", b"\xfd7", b"(\xb5", b"PK")
    return path.stat().st_size * (_COMPRESSION if packed else 1) / 1e6
