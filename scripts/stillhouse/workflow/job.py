"""The one way from a rule into the package: run a step, or take its result from the store."""

import inspect
import logging
import os
import pkgutil
import platform
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypedDict

from pydantic import validate_call

from stillhouse.cluster.requeue import requeued_before_time_limit
from stillhouse.errors import UserError
from stillhouse.runtime.hardware import Compute
from stillhouse.runtime.progress import log, report_to_stderr
from stillhouse.store.entries import Store
from stillhouse.workflow.stages import STAGES
from stillhouse.workflow.steps import Step, UserFile, each_input, step_key

FAILURE_SUFFIX = ".failed"
_KILLED = "it was killed (out of memory, out of time, or cancelled)"


class Job(TypedDict):
    """A step as plain data."""

    stage: str
    version: int
    title: str
    settings: dict[str, Any]
    inputs: dict[str, Any]  # paths
    user_files: dict[str, str]  # each one's checksum when the run was planned
    named: bool
    store: str
    board: str  # for TensorBoard


def job_for(step: Step, store: Store) -> Job:
    files = [source for source in step.sources() if isinstance(source, UserFile)]
    return Job(
        stage=step.stage,
        version=STAGES[step.stage].version,
        title=f"{step.rule} {step.label}".strip(),
        settings=step.settings,
        inputs=each_input(step.inputs, lambda source: str(source.path)),
        user_files={str(file.path): file.sha256 for file in files},
        named=bool(step.named),
        store=str(store.root),
        board=str(step.folder / "tensorboard" / step.id),
    )


def run_job(job: Job, outputs: list[Path], compute: Compute) -> None:
    paths = each_input(job["inputs"], Path)

    def call(out: Path | list[Path], work: Path | None = None) -> None:
        function = pkgutil.resolve_name(f"stillhouse.{STAGES[job['stage']].function}")
        extras = {"compute": compute, "work": work, "board": Path(job["board"])}
        taken = {k: v for k, v in extras.items() if k in inspect.signature(function).parameters}
        with requeued_before_time_limit(work if "work" in taken else None):
            validate_call(function)(out, **paths, **job["settings"], **taken)

    if job["named"]:
        call(outputs)
        return
    store = Store(Path(job["store"]))
    for name, planned in job["user_files"].items():
        if store.checksum(Path(name)) != planned:
            raise UserError(f"{name} changed after the run began; start the run again")
    key = step_key(job["stage"], job["settings"], each_input(paths, store.checksum))
    entry = store.entry(job["stage"], key)
    if not store.make(entry, call):
        log.info("reused from the store")
    store.link(entry, outputs[0])


def run_logged(job: Job, outputs: list[Path], compute: Compute, log_file: Path) -> None:
    """Run a job with all its output in the log, and its progress on the terminal too."""
    failure = log_file.with_name(log_file.name + FAILURE_SUFFIX)
    with _output_to(log_file, job["title"]):
        try:
            failure.write_text(_report(job, _KILLED, log_file))
            run_job(job, outputs, compute)
        except Exception as error:
            plain = isinstance(error, UserError | OSError)
            cause = str(error) if plain else f"{type(error).__name__}: {error}"
            log.error(f"failed: {cause}")
            if not isinstance(error, UserError):
                traceback.print_exc()
            failure.write_text(_report(job, cause, log_file))
            sys.exit(1)
    failure.unlink(missing_ok=True)


def _report(job: Job, cause: str, log_file: Path) -> str:
    return f"{job['title']} failed: {cause}\n  log: {log_file}"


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
