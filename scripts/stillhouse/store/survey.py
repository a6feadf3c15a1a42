"""Find which jobs are up to date. Content decides, never file times or Snakemake's records."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from stillhouse.graph.jobs import Graph, Job
from stillhouse.store.entries import Store
from stillhouse.store.keys import job_key
from stillhouse.store.published import is_current


class Survey(NamedTuple):
    entries: dict[Path, Path | None]  # for each stored job's output, its entry if that exists
    current: set[Path]  # the outputs that are in place and right, as is all upstream of them


def survey(graph: Graph, jobs: Iterable[Job]) -> Survey:
    """Look up these jobs, each given after its inputs, in the store and at their own paths."""
    store, found = Store(graph.experiment.store), Survey({}, set())
    checksum = cache(lambda path: store.checksum(found.entries.get(path) or path))
    exists, is_whole = cache(Path.exists), cache(store.has)
    for job in jobs:
        made = [path for path in job.paths() if path in graph.jobs]
        readable = all(exists(path) for path in job.paths() if path not in graph.jobs)
        ready = readable and found.current.issuperset(made)
        if job.published:
            in_place = ready and is_current(job, store)
        else:
            known = readable and all(map(found.entries.get, made))
            entry = store.entry(job.stage.name, job_key(job, checksum)) if known else None
            found.entries[job.path] = entry = entry if entry and is_whole(entry) else None
            in_place = ready and entry is not None and job.path.resolve() == entry.resolve()
        if in_place:
            found.current.add(job.path)
    return found


def is_stored(job: Job, store: Store, forced_by: str | None = None) -> bool:
    """Say whether the store has a job's result, judged by the inputs that are in place."""
    if not all(path.exists() for path in job.paths()):
        return False
    return store.has(store.entry(job.stage.name, job_key(job, store.checksum)), forced_by)
