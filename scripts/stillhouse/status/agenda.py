"""What a run has set out to do. It writes that down as it begins, for `status` to read."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from stillhouse.store.entries import write_json


def agenda_file(folder: Path) -> Path:
    return folder / "work/.agenda.json"


@dataclass(frozen=True)
class Agenda:
    """A run's config, its jobs by their titles, and what it runs them on."""

    settings: dict[str, Any]
    done: list[str]  # the jobs that were up to date
    to_run: list[str]
    stored: list[str]  # those to run that will only link their result
    host: str = ""
    cluster: bool = False
    cores: int | None = None
    gpus: int = 0

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        """Read the agenda of the last run in an experiment's folder, if it got so far."""
        try:
            return cls(**json.loads(agenda_file(folder).read_text()))
        except (FileNotFoundError, ValueError, TypeError):
            return None

    def write(self, folder: Path) -> None:
        write_json(agenda_file(folder), vars(self))
