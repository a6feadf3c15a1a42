"""Find which jobs are up to date. Content decides, never file times or Snakemake's records."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from stillhouse.graph.jobs import Graph, Job
from stillhouse.store.entries import Store
from stillhouse.store.keys import job_key
from stillhouse.store.published import is_current


class _Snapshot(Store):
    """A store that reads each file once, for the time of one survey."""

    def __init__(self, root: Path, read_only: bool) -> None:
        super().__init__(root, read_only)
        self._of_folder, self._of_path = cache(super().checksums), cache(super().checksum)

    def checksums(self, folder: Path) -> dict[str, str]:
        return self._of_folder(folder.resolve())

    def checksum(self, path: Path) -> str:
        return self._of_path(path)


@dataclass
class Survey:
    """What the store and the experiment's folder hold for each job, by the job's output."""

    store: Store
    places: dict[Path, Path] = field(default_factory=dict)  # where its entry is or will be
    entries: dict[Path, Path | None] = field(default_factory=dict)  # its entry, if that exists
    current: set[Path] = field(default_factory=set)  # in place and right, as is all upstream

    def checksum(self, path: Path) -> str:
        """Give the checksum of a user's file, or of the entry that belongs at a job's output."""
        return self.store.checksum(self.entries.get(path) or path)

    def is_finished(self, graph: Graph) -> bool:
        """Say whether a whole run has nothing to do."""
        return self.current.issuperset(graph.targets)


def survey(graph: Graph, jobs: Iterable[Job] | None = None, read_only: bool = False) -> Survey:
    """Look up jobs, each given after its inputs, in the store and at their own paths.

    By default they are those of a whole run, and any others whose output exists.
    """
    if jobs is None:
        needed = set(graph.needed)
        jobs = [job for job in graph.jobs.values() if job in needed or job.path.exists()]
    found = Survey(store := _Snapshot(graph.experiment.store, read_only))
    exists, is_whole = cache(Path.exists), cache(store.has)
    for job in jobs:
        made = [path for path in job.paths() if path in graph.jobs]
        readable = all(exists(path) for path in job.paths() if path not in graph.jobs)
        ready = readable and found.current.issuperset(made)
        if job.published:
            in_place = ready and is_current(job, store)
        else:
            entry = None
            if readable and all(map(found.entries.get, made)):
                place = store.entry(job.stage.name, job_key(job, found.checksum))
                found.places[job.path], entry = place, place if is_whole(place) else None
            found.entries[job.path] = entry
            in_place = ready and entry is not None and job.path.resolve() == entry.resolve()
        if in_place:
            found.current.add(job.path)
    return found


def stored_entry(job: Job, store: Store, forced_by: str | None = None) -> Path | None:
    """Find a job's result in the store, judged by the inputs that are in place."""
    if not all(path.exists() for path in job.paths()):
        return None
    entry = store.entry(job.stage.name, job_key(job, store.checksum))
    return entry if store.has(entry, forced_by) else None
