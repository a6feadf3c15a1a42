"""Let a Slurm job that is making progress queue itself again before its time limit."""

import os
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from stillhouse.progress import log

_MARGIN_SECONDS = 120


def seconds_in(duration: str) -> int | None:
    """Read Slurm's `[days-][hours:]minutes:seconds`. `UNLIMITED` and the like give None."""
    fields = duration.strip().replace("-", ":").split(":")
    if not all(field.isdigit() for field in fields):
        return None
    return sum(int(n) * unit for n, unit in zip(fields[::-1], (1, 60, 3600, 86400), strict=False))


@contextmanager
def requeued_before_time_limit(work: Path | None) -> Iterator[None]:
    """A new checkpoint in `work` is progress. A requeue uses up none of Snakemake's retries."""
    job = os.environ.get("SLURM_JOB_ID")
    left = _seconds_left(job) if job and work else None
    if not (job and work and left):
        yield
        return
    before = set(work.glob("*.pt"))

    def requeue() -> None:
        if set(work.glob("[!.]*.pt")) - before:
            log.info("near the time limit; queueing again to resume")
            subprocess.run(["scontrol", "requeue", job], check=False)

    timer = threading.Timer(left - min(_MARGIN_SECONDS, left / 4), requeue)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def _seconds_left(job: str) -> int | None:
    command = ["squeue", "--noheader", "--jobs", job, "--format", "%L"]
    return seconds_in(subprocess.run(command, capture_output=True, text=True, check=False).stdout)
