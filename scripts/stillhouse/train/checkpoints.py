"""Checkpoints that survive a kill at any moment."""

import zipfile
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self

import torch

from stillhouse.runtime.progress import log
from stillhouse.text.lines import atomic

_KEPT = 2


def _saved(work: Path) -> list[Path]:
    return sorted(work.glob("update*.pt"), reverse=True)


def write(path: Path, state: dict[str, Any]) -> None:
    """Save a state with torch, so that the file appears whole or not at all."""
    with atomic(path) as partial, partial.open("wb") as file:
        try:
            torch.save(state, file)
        except RuntimeError as error:  # torch buries a full disk under an error of its own
            raise (error.__context__ or error) from None


def save_checkpoint(work: Path, update: int, state: dict[str, Any]) -> None:
    """Write a checkpoint and delete all but the last two.

    Each is whole in itself: it also holds the best weights so far.
    """
    write(work / f"update{update:09}.pt", state)
    for old in _saved(work)[_KEPT:]:
        old.unlink()


class CheckpointWriter:
    """Writes checkpoints while training goes on. Leaving its block waits for the last one."""

    def __init__(self, work: Path) -> None:
        self._work, self._thread = work, ThreadPoolExecutor(1)
        self._writing: Future[None] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._thread.shutdown()
        self.check()

    def check(self) -> None:
        """Raise the error of a write that has failed."""
        if self._writing and self._writing.done():
            self._writing.result()

    def save(self, update: int, changing: dict[str, Any], settled: dict[str, Any]) -> None:
        """Start writing a checkpoint, after copying what training changes to the host's memory.

        At most one copy waits there.
        """
        if self._writing:
            self._writing.result()
        state = _copied(changing) | settled
        self._writing = self._thread.submit(save_checkpoint, self._work, update, state)


def _copied(value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        return value.detach().to("cpu", copy=True)
    if isinstance(value, dict):
        return {key: _copied(each) for key, each in value.items()}
    return list(map(_copied, value)) if isinstance(value, list) else value


def newest_intact(work: Path) -> Path | None:
    """Find the newest checkpoint that is intact."""
    for path in _saved(work):
        try:
            with zipfile.ZipFile(path) as archive:
                intact = archive.testzip() is None  # torch.load does not check the CRCs
        except zipfile.BadZipFile:
            intact = False
        if intact:
            return path
        log.warning(f"passing over {path.name}, which is damaged")
    return None


def newest_checkpoint(work: Path) -> dict[str, Any] | None:
    """Load the newest checkpoint that is intact."""
    path = newest_intact(work)
    return dict(torch.load(path, map_location="cpu")) if path else None
