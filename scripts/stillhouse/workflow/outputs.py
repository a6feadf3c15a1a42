"""Bring the outputs on disk in line with a survey, so that Snakemake reruns the right jobs.

Snakemake goes by file times, which a copy or a `touch` changes and a new setting does not.
"""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from stillhouse.graph.jobs import Graph, Job
from stillhouse.runtime.progress import log
from stillhouse.store.entries import Store, remove_link
from stillhouse.store.published import RECORDS, Record, record_file, set_aside

_SNAKEMAKE_BACKUPS = Path(".snakemake/backups")
_FOLDER_CLOCK = ".snakemake_timestamp"


def set_times(graph: Graph, current: set[Path], config: Path) -> None:
    """Make each current output as new as its inputs, and each other one older than `config`."""
    outdated = []
    for job in graph.jobs.values():
        clocks = [_clock(path) for path in job.outputs if path.exists()]
        if job.path not in current:
            outdated += clocks
            continue
        newest = max(map(_seen_as_input, job.paths()), default=0)
        for clock in clocks:
            if clock.lstat().st_mtime_ns < newest:
                os.utime(clock, ns=(newest, newest), follow_symlinks=False)
    if any(clock.lstat().st_mtime >= config.stat().st_mtime for clock in outdated):
        config.touch()
        earlier = config.stat().st_mtime - 1
        for clock in (each for each in outdated if each.lstat().st_mtime > earlier):
            os.utime(clock, (earlier, earlier), follow_symlinks=False)


def clear_outdated(graph: Graph, current: set[Path]) -> None:
    """Remove the links that are out of date, and move aside what would be lost or mislead."""
    store, folder = Store(graph.experiment.store), graph.folder
    holding_inputs = graph.holding_inputs
    for link in folder.glob("work/[!.]*/*"):
        ours = link.is_symlink() or link in graph.jobs
        if ours and link not in current and link not in holding_inputs:
            remove_link(link)
    published = {record_file(job): job for job in graph.jobs.values() if job.published}
    for file in (folder / RECORDS).rglob("*.json"):
        if job := published.get(file):
            if job.path not in current:
                _keep_edits(job, store)
        else:
            _retire(graph, file, holding_inputs)
    # A run that was killed leaves Snakemake's copy of a model folder, and the next one trips on it.
    shutil.rmtree(_SNAKEMAKE_BACKUPS / folder, ignore_errors=True)


def _keep_edits(job: Job, store: Store) -> None:
    for file in Record.read(record_file(job)).edited(job.folder, store):
        kept = set_aside(file, job.folder)
        log.warning(f"{file} was changed after it was written; that version is now {kept}")


def _retire(graph: Graph, record: Path, holding_inputs: set[Path]) -> None:
    """Move aside a result that the config no longer has. Those of other pairs stay."""
    name = record.relative_to(graph.folder / RECORDS).with_suffix("")
    result = graph.folder / name
    if name.parts[0] not in graph.experiment.pairs or result in holding_inputs:
        return
    if result.exists():
        kept = set_aside(result, graph.folder)
        log.warning(f"{result} is no longer in the config, and is now {kept}")
        with suppress(OSError):
            result.parent.rmdir()
    record.unlink()


def _clock(path: Path) -> Path:
    """Give the file whose time Snakemake takes for a path's."""
    inside = path / _FOLDER_CLOCK
    return inside if not path.is_symlink() and inside.exists() else path


def _seen_as_input(path: Path) -> int:
    """Give an input's time as Snakemake sees it: of a link and its target, the later."""
    return max(_clock(each).lstat().st_mtime_ns for each in (path, path.resolve()))
