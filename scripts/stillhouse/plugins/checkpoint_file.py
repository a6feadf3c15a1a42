"""Read and make the checkpoint of a finished model, in the form that fairseq's tools load."""

import pickle
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from fairseq.dataclass.configs import FairseqConfig
from omegaconf import DictConfig, OmegaConf
from torch import Tensor

from stillhouse.errors import UserError
from stillhouse.plugins.build import MODEL_NAME
from stillhouse.plugins.settings import ModelConfig


def task_and_model(subwords: Path, source: str, target: str, model: ModelConfig) -> DictConfig:
    """Return fairseq's default config with a Stillhouse model, which is enough to load one."""
    cfg: DictConfig = OmegaConf.structured(FairseqConfig)
    task = {"data": str(subwords), "source_lang": source, "target_lang": target}
    cfg.merge_with(
        {
            "task": {"_name": "stillhouse_translation", **task, "left_pad_source": False},
            "model": {"_name": MODEL_NAME, **model.model_dump()},
            "criterion": {"_name": "stillhouse_fused"},
        }
    )
    return cfg


def model_state(
    cfg: DictConfig, weights: Mapping[str, Tensor], updates: int, epoch: int
) -> dict[str, Any]:
    """Return the content of a checkpoint that fairseq's tools load. It names no folder."""
    stored = OmegaConf.to_container(cfg, resolve=True, enum_to_str=True)
    assert isinstance(stored, dict)
    stored["task"]["data"] = stored["checkpoint"]["save_dir"] = "."
    history = {"criterion_name": "", "optimizer_name": "", "lr_scheduler_state": {}}
    return {
        "cfg": stored,
        "model": weights,
        "optimizer_history": [{**history, "num_updates": updates}],
        "extra_state": {"train_iterator": {"epoch": epoch}},
    }


def read_checkpoint(path: Path) -> dict[str, Any]:
    """Load a user's checkpoint as weights only, which runs no code from the file."""
    try:
        state = torch.load(path, map_location="cpu")
    except (pickle.UnpicklingError, RuntimeError, KeyError, EOFError, OSError) as error:
        cause = str(error).partition("WeightsUnpickler error:")[2].strip().split("\n")[0] or error
        raise UserError(f"{path} is not a checkpoint of plain weights: {cause}") from None
    if not (isinstance(state, dict) and "model" in state and state.keys() & {"cfg", "args"}):
        raise UserError(f"{path} is not a fairseq checkpoint: it lacks a model or its settings")
    return state
