"""Find what no experiment needs in the store, and delete it."""

import os
import re
import shutil
import uuid
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from stillhouse.errors import UserError
from stillhouse.graph import stages
from stillhouse.graph.jobs import Graph
from stillhouse.runtime.locks import is_locked, locked
from stillhouse.store.claims import (
    Claims,
    belongs_to_project,
    config_sha256,
    job_links,
    named_entries,
    register_locked,
    short_name,
)
from stillhouse.store.entries import Store
from stillhouse.store.survey import survey

_OURS = re.compile(r"[0-9a-f]{32}(\.old|\.work)?")
_TRASH = ".pruned"
_COSTLY = {stage.name for stage in (stages.train, stages.finetune, stages.decode, stages.crawl)}


@dataclass
class Unused:
    """The folders in a store that no known experiment needs, and why some must stay."""

    store: Store
    experiments: list[Path] = field(default_factory=list)  # the folders of those that use it
    missing: list[Path] = field(default_factory=list)  # those of them that are out of reach
    shared: bool = False  # whether a project that the store has never seen might use it
    folders: list[Path] = field(default_factory=list)  # those to delete
    unfinished: list[Path] = field(default_factory=list)  # checkpoints that no config resumes
    touched: list[Path] = field(default_factory=list)  # entries that someone has added a file to
    links: list[Path] = field(default_factory=list)  # under `work/`, of jobs that left the config


def is_costly(folder: Path) -> bool:
    """Say whether an entry may have taken days, or could not be made the same again."""
    return folder.parent.name in _COSTLY and folder.suffix != ".work"


class Pruner:
    """Prunes the store of a config. `forget` names projects or experiments that are gone."""

    def __init__(self, graph: Graph, forget: Sequence[Path] = (), unfinished: bool = False) -> None:
        self._graph, self._forget, self._unfinished = graph, forget, unfinished
        self._store = Store(graph.experiment.store, read_only=True)
        self._claims_at_survey = Claims.of(self._store, graph.folder)
        self._found = survey(graph, read_only=True)
        self._check_forgotten()

    def find(self) -> Unused:
        """List what is unused, and change nothing."""
        unused = Unused(self._store)
        needed = self._needed(unused)
        for folder in sorted(self._store.root.glob("[!.]*/*")):
            if not _OURS.fullmatch(folder.name) or short_name(folder) in needed:
                continue
            if is_locked(folder.with_suffix(".lock")) or folder.is_symlink() or not folder.is_dir():
                continue
            if folder.suffix == ".work":
                if not _can_resume(folder):
                    unused.folders.append(folder)
                elif short_name(folder.with_suffix("")) not in needed:
                    (unused.folders if self._unfinished else unused.unfinished).append(folder)
            else:
                ours = self._store.holds_only_job_files(folder)
                (unused.folders if ours else unused.touched).append(folder)
        return unused

    def delete(self, folders: Iterable[Path]) -> int:
        """Delete these folders, but for any that a run has claimed since. Count the bytes freed."""
        store, trash = self._store, self._store.root / _TRASH
        with register_locked(store):
            needed = self._needed(unused := Unused(store), save=True)
            for link in unused.links:
                link.unlink()
            for folder in folders:
                lock, work = folder.with_suffix(".lock"), folder.suffix == ".work"
                name = short_name(folder.with_suffix("") if work else folder)
                claimed = name in needed and (not work or _can_resume(folder))
                if folder.exists() and not claimed and not is_locked(lock):
                    trash.mkdir(exist_ok=True)
                    folder.rename(trash / uuid.uuid4().hex)  # so that no half of an entry is left
                    if short_name(lock.with_suffix("")) not in needed:
                        lock.unlink(missing_ok=True)
        return self._empty(trash)

    def _empty(self, trash: Path) -> int:
        """Delete what this prune or an interrupted one has set aside, and count the bytes."""
        with locked(trash.with_suffix(".lock"), "another prune is deleting; waiting for it"):
            folders = list(trash.glob("*"))
            freed = bytes_freed(folders)
            for folder in folders:
                for file in filter(Path.is_file, folder.rglob("*")):
                    self._store.checksum_note(file).unlink(missing_ok=True)
                shutil.rmtree(folder)
        return freed

    def _needed(self, unused: Unused, save: bool = False) -> set[str]:
        """Name the entries that some experiment needs, and note in `unused` who was asked.

        With `save`, the register is brought up to date.
        """
        store, results = self._store, self._graph.folder.parent
        here = {self._graph.folder, *(work.parent for work in results.glob("*/work"))}
        every = [*Claims.registered(store), *(Claims.of(store, folder) for folder in sorted(here))]
        needed = {*map(short_name, self._found.places.values()), *named_entries(self._graph)}
        for claims in {each.folder: each for each in every}.values():
            folder = (store.root / claims.folder).resolve()
            ours = folder.parent == results.resolve() and results.is_dir()
            if folder == self._graph.folder.resolve():
                if ours and not folder.exists():  # the user has deleted its results
                    claims = Claims(claims.folder)
                unused.links = self._follow_config(claims)
            elif _is_reachable(folder):
                claims.add_links(folder)
            elif (ours and not folder.exists()) or self._forgets(folder):
                if save:
                    claims.file(store).unlink(missing_ok=True)
                continue
            else:
                unused.missing.append(folder)
            if save:
                claims.save(store)
            unused.experiments.append(folder)
            unused.shared |= folder.parent != results.resolve()
            needed |= claims.entries()
        unused.shared |= not belongs_to_project(store, results)
        return needed

    def _follow_config(self, claims: Claims) -> list[Path]:
        """Give up what the config no longer needs, if the folder's results are this config's.

        List the links that are left over.
        """
        graph, found = self._graph, self._found
        running = claims != self._claims_at_survey or is_locked(graph.lock)
        if claims.config:
            ran_last = claims.config == config_sha256(graph)
        else:
            ran_last = all(path in found.current for path in graph.targets if path.exists())
        claims.add_links(graph.folder)
        if running or not ran_last or not claims.follow(graph, found):
            return []
        return sorted(set(job_links(graph.folder)) - found.current - graph.holding_inputs)

    def _forgets(self, folder: Path) -> bool:
        return any(folder.is_relative_to(gone.resolve()) for gone in self._forget)

    def _check_forgotten(self) -> None:
        """Refuse to forget a folder that holds no missing experiment."""
        folders = [(self._store.root / c.folder).resolve() for c in Claims.registered(self._store)]
        for gone in self._forget:
            inside = [folder for folder in folders if folder.is_relative_to(gone.resolve())]
            if all(map(_is_reachable, inside)):
                raise UserError(f"--forget {gone}: the store misses no experiment in that folder")


def _is_reachable(folder: Path) -> bool:
    return os.access(folder, os.R_OK | os.X_OK)


def _can_resume(work: Path) -> bool:
    """Say whether a job's `.work` folder holds progress that no finished entry has overtaken."""
    entry = work.with_suffix("")
    finished = entry.stat().st_mtime_ns if entry.exists() else 0
    kept = (path for path in work.iterdir() if not path.name.startswith("out."))
    return any(path.lstat().st_mtime_ns > finished for path in kept)


def bytes_freed(folders: Iterable[Path]) -> int:
    """Count the disk that deleting these folders frees. A hard link from elsewhere keeps a file."""
    seen: Counter[tuple[int, int]] = Counter()
    total = 0
    for path in (path for folder in folders for path in folder.rglob("*")):
        stat = path.lstat()
        seen[stat.st_dev, stat.st_ino] += 1
        if seen[stat.st_dev, stat.st_ino] == stat.st_nlink:
            total += stat.st_blocks * 512
    return total
