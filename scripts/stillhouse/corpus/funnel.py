"""Count the lines that a step kept and dropped, by reason, and note the first of the dropped."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from stillhouse.runtime.progress import log
from stillhouse.text.lines import Row

COUNTS_FILE = "counts.json"
KEPT = "kept"
SAMPLES = 3
NOTED_ROWS, NOTED_LENGTH = 1000, 2000  # for each reason, and characters of each cell
_SAMPLE_LENGTH = 150
_MAIN_REASONS = 3

OnDrop = Callable[[str, Row], None]  # takes a reason and a row


class Outcome(NamedTuple):
    corpus: int
    reason: str
    lines: int
    samples: list[str]


def shown(row: Row) -> str:
    """Put a row on one short line, for a message or a table."""
    return " ⇔ ".join(" ".join(cell[:_SAMPLE_LENGTH].split()) for cell in row)


class Funnel:
    """Counts the lines of each corpus that a step reads. A step with one need not name it.

    The step's `corpora` share the room for noted rows. `on_drop` is told of every dropped row.
    """

    def __init__(self, on_drop: OnDrop | None = None, corpora: int = 1) -> None:
        self._counts: Counter[tuple[int, str]] = Counter()
        self._rows: dict[tuple[int, str], list[Row]] = defaultdict(list)
        self._on_drop, self._room = on_drop, max(SAMPLES, NOTED_ROWS // max(1, corpora))

    def count(self, reason: str | None, lines: int = 1, corpus: int = 0) -> None:
        """Count lines dropped for `reason`, or kept if there is none."""
        if lines:
            self._counts[corpus, reason or KEPT] += lines

    def drop(self, reason: str, row: Row, corpus: int = 0) -> None:
        self._counts[corpus, reason] += 1
        if self._counts[corpus, reason] <= self._room:
            self._rows[corpus, reason].append([cell[:NOTED_LENGTH] for cell in row])
        if self._on_drop:
            self._on_drop(reason, row)

    def total(self) -> Counter[str]:
        return sum((Counter({key[1]: n}) for key, n in self._counts.items()), Counter())

    def summary(self, samples: bool = False) -> str:
        """List the counts. With `samples`, each reason has the first line that it dropped."""
        first = {
            key[1]: f" ({shown(rows[0])})" for key, rows in self._rows.items() if samples and rows
        }
        counts = self.total().most_common()
        return ", ".join(f"{n:,} {why}{first.get(why, '')}" for why, n in counts) or "nothing"

    def losses(self) -> str:
        """Say how many lines were dropped, then give the main reasons with samples."""
        total = self._counts.total()
        dropped = Counter({key: n for key, n in self._counts.items() if key[1] != KEPT})
        lines = [f"{dropped.total():,} of {total:,} lines ({dropped.total() / total:.0%})"]
        for key, n in dropped.most_common(_MAIN_REASONS):
            lines += [f"  {n:,} {key[1]}, such as", *(f"    {row}" for row in self._samples(key))]
        return "\n".join(lines)

    def save(self, out: Path) -> None:
        outcomes = [
            [*Outcome(*key, n, self._samples(key)), *self._rows[key]]
            for key, n in self._counts.most_common()
        ]
        (out / COUNTS_FILE).write_text(json.dumps(outcomes))
        log.info(self.summary())

    def _samples(self, key: tuple[int, str]) -> list[str]:
        return list(map(shown, self._rows[key][:SAMPLES]))


def read_outcomes(folder: Path) -> list[Outcome]:
    return [Outcome(*fields[:4]) for fields in json.loads((folder / COUNTS_FILE).read_text())]


def read_dropped(folder: Path) -> Iterator[tuple[int, str, Row]]:
    """Yield each dropped row that a step noted, after its corpus's number and its reason."""
    for corpus, reason, _, _, *rows in sorted(json.loads((folder / COUNTS_FILE).read_text())):
        yield from ((corpus, reason, row) for row in rows)
