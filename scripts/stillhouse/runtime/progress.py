"""Progress lines for long work: plain lines that read the same on a terminal and in a log."""

import logging
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

T = TypeVar("T")
INTERVAL_SECONDS = 20.0
ATTEMPT_BEGINS = "\n--- again at"  # in a job's log, each attempt but the first
WATCHED_VARIABLE = "STILLHOUSE_WATCHED"  # set for the jobs of a run that displays their progress
_WITH_TOTAL = re.compile(r"([\d,]+) of ([\d,]+) [\w ]+, (-?[\d.]+) min left")
_WITH_RATE = re.compile(r"[\d,]+ [\w ]+, [\d,]+ a second")

log = logging.getLogger("stillhouse")


def report_to_stderr(quiet: bool = False) -> None:
    """Show our own progress, and only the warnings of libraries."""
    logging.basicConfig(level=logging.WARNING, format="%(message)s", force=True)
    log.setLevel(logging.WARNING if quiet else logging.INFO)


@contextmanager
def labelled(label: str) -> Iterator[None]:
    """Begin each progress line with the name of the stage."""

    def prefix(record: logging.LogRecord) -> bool:
        record.msg = f"{label}: {record.msg}"
        return True

    log.addFilter(prefix)
    try:
        yield
    finally:
        log.removeFilter(prefix)


class Progress:
    """Logs how far a task is, at most once an interval."""

    def __init__(self, unit: str, done: int = 0) -> None:
        self._unit, self._first = unit, done
        self._started = self._shown = time.monotonic()

    def show(self, done: int, total: int | None = None, note: str = "") -> None:
        """Log the count, with the rate or the time left, if an interval has passed."""
        now = time.monotonic()
        if now - self._shown < INTERVAL_SECONDS or done == self._first:
            return
        self._shown = now
        rate = (done - self._first) / (now - self._started)
        if total:
            minutes = (total - done) / rate / 60
            log.info(f"{done:,} of {total:,} {self._unit}, {minutes:.1f} min left{note}")
        else:
            log.info(f"{done:,} {self._unit}, {rate:,.0f} a second{note}")


class Report(NamedTuple):
    """A line that `Progress` has logged, and the times that follow from it."""

    text: str
    seconds_left: float | None = None
    whole_seconds: float | None = None  # for all of the task, at the present rate


def read_report(line: str) -> Report | None:
    """Read a line of a log, if it tells how far a task is."""
    if found := _WITH_TOTAL.search(line):
        done, total, minutes = (float(each.replace(",", "") or 0) for each in found.groups())
        left = max(0, minutes * 60)
        return Report(line, left, left * total / (total - done) if done < total else None)
    return Report(line) if _WITH_RATE.search(line) else None


def track(items: Iterable[T], unit: str = "lines", total: int | None = None) -> Iterator[T]:
    """Yield the items, and log the progress through them."""
    progress = Progress(unit)
    for done, item in enumerate(items):
        if done % 256 == 0:
            progress.show(done, total)
        yield item
