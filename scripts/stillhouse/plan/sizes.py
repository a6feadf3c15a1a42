"""How much text each step has: measured where its result exists, else guessed from upstream."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from stillhouse.corpus.folder import TEXT_FILE, langs_of, lines_in
from stillhouse.workflow.steps import Input, Step, UserFile

COMPRESSION = 3.3
_LINE_MB = 100e-6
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
    def __init__(self, vocabulary_size: int, places: Mapping[Step, Path | None]) -> None:
        """`places` has the results that exist, and are not yet at their steps' paths."""
        self.pieces_per_mb: float = 260_000 * (4000 / vocabulary_size) ** 0.1
        self._places = places
        self._measured: dict[Input, Size] = {}
        self._guessed: dict[Input, Size] = {}

    def read_by(self, step: Step) -> float:
        """The MB of text that a step reads."""
        share = 1 / step.settings["rules"].get("shards", 1) if step.rule == "clean" else 1
        if "wheels" in step.inputs:
            share = _UNPAIRED_SHARE if step.settings["monolingual"] else _PAIRED_SHARE
        return sum(size.megabytes for size in self.inputs_of(step)) * float(share)

    def inputs_of(self, step: Step, *names: str) -> list[Size]:
        """The sizes of the inputs with these names, by default of all that the step works on."""
        values = [step.inputs.get(name, []) for name in names or _TEXT_INPUTS]
        return [self.of(each) for v in values for each in (v if isinstance(v, list) else [v])]

    def of(self, source: Input) -> Size:
        """The text in a file, or in a step's result."""
        place = (isinstance(source, Step) and self._places.get(source)) or source.path
        if source not in self._measured and place.exists():
            self._measured[source] = self._measure(place)
        if source in self._measured or isinstance(source, UserFile):
            return self._measured[source]
        if source not in self._guessed:
            self._guessed[source] = self._guess(source)
        return self._guessed[source]

    def _guess(self, step: Step) -> Size:
        inputs, settings = self.inputs_of(step), step.settings
        if not inputs:
            return Size(_WHEEL_MB if is_wheel(step) else 0)
        line_mb = max(inputs).line_mb
        sides = len(settings.get("monolingual") or settings.get("langs", [])) or inputs[0].sides
        if step.stage == "hold_out":
            return Size(sides * min(settings["size"] * line_mb, max(inputs).side_mb), sides)
        if step.stage == "gather":
            most = (settings["limit"] or float("inf")) * line_mb
            return Size(sides * min(most, sum(size.side_mb for size in inputs)), sides, line_mb)
        if step.stage == "merge":
            shards = [each for each in step.sources() if isinstance(each, Step)]
            copies = shards[-1].settings.get("samples", 1) * (1 - settings.get("drop_worst", 0))
            return Size(2 * inputs[0].side_mb * copies, 2, line_mb)
        return Size(self.read_by(step), 1 if step.settings.get("lang") else sides, line_mb)

    def _measure(self, path: Path) -> Size:
        if (path / TEXT_FILE).exists():
            megabytes, sides = _unpacked_mb(path / TEXT_FILE), len(langs_of(path))
            return Size(megabytes, sides, megabytes / sides / max(1, lines_in(path)))
        if ids := list(path.glob("*.bin")):
            return Size(sum(file.stat().st_size for file in ids) / 2 / self.pieces_per_mb, len(ids))
        files = filter(Path.is_file, path.rglob("*")) if path.is_dir() else [path]
        return Size(sum(map(_unpacked_mb, files)))


def is_wheel(step: Step) -> bool:
    return step.stage == "fetch" and "://" not in step.settings["origin"]


def _unpacked_mb(file: Path) -> float:
    with file.open("rb") as start:
        packed = start.read(2) in (b"\x1f\x8b", b"BZ", b"\xfd7", b"(\xb5", b"PK")
    return file.stat().st_size * (COMPRESSION if packed else 1) / 1e6
