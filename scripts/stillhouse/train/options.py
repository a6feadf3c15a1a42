"""fairseq's config for a run."""

import json
import math
from dataclasses import fields
from pathlib import Path
from typing import Any

import stillhouse.plugins  # noqa: F401

# isort: split
from omegaconf import DictConfig
from omegaconf.errors import ValidationError

from stillhouse.config.recipe import FAIRSEQ_FLAGS, MAX_PIECES
from stillhouse.errors import UserError
from stillhouse.model.folder import read_model_info
from stillhouse.plugins.checkpoint_file import task_and_model
from stillhouse.plugins.loss import FusedConfig
from stillhouse.plugins.settings import ModelConfig
from stillhouse.runtime.hardware import Precision
from stillhouse.train.run import Run


def split_update(batch_tokens: int, device_tokens: int, world: int) -> tuple[int, int]:
    """Return the tokens in one pass on one device, and the passes in an update."""
    passes = math.ceil(batch_tokens / (world * device_tokens))
    if batch_tokens < world * MAX_PIECES:
        raise UserError(f"training.batch_tokens is too small to share among {world} devices")
    return max(MAX_PIECES, batch_tokens // (world * passes)), passes


def fairseq_config(run: Run, precision: Precision, world: int) -> DictConfig:
    """Translate a run into fairseq's config, which its checkpoint also stores."""
    settings = run.training
    tokens, passes = split_update(settings.batch_tokens, settings.device_tokens, world)

    def shared_with(config: Any) -> dict[str, Any]:
        return settings.model_dump(include={field.name for field in fields(config)})

    cfg = task_and_model(run.subwords, run.source, run.target, model_config(run))
    cfg.merge_with(
        {
            # Set here, bf16 does not switch on TPU mode as the command-line flag does.
            "common": {
                "seed": run.seed,
                "cpu": not run.compute.gpu,
                "bf16": precision == "bf16",
                "fp16": precision == "fp16",
            },
            "distributed_training": {
                "distributed_world_size": world,
                "find_unused_parameters": run.may_skip_weights,
                "gradient_as_bucket_view": True,
            },
            "dataset": {
                "max_tokens": tokens,
                "max_tokens_valid": tokens,
                "num_workers": 2 if run.compute.gpu else 0,
                "data_buffer_size": 4,
                "required_batch_size_multiple": 1,
                "batch_size_valid": None,
            },
            "optimization": {"update_freq": [passes], "clip_norm": 1.0},
            "checkpoint": {"save_dir": str(run.work)},
            "criterion": shared_with(FusedConfig),
        }
    )
    for flag, value in settings.fairseq.items():
        _set_flag(cfg, flag, value)
    return cfg


def model_config(run: Run) -> ModelConfig:
    """Collect the settings that a run's model is built from."""

    def inner(folder: Path | None, dropout: float) -> ModelConfig | None:
        if not folder:
            return None
        return ModelConfig(**dict(read_model_info(folder).shape), dropout=dropout)

    hub = json.loads((run.hub_encoder / "config.json").read_text()) if run.hub_encoder else {}
    return ModelConfig(
        **dict(run.shape),
        dropout=run.training.dropout,
        glancing=run.training.glancing,
        curriculum=run.training.curriculum,
        fusion=run.fusion,
        language_model=inner(run.language_model, run.training.dropout * run.tune_language_model),
        features=inner(run.features, 0.0),
        hub_width=hub.get("hidden_size") or hub.get("dim", 0),
        imitation=run.imitation,
    )


def _set_flag(cfg: DictConfig, flag: str, value: object) -> None:
    try:
        cfg[FAIRSEQ_FLAGS[flag]][flag] = value
    except ValidationError as error:
        raise UserError(f"training.fairseq.{flag}: {str(error).splitlines()[0]}") from None
