"""Progress lines for long work: plain lines that read the same on a terminal and in a log."""

import logging
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")
INTERVAL_SECONDS = 20.0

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


def track(items: Iterable[T], unit: str = "lines", total: int | None = None) -> Iterator[T]:
    """Yield the items, and log the progress through them."""
    progress = Progress(unit)
    for done, item in enumerate(items):
        if done % 256 == 0:
            progress.show(done, total)
        yield item
