"""Counts of the lines that a step kept and dropped, by reason."""

import json
from collections import Counter, defaultdict
from pathlib import Path

from stillhouse.progress import log

COUNTS_FILE = "counts.json"
KEPT = "kept"


class Funnel:
    """Counts for each corpus that a step reads. A step with one corpus need not name it."""

    def __init__(self) -> None:
        self._counts: dict[int, Counter[str]] = defaultdict(Counter)

    def count(self, reason: str | None, lines: int = 1, corpus: int = 0) -> None:
        """Count lines dropped for `reason`, or kept if there is none."""
        if lines:
            self._counts[corpus][reason or KEPT] += lines

    def save(self, out: Path) -> None:
        (out / COUNTS_FILE).write_text(json.dumps(self._counts, sort_keys=True))
        total = sum(self._counts.values(), Counter[str]())
        log.info(", ".join(f"{n:,} {reason}" for reason, n in total.most_common()) or "no lines")


def read_counts(folder: Path) -> dict[int, dict[str, int]]:
    counts = json.loads((folder / COUNTS_FILE).read_text())
    return {int(corpus): reasons for corpus, reasons in counts.items()}
