"""A run's trainer: its data, its model with starting weights, and its loss."""

from pathlib import Path
from typing import Any

import stillhouse.plugins  # noqa: F401

# isort: split
import torch
from fairseq import tasks, utils
from omegaconf import DictConfig
from torch import Tensor

from stillhouse.decode.fairseq_engine import load_models
from stillhouse.model.folder import CHECKPOINT_FILE, read_model_info
from stillhouse.model.foreign import is_stock
from stillhouse.plugins.build import build
from stillhouse.plugins.stock_teacher import StockTeacher
from stillhouse.train import start
from stillhouse.train.options import model_config
from stillhouse.train.run import Run
from stillhouse.train.trainer import Trainer

_SHARED = ("embedding.weight", "output_bias")


def build_trainer(run: Run, cfg: DictConfig) -> Trainer:
    """Load a run's data, build its model with starting weights, and set up the loss."""
    utils.set_torch_seed(run.seed)
    task = tasks.setup_task(cfg.task)
    task.hub_folder = run.hub_encoder
    task.load_parts("train", run.parts, run.seed, run.training.temperature)
    task.load_parts("valid", run.valid_parts(), run.seed)
    model = build(model_config(run), task)
    _start(model, task, run)
    for name, weight in model.named_parameters():
        if _part(name) in run.training.freeze or (
            _part(name) == "fused" and not run.tune_language_model
        ):
            weight.requires_grad_(False)
    criterion = task.build_criterion(cfg.criterion)
    if run.teacher:
        files = [run.teacher / CHECKPOINT_FILE]
        info = read_model_info(run.teacher)
        (teacher,), its_task = load_models(files, run.teacher, info)
        if is_stock(info):
            teacher = StockTeacher(teacher, its_task, task.target_dictionary)
        criterion.teacher = [teacher]
        criterion.teacher_share = run.teacher_weight
    device = torch.device("cuda" if run.compute.gpu else "cpu")
    return Trainer(cfg, run.training, task, model, criterion, device)


def _part(name: str) -> str:
    """Return the part that a weight belongs to, as `freeze` names it. Added parts have none."""
    side, part, *rest = name.split(".")
    if part not in ("stack", "output_bias") or "adapters" in rest:
        return part
    return "embeddings" if name.endswith(_SHARED) else side


def _start(model: Any, task: Any, run: Run) -> None:
    if run.init:
        start.start_from_weights(model, _weights(run.init))
    else:
        start.start_from_counts(model, task.target_counts)
        if run.training.aligned_start:
            start.start_aligned(model, task.sampled_pairs)
        if run.vectors:
            start.start_from_vectors(model, run.vectors, keep=run.training.aligned_start)
    if run.language_model:
        start.start_from_weights(model.decoder.fused, _weights(run.language_model, "decoder."))
    if run.features:
        start.start_from_weights(
            model.encoder.features.borrowed, _weights(run.features, "encoder.")
        )


def _weights(folder: Path, part: str = "") -> dict[str, Tensor]:
    weights = torch.load(folder / CHECKPOINT_FILE)["model"]
    return {name.removeprefix(part): w for name, w in weights.items() if name.startswith(part)}
