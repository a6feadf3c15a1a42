"""How much text each job has: measured where its result exists, else guessed from upstream."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from stillhouse.config.systems import added_pairs
from stillhouse.corpus.folder import TEXT_FILE, langs_of, lines_in
from stillhouse.graph import stages
from stillhouse.graph.jobs import Graph, Job

COMPRESSION = 3.3
_LINE_MB = 100e-6
_SPANS_MB = 25e-6  # plain text with as many pieces as the spans of an added pair's side
_WHEEL_MB = 50  # unpacked, for one that is not downloaded yet
# The share of a wheel that is messages in both languages, and in only one.
_PAIRED_SHARE, _UNPAIRED_SHARE = 0.007, 0.0001
_TEXT_INPUTS = ("corpus", "corpora", "files", "wheels", "pages", "data", "test")


class Size(NamedTuple):
    megabytes: float
    sides: int = 1
    line_mb: float = _LINE_MB  # of one side

    @property
    def side_mb(self) -> float:
        return self.megabytes / self.sides


class Sizes:
    def __init__(self, graph: Graph, places: Mapping[Path, Path | None]) -> None:
        """`places` says where each output's content is, if not at the job's own path."""
        self.pieces_per_mb: float = 260_000 * (4000 / graph.experiment.subwords.size) ** 0.1
        self._jobs, self._places = graph.jobs, places
        self._measured: dict[Path, Size] = {}
        self._guessed: dict[Path, Size] = {}

    def read_by(self, job: Job) -> float:
        """Give the MB of text that a job reads."""
        share = 1 / job.settings["rules"].shards if job.rule == "clean" else 1
        if "wheels" in job.inputs:
            share = _UNPAIRED_SHARE if job.settings["monolingual"] else _PAIRED_SHARE
        return sum(size.megabytes for size in self.inputs_of(job)) * float(share)

    def inputs_of(self, job: Job, *names: str) -> list[Size]:
        """Give the sizes of the inputs with these names, by default of all the job's text."""
        return list(map(self.of, job.paths(*names or _TEXT_INPUTS)))

    def of(self, path: Path) -> Size:
        """Give the size of the text in a user's file or a job's output."""
        place = self._places.get(path, path)
        if place and place.exists():
            if (real := place.resolve()) not in self._measured:
                self._measured[real] = self._measure(real)
            return self._measured[real]
        if path not in self._guessed:
            self._guessed[path] = self._guess(self._jobs[path]) if path in self._jobs else Size(0)
        return self._guessed[path]

    def _guess(self, job: Job) -> Size:
        inputs, settings = self.inputs_of(job), job.settings
        if not inputs:
            return Size(_WHEEL_MB if is_wheel(job) else 0)
        line_mb = max(inputs).line_mb
        sides = len(settings.get("monolingual") or settings.get("langs", [])) or inputs[0].sides
        if job.rule == "hold_out":
            return Size(sides * min(settings["size"] * line_mb, max(inputs).side_mb), sides)
        if job.rule == "deduplicate":
            most = (settings["limit"] or float("inf")) * line_mb
            return Size(sides * min(most, sum(size.side_mb for size in inputs)), sides, line_mb)
        if job.rule == "augment":
            shares, lines = settings["shares"], round(inputs[0].side_mb / line_mb)
            added = added_pairs(shares.spans + shares.tags + shares.terms, lines)
            return Size(inputs[0].megabytes + 2 * added * (line_mb + _SPANS_MB), 2, line_mb)
        if job.rule == "merge":
            samples = self._jobs[job.paths("shards")[0]].settings["samples"]
            copies = samples * (1 - settings["drop_worst"])
            return Size(2 * inputs[0].side_mb * copies, 2, line_mb)
        return Size(self.read_by(job), 1 if job.settings.get("lang") else sides, line_mb)

    def _measure(self, path: Path) -> Size:
        if (path / TEXT_FILE).exists():
            megabytes, sides = _unpacked_mb(path / TEXT_FILE), len(langs_of(path))
            return Size(megabytes, sides, megabytes / sides / max(1, lines_in(path)))
        if ids := list(path.glob("*.bin")):
            return Size(sum(file.stat().st_size for file in ids) / 2 / self.pieces_per_mb, len(ids))
        files = filter(Path.is_file, path.rglob("*")) if path.is_dir() else [path]
        return Size(sum(map(_unpacked_mb, files)))


def is_wheel(job: Job) -> bool:
    return job.stage == stages.fetch and "://" not in job.settings["origin"]


def _unpacked_mb(file: Path) -> float:
    with file.open("rb") as start:
        packed = start.read(2) in (b"\x1f\x8b", b"BZ", b"\xfd7", b"(\xb5", b"PK")
    return file.stat().st_size * (COMPRESSION if packed else 1) / 1e6
