"""Make the checkpoint of a finished model, in the form that fairseq's tools load."""

from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from fairseq.dataclass.configs import CheckpointConfig, FairseqConfig
from omegaconf import DictConfig, OmegaConf
from torch import Tensor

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
    stored["checkpoint"]["restore_file"] = CheckpointConfig.restore_file
    stored["common"]["tensorboard_logdir"] = None
    stock = {"args": None} if isinstance(stored["model"], Namespace) else {}  # for CTranslate2
    history = {"criterion_name": "", "optimizer_name": "", "lr_scheduler_state": {}}
    return {
        **stock,
        "cfg": stored,
        "model": weights,
        "optimizer_history": [{**history, "num_updates": updates}],
        "extra_state": {"train_iterator": {"epoch": epoch}},
    }


def in_float32(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Copy a state dict to the host in float32. Shared weights stay shared."""
    shared = {(weight.data_ptr(), weight.shape): weight for weight in weights.values()}
    copies = {key: weight.to("cpu", torch.float, copy=True) for key, weight in shared.items()}
    return {name: copies[weight.data_ptr(), weight.shape] for name, weight in weights.items()}
