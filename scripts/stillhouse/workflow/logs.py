"""Send a job's output to its log, and its progress to the terminal too."""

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
from stillhouse.graph.jobs import Job
from stillhouse.runtime.progress import (
    ATTEMPT_BEGINS,
    WATCHED_VARIABLE,
    log,
    read_report,
    report_to_stderr,
)
from stillhouse.status.notes import note_failure, noted_as_running


@contextmanager
def logged(job: Job, log_file: Path) -> Iterator[None]:
    """Log the block as an attempt at this job. If it fails, note why and exit."""
    with _output_to(log_file, job), noted_as_running(str(job), log_file):
        try:
            yield
            return
        except Exception as error:
            plain = isinstance(error, UserError | OSError)
            cause = str(error) if plain else f"{type(error).__name__}: {error}"
            log.error(f"failed: {cause}")
            if not isinstance(error, UserError):
                traceback.print_exc()
            note_failure(str(job), log_file, cause)
    sys.exit(1)


def _lasting(log_file: Path) -> Path:
    """Make the log a link to a file that outlives it, as Snakemake deletes it before each try."""
    kept = Path("attempts", f"{log_file.stem}.txt")
    (log_file.parent / kept.parent).mkdir(exist_ok=True)
    log_file.unlink(missing_ok=True)
    log_file.symlink_to(kept)
    return log_file


@contextmanager
def _output_to(log_file: Path, job: Job) -> Iterator[None]:
    def is_news(record: logging.LogRecord) -> bool:
        """Pass what a status does not show: warnings, and how a model validates."""
        return record.levelno > logging.INFO or (job.trains and not read_report(str(record.msg)))

    with os.fdopen(os.dup(2), "w") as terminal, _lasting(log_file).open("a") as file:
        if file.tell():
            print(f"{ATTEMPT_BEGINS} {time.ctime()} on {platform.node()}", file=file, flush=True)
        for descriptor in (1, 2):  # libraries in C write there too
            os.dup2(file.fileno(), descriptor)
        report_to_stderr()
        echo = logging.StreamHandler(terminal)
        echo.setFormatter(logging.Formatter(f"  {job}: %(message)s"))
        if WATCHED_VARIABLE in os.environ:
            echo.addFilter(is_news)
        log.addHandler(echo)
        yield
        log.removeHandler(echo)
