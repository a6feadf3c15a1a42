"""Make the record of a finished run, which `model.json` keeps."""

import re
import shlex
from importlib import metadata
from typing import Any

import numpy as np
import torch

from stillhouse import __version__
from stillhouse.model.record import TrainingRecord
from stillhouse.plugins.mixture import Mixture
from stillhouse.runtime.digests import file_sha256
from stillhouse.runtime.hardware import Precision, processor_name
from stillhouse.train.loop import Position
from stillhouse.train.ranks import rank_and_world
from stillhouse.train.run import Run
from stillhouse.train.validate import GreedyBleu

_PACKAGES = ("torch", "fairseq", "sentencepiece", "ctranslate2", "sacrebleu", "numpy")
_LOSS_POINTS = 100
_UNUSED = (
    r"encoder\.layers\.\d+\.\w+_(weight|bias)"  # fairseq's copies, for a fast path that is off
)


def training_record(
    run: Run,
    model: torch.nn.Module,
    data: Mixture,
    position: Position,
    updates: int,
    precision: Precision,
    bleu: GreedyBleu,
) -> TrainingRecord:
    """Collect a run's settings, data, cost and learning curve."""
    shape: dict[str, Any] = run.shape.model_dump()
    training: dict[str, Any] = run.training.model_dump()
    if run.recipe:
        shape, training = run.recipe.facts.model, {"fairseq": shlex.join(run.recipe.flags)}
    return {
        "model": shape,
        "training": training,
        "seed": run.seed,
        "parameters": sum(
            each.numel()
            for name, each in model.named_parameters()
            if not re.fullmatch(_UNUSED, name)
        ),
        "data": [
            {
                "pairs": pairs,
                "drawn_each_epoch": drawn,
                "tagged": part.tagged,
                "objective": part.objective,
                "sha256": {f.stem: file_sha256(f) for f in sorted(part.folder.glob("*.bin"))},
            }
            for part, pairs, drawn in zip(run.parts, data.part_sizes, data.draws, strict=True)
        ],
        "compute": {
            "device": torch.cuda.get_device_name() if run.compute.gpu else processor_name(),
            "processes": rank_and_world()[1],
            "threads": run.compute.threads,
            "precision": precision,
            "updates": updates,
            "target_tokens": position.tokens,
            "seconds": round(position.seconds, 1),
            "update_seconds": round(position.updating, 3),
            "processor_seconds": round(position.busy, 1),
        },
        "training_loss": _thinned(position.losses),
        "validation": position.curve,
        "validation_signature": bleu.scorer.signature("bleu"),
        "packages": {"stillhouse": __version__}
        | {name: metadata.version(name) for name in _PACKAGES},
    }


def _thinned(losses: list[list[float]]) -> list[list[float]]:
    """Reduce a curve to a bounded number of points: each stretch's last update and mean loss."""
    stretches = np.array_split(losses, min(len(losses), _LOSS_POINTS)) if losses else []
    return [[int(each[-1, 0]), round(float(each[:, 1].mean()), 4)] for each in stretches]
