"""The store: each job's output, filed under the content of its inputs and its settings."""

import json
import os
import shutil
import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from stillhouse.corpus.funnel import COUNTS_FILE
from stillhouse.runtime.digests import file_sha256, json_sha256
from stillhouse.runtime.locks import locked
from stillhouse.runtime.progress import log
from stillhouse.text.lines import atomic

_MANIFEST_FILE = ".manifest.json"  # each file's checksum, and the run that forced the entry
_FIRST_FORMAT_FILE = ".sha256"  # one checksum for the whole entry
_REMEMBERED_BYTES = 100_000  # a smaller file is read sooner than its note


def files_in(folder: Path) -> list[str]:
    """List a folder's files by their relative names, without the hidden ones."""
    names = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return sorted(str(n) for n in names if not any(part.startswith(".") for part in n.parts))


def last_written(file: Path) -> tuple[int, ...]:
    """Give figures that change whenever a file is written, even if its date is then set back."""
    stat = file.stat()
    return stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


class Store:
    """The entries under `root`. A store that is `read_only` takes no notes of what it checks."""

    def __init__(self, root: Path, read_only: bool = False) -> None:
        self.root, self._read_only = root, read_only

    def entry(self, stage: str, key: str) -> Path:
        return self.root / stage / key[:32]

    def check_locking(self) -> None:
        """Fail now, and not in each job, if the store's file system cannot lock."""
        trial = self.root / f"{uuid.uuid4().hex}.lock"
        with suppress(OSError):  # a read-only store still serves what it has
            self.root.mkdir(parents=True, exist_ok=True)
            with locked(trial):
                trial.unlink()

    def checksum(self, path: Path) -> str:
        """Compute the checksum of a file or folder that a job's key includes."""
        return _folder_sha256(self.checksums(path)) if path.is_dir() else self._sha256(path)

    def checksums(self, folder: Path) -> dict[str, str]:
        """Compute the checksum of each of a folder's files.

        In a store entry, a file that someone has put beside the job's own is left out.
        """
        manifest = folder.resolve() / _MANIFEST_FILE
        if manifest.parent.parent.parent == self.root.resolve() and manifest.exists():
            names = list(json.loads(manifest.read_text())["files"])
        else:
            names = files_in(folder)
        return {name: self._sha256(folder / name) for name in names}

    def has(self, entry: Path, forced_by: str | None = None) -> bool:
        """Say whether an entry is there and whole. With `forced_by`, that run must have made it."""
        try:
            if (entry / _MANIFEST_FILE).exists():
                manifest = json.loads((entry / _MANIFEST_FILE).read_text())
                made_by, files = manifest["forced_by"], manifest["files"]
                return forced_by in (None, made_by) and self.checksums(entry) == files
            stored, files = (entry / _FIRST_FORMAT_FILE).read_text(), self.checksums(entry)
        except (FileNotFoundError, ValueError):
            return False
        if whole := stored == _folder_sha256(files):
            self._note(entry / _MANIFEST_FILE, {"files": files, "forced_by": None})
        return whole and not forced_by

    def holds_only_job_files(self, entry: Path) -> bool:
        """Say whether a job wrote this folder, and nobody has put another file in it."""
        try:
            written = json.loads((entry / _MANIFEST_FILE).read_text())["files"]
        except (FileNotFoundError, ValueError):
            return self.has(entry)  # the first format lists no files
        return set(files_in(entry)) <= set(written)

    def make(
        self, entry: Path, compute: Callable[[Path, Path], None], forced_by: str | None = None
    ) -> bool:
        """Fill `entry` by `compute(out, work)` unless the store has it, and say whether that ran.

        `out` becomes the entry in one rename. `work` outlives failed attempts. An entry that is
        damaged or forced is kept as `KEY.old`.
        """
        if self.has(entry, forced_by):
            return False
        entry.parent.mkdir(parents=True, exist_ok=True)
        with locked(entry.with_suffix(".lock")):
            if self.has(entry, forced_by):
                return False
            if entry.exists() and not forced_by:
                log.warning(f"{entry} has been changed or damaged; computing it again")
            work = entry.with_suffix(".work")
            for abandoned in work.glob("out.*"):
                shutil.rmtree(abandoned)
            out = work / f"out.{uuid.uuid4().hex[:8]}"
            out.mkdir(parents=True)
            try:
                compute(out, work)
                manifest = {"files": self.checksums(out), "forced_by": forced_by}
                write_json(out / _MANIFEST_FILE, manifest)
                _flush(out)
                if entry.exists():
                    shutil.rmtree(entry.with_suffix(".old"), ignore_errors=True)
                    entry.rename(entry.with_suffix(".old"))
                out.rename(entry)
            finally:
                shutil.rmtree(out, ignore_errors=True)
            shutil.rmtree(work, ignore_errors=True)
        return True

    def link(self, entry: Path, name: Path) -> None:
        """Make `name` point to `entry`, so that it still does when both are moved together."""
        name.parent.mkdir(parents=True, exist_ok=True)
        target = entry.resolve()
        inside = target.is_relative_to(Path.cwd().resolve()) and not self.root.is_absolute()
        remove_link(name)
        name.symlink_to(os.path.relpath(target, name.parent.resolve()) if inside else target)

    def checksum_note(self, file: Path) -> Path:
        """Give the place where a large file's checksum is remembered until the file is written."""
        return self.root / "checksums" / json_sha256([file.name, last_written(file)])[:32]

    def _sha256(self, file: Path) -> str:
        """Compute a file's checksum. A large one is read again only after it has been written."""
        if file.stat().st_size < _REMEMBERED_BYTES:
            return file_sha256(file)
        note = self.checksum_note(file)
        with suppress(FileNotFoundError, ValueError):
            return str(json.loads(note.read_text()))
        checksum = file_sha256(file)
        self._note(note, checksum)
        return checksum

    def _note(self, file: Path, value: object) -> None:
        """Write down what would take time to compute again, if the store can be written."""
        if not self._read_only:
            with suppress(OSError):
                write_json(file, value)


def remove_link(name: Path) -> None:
    """Remove a job's output link, or the folder that a copy of the project made of it."""
    if name.is_dir() and not name.is_symlink():
        shutil.rmtree(name)
    name.unlink(missing_ok=True)


def _folder_sha256(files: Mapping[str, str]) -> str:
    # No later result depends on how many lines were dropped on the way.
    return json_sha256({name: sha for name, sha in files.items() if Path(name).name != COUNTS_FILE})


def write_json(file: Path, value: object) -> None:
    """Write a value as JSON in one rename, and make the file's folder if need be."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with atomic(file, concurrent=True) as partial:
        partial.write_text(json.dumps(value, default=str))


def _flush(folder: Path) -> None:
    """Write a folder to disk, so that a power cut leaves no finished name on unwritten data."""
    for path in folder.rglob("*"):
        if path.is_file():
            with path.open("rb") as file:
                os.fsync(file.fileno())
