"""Run one job: call its stage's function, or take its result from the store."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from stillhouse.cluster.requeue import requeued_before_time_limit
from stillhouse.errors import UserError
from stillhouse.graph.jobs import Job, Placeholder
from stillhouse.runtime.hardware import Compute
from stillhouse.runtime.progress import log
from stillhouse.store.claims import claiming
from stillhouse.store.entries import Store, files_in, last_written
from stillhouse.store.keys import job_key
from stillhouse.store.published import Record, published_key, record_file, set_aside, write_record


def run_job(
    job: Job,
    store: Store,
    compute: Compute = Compute(),
    forced_by: str | None = None,
    before_linking: Callable[[], None] = lambda: None,
) -> bool:
    """Put a job's output in place, and say whether it had to be computed.

    `forced_by` names a run that wants it computed again, whatever the store has.
    """
    if job.published:
        _publish(job, store, compute)
        return True
    writes = _writes(job.paths())
    key = job_key(job, store.checksum)

    def make(out: Path, work: Path) -> None:
        board = job.folder / "tensorboard" / f"{job.name}.{key[:8]}"
        resumable = any(value is Placeholder.WORK for value in job.arguments.values())
        with requeued_before_time_limit(work if resumable else None):
            job.stage.function(out, **_filled(job, compute, work, board))
        for file, written in writes.items():
            if last_written(file) != written:
                raise UserError(f"{file} changed while it was being read; run again")

    entry = store.entry(job.stage.name, key)
    with claiming(store, job.folder) as claims:
        claims.want(job.path, entry)
    if not (computed := store.make(entry, make, forced_by)):
        log.info("reused from the store")
    before_linking()
    with claiming(store, job.folder) as claims:
        claims.use(job.path, entry)
    store.link(entry, job.path)
    return computed


def _publish(job: Job, store: Store, compute: Compute) -> None:
    """Write a result, remove the files of the last one that it no longer has, and record it."""
    key, last = published_key(job, store), Record.read(record_file(job))
    if not last.key and job.path.is_dir() and files_in(job.path):  # such as a release's model
        kept = set_aside(job.path, job.folder, copy=True)
        log.warning(f"{job.path} was not written by this version; it is kept as {kept}")
    write_record(job, "unfinished", [], store)
    for output in job.published:
        output.parent.mkdir(parents=True, exist_ok=True)
    written = job.stage.function(list(job.published), **_filled(job, compute)) or job.published
    for name in last.files:
        if job.folder / name not in written:
            (job.folder / name).unlink(missing_ok=True)
    write_record(job, key, written, store)


def _filled(
    job: Job, compute: Compute, work: Path | None = None, board: Path | None = None
) -> dict[str, Any]:
    given = {Placeholder.COMPUTE: compute, Placeholder.WORK: work, Placeholder.BOARD: board}
    return {k: given[v] if isinstance(v, Placeholder) else v for k, v in job.arguments.items()}


def _writes(inputs: list[Path]) -> dict[Path, tuple[int, ...]]:
    """Note when each input file was last written."""
    files = ([path / n for n in files_in(path)] if path.is_dir() else [path] for path in inputs)
    return {file: last_written(file) for each in files for file in each}
