"""What a run's head process tells its jobs: its config, and which jobs it forces.

On a cluster each job loads the Snakefile again, perhaps days later. It takes the config from
this note, so the config file can be edited during a run.
"""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from stillhouse.errors import UserError
from stillhouse.text.lines import atomic


def note_folder(name: str) -> Path:
    """Give the folder of an experiment's note. Every rule has it as its `config` input.

    It is a folder because Snakemake would compare a small file by its checksum, not its time.
    """
    return Path(".snakemake/stillhouse", f"{name}.config")


@dataclass(frozen=True)
class RunNote:
    run: str
    settings: dict[str, Any]
    forced: list[str]  # output paths

    @classmethod
    def read(cls, name: str) -> Self:
        return cls(**json.loads((note_folder(name) / "run.json").read_text()))

    def write(self, name: str) -> None:
        with atomic(note_folder(name) / "run.json") as partial:
            partial.write_text(json.dumps(asdict(self), default=str))

    def forcing(self, output: Path) -> str | None:
        """Give the run's id if it forces the job with this output."""
        return self.run if str(output) in self.forced else None

    def check_still_wanted(self, name: str) -> None:
        """Stop a job that has outlived its run, if a run of another config has since begun."""
        if self.read(name).settings != self.settings:
            raise UserError("a run of another config has begun here; the result is in the store")
