"""The store: each step's output, filed under the content of its inputs and its settings."""

import json
import os
import shutil
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from stillhouse.corpus.funnel import COUNTS_FILE
from stillhouse.runtime.digests import file_sha256, json_sha256
from stillhouse.runtime.locks import locked

_CHECKSUM_FILE = ".sha256"


def _content_sha256(folder: Path, checksum: Callable[[Path], str]) -> str:
    files = [path.relative_to(folder) for path in folder.rglob("*") if path.is_file()]
    shown = [name for name in files if not any(part.startswith(".") for part in name.parts)]
    # No later result depends on how many lines were dropped on the way.
    return json_sha256({str(n): checksum(folder / n) for n in shown if n.name != COUNTS_FILE})


class Store:
    def __init__(self, root: Path) -> None:
        self.root = root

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
        """The content checksum of a stored output, or of a user's file or folder."""
        if not path.is_dir():
            return self._remembered_sha256(path)
        if (path / _CHECKSUM_FILE).exists():
            return (path / _CHECKSUM_FILE).read_text()
        return _content_sha256(path, self._remembered_sha256)

    def _remembered_sha256(self, file: Path) -> str:
        """A large file is read again only when the file system says that it was written."""
        stat = file.stat()
        if stat.st_size < 1_000_000:
            return file_sha256(file)
        seen = json_sha256([str(file.resolve()), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns])
        note = self.root / "checksums" / seen[:32]
        if not note.exists():
            note.parent.mkdir(parents=True, exist_ok=True)
            partial = note.with_suffix(f".{uuid.uuid4().hex}")
            partial.write_text(json.dumps(file_sha256(file)))
            partial.replace(note)
        return str(json.loads(note.read_text()))

    def make(self, entry: Path, compute: Callable[[Path, Path], None]) -> bool:
        """Fill `entry` by `compute(out, work)` unless it exists, and say whether that ran.

        `out` becomes the entry in one rename. `work` outlives failed attempts.
        """
        if entry.exists():
            return False
        entry.parent.mkdir(parents=True, exist_ok=True)
        with locked(entry.with_suffix(".lock")):
            if entry.exists():
                return False
            work = entry.with_suffix(".work")
            for abandoned in work.glob("out.*"):
                shutil.rmtree(abandoned)
            out = work / f"out.{uuid.uuid4().hex[:8]}"
            out.mkdir(parents=True)
            try:
                compute(out, work)
                (out / _CHECKSUM_FILE).write_text(_content_sha256(out, file_sha256))
                _flush(out)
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
        name.unlink(missing_ok=True)
        name.symlink_to(os.path.relpath(target, name.parent.resolve()) if inside else target)


def _flush(folder: Path) -> None:
    """A node that loses power must not leave a finished name on unwritten data."""
    for path in folder.rglob("*"):
        if path.is_file():
            with path.open("rb") as file:
                os.fsync(file.fileno())
