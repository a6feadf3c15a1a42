"""Counts of the lines that a step kept and dropped, by reason, with samples of the dropped."""

import json
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from stillhouse.runtime.progress import log
from stillhouse.text.lines import Row

COUNTS_FILE = "counts.json"
KEPT = "kept"
SAMPLES = 3
_SAMPLE_LENGTH = 150
_MAIN_REASONS = 3


class Outcome(NamedTuple):
    corpus: int
    reason: str
    lines: int
    samples: list[str]


def shown(row: Row) -> str:
    """The row on one short line, for a message or a table."""
    return " ⇔ ".join(" ".join(cell[:_SAMPLE_LENGTH].split()) for cell in row)


class Funnel:
    """Counts for each corpus that a step reads. A step with one corpus need not name it."""

    def __init__(self) -> None:
        self._counts: Counter[tuple[int, str]] = Counter()
        self._samples: dict[tuple[int, str], list[str]] = defaultdict(list)

    def count(self, reason: str | None, lines: int = 1, corpus: int = 0) -> None:
        """Count lines dropped for `reason`, or kept if there is none."""
        if lines:
            self._counts[corpus, reason or KEPT] += lines

    def drop(self, reason: str, row: Row, corpus: int = 0) -> None:
        self._counts[corpus, reason] += 1
        if self._counts[corpus, reason] <= SAMPLES:
            self._samples[corpus, reason].append(shown(row))

    def total(self) -> Counter[str]:
        return sum((Counter({key[1]: n}) for key, n in self._counts.items()), Counter())

    def summary(self, samples: bool = False) -> str:
        """With `samples`, each reason has the first line that it dropped."""
        first = {
            key[1]: f" ({lines[0]})" for key, lines in self._samples.items() if samples and lines
        }
        counts = self.total().most_common()
        return ", ".join(f"{n:,} {why}{first.get(why, '')}" for why, n in counts) or "nothing"

    def losses(self) -> str:
        """How many lines were dropped, then the main reasons on lines of their own with samples."""
        total = self._counts.total()
        dropped = Counter({key: n for key, n in self._counts.items() if key[1] != KEPT})
        lines = [f"{dropped.total():,} of {total:,} lines ({dropped.total() / total:.0%})"]
        for key, n in dropped.most_common(_MAIN_REASONS):
            lines += [f"  {n:,} {key[1]}, such as", *(f"    {row}" for row in self._samples[key])]
        return "\n".join(lines)

    def save(self, out: Path) -> None:
        outcomes = [Outcome(*key, n, self._samples[key]) for key, n in self._counts.most_common()]
        (out / COUNTS_FILE).write_text(json.dumps(outcomes))
        log.info(self.summary())


def read_outcomes(folder: Path) -> list[Outcome]:
    return [Outcome(*fields) for fields in json.loads((folder / COUNTS_FILE).read_text())]
