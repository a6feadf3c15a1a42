"""Score a model that does not translate: its perplexity on a test set, under its own objectives."""

import json
import math
from pathlib import Path

import stillhouse.plugins  # noqa: F401

# isort: split
import torch

from stillhouse.config.recipe import CorpusUse, Part
from stillhouse.decode.fairseq_engine import load_models
from stillhouse.model.folder import checkpoints_in, read_model_info
from stillhouse.plugins.batches import Batcher
from stillhouse.plugins.loss import FusedCriterion
from stillhouse.runtime.hardware import Compute
from stillhouse.score.evaluate import SCORES_FILE
from stillhouse.train.run import on_text


def score_perplexity(
    out: Path, model: Path, test: Path, uses: list[CorpusUse], compute: Compute
) -> None:
    """Write a model's perplexity on a test set.

    It is for each piece predicted, so it compares only like subwords and like objectives.
    """
    torch.set_num_threads(compute.threads)
    (network, *_), task = load_models(checkpoints_in(model), model, read_model_info(model))
    parts = on_text([Part(folder=test, **dict(use)) for use in uses], [test])
    scores = {}
    if parts:
        task.load_parts("test", parts, seed=1)
        batcher = Batcher(task.datasets["test"], 4096)
        batches = ({"batches": batcher.read(plan)} for plan in batcher.plan_epoch(1))
        criterion = FusedCriterion(task, 0, 0).eval()
        with torch.no_grad():
            losses, counts, _ = zip(*(criterion(network, batch) for batch in batches), strict=True)
        scores["perplexity"] = math.exp(float(sum(losses)) / sum(counts))
    (out / SCORES_FILE).write_text(json.dumps(scores))
