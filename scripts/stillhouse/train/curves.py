"""Learning curves for TensorBoard."""

import uuid
from pathlib import Path

from tensorboardX import SummaryWriter


def write_point(board: Path, update: int, values: dict[str, float]) -> None:
    """Each point is a file of its own, so a killed run leaves none half-written for long."""
    with SummaryWriter(
        str(board), filename_suffix=f".{update:09}.{uuid.uuid4().hex[:4]}"
    ) as writer:
        for name, value in values.items():
            writer.add_scalar(f"validation/{name}", value, update)
