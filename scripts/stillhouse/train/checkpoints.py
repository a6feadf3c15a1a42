"""Checkpoints that survive a kill at any moment."""

import zipfile
from pathlib import Path
from typing import Any

import torch

from stillhouse.progress import log
from stillhouse.text import atomic

_KEPT = 2


def _saved(work: Path) -> list[Path]:
    return sorted(work.glob("update*.pt"), reverse=True)


def write(path: Path, state: dict[str, Any]) -> None:
    with atomic(path) as partial, partial.open("wb") as file:
        try:
            torch.save(state, file)
        except RuntimeError as error:  # torch buries a full disk under an error of its own
            raise (error.__context__ or error) from None


def save_checkpoint(work: Path, update: int, state: dict[str, Any]) -> None:
    """Each checkpoint is whole in itself: it also holds the best weights so far."""
    write(work / f"update{update:09}.pt", state)
    for old in _saved(work)[_KEPT:]:
        old.unlink()


def newest_checkpoint(work: Path) -> dict[str, Any] | None:
    """The newest checkpoint that is intact."""
    for path in _saved(work):
        try:
            with zipfile.ZipFile(path) as archive:
                intact = archive.testzip() is None  # torch.load does not check the CRCs
        except zipfile.BadZipFile:
            intact = False
        if intact:
            return dict(torch.load(path, map_location="cpu"))
        log.warning(f"passing over {path.name}, which is damaged")
    return None
