"""Everything that defines one training run."""

from pathlib import Path

from pydantic import BaseModel

from stillhouse.config.recipe import Part, Shape, Training
from stillhouse.hardware import Compute

ERROR_FILE = "error.txt"  # in the work folder: why a worker stopped


class Run(BaseModel):
    out: Path
    work: Path  # holds checkpoints between attempts
    source: str
    target: str
    parts: list[Part]
    valid_text: Path
    valid_ids: Path
    subwords: Path
    shape: Shape
    training: Training
    seed: int
    compute: Compute
    init: Path | None = None  # a checkpoint to start from
