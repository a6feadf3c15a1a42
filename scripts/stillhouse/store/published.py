"""The record of each published result: the key that it was made with, and the files written.

A table or a model folder is a real file, not a link into the store. Its record is how a later
run tells whether it is still current.
"""

import json
import shutil
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from typing import NamedTuple, Self

from stillhouse.graph.jobs import Job
from stillhouse.runtime.digests import json_sha256
from stillhouse.store.entries import Store, write_json
from stillhouse.store.keys import job_key

RECORDS = "work/.published"


class Record(NamedTuple):
    key: str
    files: dict[str, str]  # each one's checksum, by its path under the experiment's folder

    @classmethod
    def read(cls, file: Path) -> Self:
        """Read a record. One that is missing or damaged is empty."""
        try:
            return cls(**json.loads(file.read_text()))
        except (FileNotFoundError, ValueError):
            return cls("", {})

    def edited(self, folder: Path, store: Store) -> list[Path]:
        """List the files that exist and are no longer as they were written."""
        files = {folder / name: checksum for name, checksum in self.files.items()}
        return [
            file for file, sha in files.items() if file.is_file() and store.checksum(file) != sha
        ]


def record_file(job: Job) -> Path:
    return job.folder / RECORDS / f"{job.path.relative_to(job.folder)}.json"


def published_key(job: Job, store: Store) -> str:
    """Compute the key of a published result. Unlike a stored one's, it covers the line counts."""
    return job_key(
        job, lambda p: json_sha256(store.checksums(p)) if p.is_dir() else store.checksum(p)
    )


def is_current(job: Job, store: Store) -> bool:
    """Say whether a result is whole, and was made from the job's present inputs and settings."""
    record = Record.read(record_file(job))
    return (
        record.key == published_key(job, store)
        and all((job.folder / name).is_file() for name in record.files)
        and not record.edited(job.folder, store)
    )


def write_record(job: Job, key: str, files: Iterable[Path], store: Store) -> None:
    checksums = {str(file.relative_to(job.folder)): store.checksum(file) for file in files}
    write_json(record_file(job), Record(key, checksums)._asdict())


def set_aside(result: Path, folder: Path, copy: bool = False) -> Path:
    """Move a result, or copy a folder, to the same path under the experiment's `outdated/`."""
    free = wanted = folder / "outdated" / result.relative_to(folder)
    wanted.parent.mkdir(parents=True, exist_ok=True)
    for number in count(2):
        if not free.exists():
            break
        free = wanted.with_name(f"{wanted.name}.{number}")
    return Path(shutil.copytree(result, free)) if copy else result.rename(free)
