"""The store's register of the experiments that use it, and of the entries that each one needs.

An experiment's links do not tell `prune` enough. They are out of reach when its project has moved
or its disk is not mounted, and a run removes those that it may yet put back.
"""

import errno
import json
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from stillhouse.errors import UserError
from stillhouse.graph.jobs import Graph
from stillhouse.runtime.digests import json_sha256
from stillhouse.runtime.locks import locked
from stillhouse.store.entries import Store, write_json
from stillhouse.store.survey import Survey

_REGISTER = "experiments"
_READ_ONLY = (errno.EACCES, errno.EROFS)


def short_name(path: Path) -> str:
    """Name an entry as `STAGE/KEY` or an output as `RULE/JOB`, which holds after any move."""
    return f"{path.parent.name}/{path.name}"


def job_links(folder: Path) -> list[Path]:
    """List the links from an experiment's folder into the store."""
    return [link for link in folder.glob("work/[!.]*/*") if link.is_symlink()]


def belongs_to_project(store: Store, results: Path) -> bool:
    """Say whether a copy or a move of the project takes the store with it."""
    inside = any(store.root.resolve().is_relative_to(each.resolve()) for each in (Path(), results))
    return inside and not store.root.is_absolute()


def config_sha256(graph: Graph) -> str:
    return json_sha256(graph.experiment.model_dump(mode="json"))


def named_entries(graph: Graph) -> set[str]:
    """Name the entries that hold a file which the config names, perhaps through a link."""
    root, files = graph.experiment.store.resolve(), map(Path.resolve, graph.user_files)
    places = (place for file in files for place in (file, *file.parents))
    return {short_name(place) for place in places if place.parent.parent == root}


@dataclass
class Claims:
    """The entries that one experiment needs."""

    folder: str  # the experiment's: from the store if the two move together, and else absolute
    config: str | None = None  # the checksum of the config that ran there last
    used: dict[str, str] = field(default_factory=dict)  # the entry that each job linked last
    wanted: dict[str, str] = field(default_factory=dict)  # the one that it will link or write
    pairs: dict[str, list[str]] = field(default_factory=dict)  # those behind each pair's results
    inputs: list[str] = field(default_factory=list)  # those that the config names as its files

    @classmethod
    def of(cls, store: Store, folder: Path) -> Self:
        """Read the claims of the experiment in this folder. A new one has none."""
        place = str(folder.resolve())
        if belongs_to_project(store, folder.parent):
            place = os.path.relpath(place, store.root.resolve())
        file = cls(place).file(store)
        return cls._read(file) if file.exists() else cls(place)

    @classmethod
    def registered(cls, store: Store) -> list[Self]:
        """Read the claims of every experiment that has used the store."""
        return [cls._read(file) for file in sorted(store.root.glob(f"{_REGISTER}/[!.]*.json"))]

    @classmethod
    def _read(cls, file: Path) -> Self:
        try:
            return cls(**json.loads(file.read_text()))
        except (ValueError, TypeError):
            raise UserError(
                f"{file} is damaged; delete it, and run its experiment again before any prune"
            ) from None

    def file(self, store: Store) -> Path:
        return store.root / _REGISTER / f"{json_sha256(self.folder)[:32]}.json"

    def save(self, store: Store) -> None:
        write_json(self.file(store), vars(self))

    def entries(self) -> set[str]:
        """Name all the entries that are claimed."""
        return {*self.used.values(), *self.wanted.values(), *self.inputs}.union(
            *self.pairs.values()
        )

    def want(self, output: Path, entry: Path) -> None:
        """Claim the entry that a job will link or write, beside the one that it linked last."""
        self.wanted[short_name(output)] = short_name(entry)

    def use(self, output: Path, entry: Path) -> None:
        """Claim the entry that a job has linked, in place of any other."""
        self.wanted.pop(short_name(output), None)
        self.used[short_name(output)] = short_name(entry)

    def add_links(self, folder: Path) -> None:
        """Claim what the folder links to, as it may be a copy or come from an earlier version."""
        self.used |= {short_name(link): short_name(link.readlink()) for link in job_links(folder)}

    def follow(self, graph: Graph, found: Survey) -> bool:
        """Claim what a config needs. If all of that is in place, give up the rest and say so."""
        self.config, inputs = config_sha256(graph), named_entries(graph)
        entries = {path: short_name(place) for path, place in found.places.items()}
        if not all(job.published or job.path in found.current for job in graph.needed):
            self.inputs = sorted(inputs.union(self.inputs))
            self.wanted |= {short_name(path): entry for path, entry in entries.items()}
            return False
        self.inputs, self.wanted = sorted(inputs), {}
        self.used = {short_name(path): entries[path] for path in entries if path in found.current}
        # The results of a pair that has left the config stay, until the user deletes its folder.
        self.pairs = {
            pair: kept for pair, kept in self.pairs.items() if (graph.folder / pair).exists()
        }
        for pair in graph.experiment.pairs:
            results = (path for path in graph.targets if path.is_relative_to(graph.folder / pair))
            self.pairs[pair] = [entries[j.path] for j in graph.upstream(results) if not j.published]
        return True


def register_locked(store: Store) -> AbstractContextManager[None]:
    """Keep every claim as it is. `prune` takes entries away only under this lock."""
    (store.root / _REGISTER).mkdir(parents=True, exist_ok=True)
    return locked(store.root / _REGISTER / ".lock", waiting=None)


@contextmanager
def claiming(store: Store, folder: Path) -> Iterator[Claims]:
    """Give an experiment's claims to change, and save them unless the store is read-only."""
    with ExitStack() as held:
        try:
            held.enter_context(register_locked(store))
            writable = True
        except OSError as error:
            if error.errno not in _READ_ONLY:
                raise
            writable = False
        yield (claims := Claims.of(store, folder))
        if writable:
            claims.save(store)
