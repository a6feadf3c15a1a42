"""The notes beside a job's log that say whether it is running, or why it failed.

A job keeps its note locked. The system frees the lock of one that is killed, on any node.
"""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from stillhouse.cluster.slurm import own_job
from stillhouse.runtime.locks import is_locked
from stillhouse.runtime.progress import ATTEMPT_BEGINS, Report, read_report
from stillhouse.text.lines import atomic

_RUNNING, _FAILED, _RETRIED = ".running", ".failed", ".retried"
_KILLED = "it was killed (out of memory, out of time, or cancelled)"
_TAIL_BYTES = 16_384


class Note(NamedTuple):
    """What one attempt at a job has left."""

    log: Path
    written: float  # when the attempt began, or when it failed
    failure: str | None  # None while it runs
    slurm_job: str | None = None

    def is_retried(self) -> bool:
        """Say whether Snakemake has asked for another attempt, which has not begun."""
        return Path(f"{self.log}{_RETRIED}").exists()

    def report(self) -> Report | None:
        """Read the last progress line of this attempt from the end of its log."""
        with suppress(FileNotFoundError), self.log.open("rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - _TAIL_BYTES))
            attempt = file.read().decode(errors="replace").rpartition(ATTEMPT_BEGINS)[2]
            return next(filter(None, map(read_report, reversed(attempt.splitlines()))), None)
        return None


@contextmanager
def noted_as_running(title: str, log: Path) -> Iterator[None]:
    """Leave a locked note for the time of the block."""
    running = Path(f"{log}{_RUNNING}")
    with atomic(running, concurrent=True) as partial:
        file = partial.open("w")
        with suppress(OSError):  # the store says so if this node cannot lock
            fcntl.flock(file, fcntl.LOCK_EX)
        print(title, own_job() or "", sep="\n", end="", file=file, flush=True)
    for earlier in (_FAILED, _RETRIED):
        Path(f"{log}{earlier}").unlink(missing_ok=True)
    with file:
        yield
        running.unlink(missing_ok=True)


def note_failure(title: str, log: Path, cause: str) -> None:
    """Note why a job has failed."""
    with atomic(Path(f"{log}{_FAILED}"), concurrent=True) as partial:
        partial.write_text(f"{title}\n{cause}")


def note_retry(title: str, logs: Path) -> None:
    """Note that a job which has failed will be tried again."""
    if note := failures(logs).get(title):
        Path(f"{note.log}{_RETRIED}").touch()


def read_notes(logs: Path) -> dict[str, Note]:
    """Read the note of each job that is running or has failed, by the job's title."""
    notes = {}
    for file in _files(logs, _RUNNING, _FAILED):
        with suppress(FileNotFoundError):  # the job has just ended
            alive = is_locked(file)
            title, _, rest = file.read_text().partition("\n")
            log, written = file.with_suffix(""), file.stat().st_mtime
            if file.suffix == _FAILED:
                notes[title] = Note(log, written, rest)
            else:
                notes[title] = Note(log, written, None if alive else _KILLED, rest or None)
    return notes


def failures(logs: Path) -> dict[str, Note]:
    """Read the notes of the jobs that have failed or were killed."""
    return {title: note for title, note in read_notes(logs).items() if note.failure is not None}


def forget_failures(logs: Path) -> None:
    """Delete all notes but those of jobs that have outlived their run."""
    for file in _files(logs, _RUNNING, _FAILED, _RETRIED):
        if not is_locked(file):
            file.unlink(missing_ok=True)


def _files(logs: Path, *suffixes: str) -> list[Path]:
    return [file for end in suffixes for file in sorted(logs.glob(f"*/[!.]*{end}"))]
