"""A job's log, and the notes beside it that say whether the job is running or why it failed."""

import logging
import os
import platform
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from stillhouse.errors import UserError
from stillhouse.runtime.progress import log, report_to_stderr

_RUNNING, _FAILED = ".running", ".failed"
_KILLED = "it was killed (out of memory, out of time, or cancelled)"


@contextmanager
def logged(title: str, log_file: Path) -> Iterator[None]:
    """Send all output to the log, and progress to the terminal too. Exit if the block fails."""
    running, failed = (Path(f"{log_file}{suffix}") for suffix in (_RUNNING, _FAILED))
    with _output_to(log_file, title):
        try:
            failed.unlink(missing_ok=True)
            running.write_text(title)
            yield
        except Exception as error:
            plain = isinstance(error, UserError | OSError)
            cause = str(error) if plain else f"{type(error).__name__}: {error}"
            log.error(f"failed: {cause}")
            if not isinstance(error, UserError):
                traceback.print_exc()
            failed.write_text(f"{title}\n{cause}")
            running.unlink(missing_ok=True)
            sys.exit(1)
    running.unlink(missing_ok=True)


def failures(logs: Path) -> dict[Path, tuple[str, str]]:
    """Give each failed job's title and cause, by its log. Call it when no job is running."""
    found = {}
    for note in _notes(logs):
        title, _, cause = note.read_text().partition("\n")
        found[note.with_suffix("")] = title, cause or _KILLED
    return found


def forget_failures(logs: Path) -> None:
    for note in _notes(logs):
        note.unlink(missing_ok=True)


def _notes(logs: Path) -> list[Path]:
    return sorted(note for suffix in (_RUNNING, _FAILED) for note in logs.glob(f"*/*{suffix}"))


def _lasting(log_file: Path) -> Path:
    """Make the log a link to a file that outlives it, as Snakemake deletes it before each try."""
    kept = Path("attempts", f"{log_file.stem}.txt")
    (log_file.parent / kept.parent).mkdir(exist_ok=True)
    log_file.unlink(missing_ok=True)
    log_file.symlink_to(kept)
    return log_file


@contextmanager
def _output_to(log_file: Path, title: str) -> Iterator[None]:
    with os.fdopen(os.dup(2), "w") as terminal, _lasting(log_file).open("a") as file:
        if file.tell():
            print(f"\n--- again at {time.ctime()} on {platform.node()}", file=file, flush=True)
        for descriptor in (1, 2):  # libraries in C write there too
            os.dup2(file.fileno(), descriptor)
        report_to_stderr()
        echo = logging.StreamHandler(terminal)
        echo.setFormatter(logging.Formatter(f"  {title}: %(message)s"))
        log.addHandler(echo)
        yield
        log.removeHandler(echo)
