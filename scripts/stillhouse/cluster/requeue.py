"""Let a Slurm job that is making progress queue itself again before its time limit."""

import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from stillhouse.cluster.slurm import own_job
from stillhouse.runtime.progress import log

_MARGIN_SECONDS = 120
# Our trainer's checkpoints, and the file that Hugging Face's writes last.
_CHECKPOINTS = ("[!.]*.pt", "trainer/*/trainer_state.json")


def seconds_in(duration: str) -> int | None:
    """Read Slurm's `[days-][hours:]minutes:seconds`. `UNLIMITED` and the like give None."""
    fields = duration.strip().replace("-", ":").split(":")
    if not all(field.isdigit() for field in fields):
        return None
    return sum(int(n) * unit for n, unit in zip(fields[::-1], (1, 60, 3600, 86400), strict=False))


@contextmanager
def requeued_before_time_limit(work: Path | None) -> Iterator[None]:
    """A new checkpoint in `work` is progress. A requeue uses up none of Snakemake's retries."""
    job = own_job()
    left = _seconds_left(job) if job and work else None
    if not (job and work and left):
        yield
        return
    before, ended = checkpoints_in(work), threading.Event()

    def requeue() -> None:
        wait = left - min(_MARGIN_SECONDS, left / 4)
        while not ended.wait(wait):
            if checkpoints_in(work) - before:
                log.info("near the time limit; queueing again to resume")
                _ask_slurm("scontrol", "requeue", job)
                return
            wait = 1  # a first checkpoint may still come

    threading.Thread(target=requeue, daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def checkpoints_in(work: Path) -> set[Path]:
    """List the checkpoints in a job's `.work` folder."""
    return {file for pattern in _CHECKPOINTS for file in work.glob(pattern)}


def _seconds_left(job: str) -> int | None:
    return seconds_in(_ask_slurm("squeue", "--noheader", "--jobs", job, "--format", "%L"))


def _ask_slurm(*command: str) -> str:
    """Run a Slurm command. Where that fails the job goes on, and a retry resumes it."""
    try:
        return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError) as error:
        log.warning(f"this job cannot queue itself again at its time limit: {error}")
        return ""
