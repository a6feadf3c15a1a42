"""Turn a model that exists already into a folder like those that training writes.

Other models can then start from it or learn from it, and it can be packaged anew.
"""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import torch

from stillhouse.config.fairseq_parser import as_config, beyond_ctranslate2, parse
from stillhouse.errors import UserError
from stillhouse.export.adopt import check_direction, take_fairseq_files, write_description
from stillhouse.fairseq_checkpoint import load_checkpoint
from stillhouse.model.convert import read_ctranslate2, read_stock_ctranslate2
from stillhouse.model.folder import (
    CHECKPOINT_FILE,
    ENCODER_FOLDER,
    ModelInfo,
    checkpoints_in,
    read_model_info,
)
from stillhouse.model.foreign import is_stock
from stillhouse.plugins.checkpoint_file import in_float32, model_state, task_and_model
from stillhouse.plugins.settings import ModelConfig
from stillhouse.subwords.vocabulary import (
    MODEL_FILE,
    SHORTLIST_FILE,
    copy_dictionaries,
    dictionary_file,
)
from stillhouse.text.casing import CASING_FILE


def folder_weights(out: Path, model: Path, source: str, target: str, member: int) -> None:
    """Take the weights of a Stillhouse folder, or of one member of its ensemble, in float32.

    An exported folder has no checkpoint, so they are read back from CTranslate2's file.
    """
    info = read_model_info(model)
    if not info.tag:
        check_direction(model, (info.source, info.target), (source, target))
    stored_langs = info.source, info.target
    info = replace(info, source=source, target=target, training=[info.training[member]])
    if files := sorted(checkpoints_in(model), key=lambda file: len(file.name)):
        state = load_checkpoint(files[member])
    else:
        state = _from_export(model, info)
    _write_checkpoint(out, state, info.training[0]["compute"]["updates"])
    copy_dictionaries(model, out)
    same_direction = not info.tag or stored_langs == (source, target)
    for name in (MODEL_FILE, *[CASING_FILE, SHORTLIST_FILE] * same_direction):
        if (model / name).exists():
            shutil.copyfile(model / name, out / name)
    if (model / ENCODER_FOLDER).exists():
        shutil.copytree(model / ENCODER_FOLDER, out / ENCODER_FOLDER)
    if is_stock(info):
        for stored, lang in zip(stored_langs, (source, target), strict=True):
            shutil.copyfile(model / dictionary_file(stored), out / dictionary_file(lang))
        engine = _stock_engine(state)
    else:
        engine = ModelConfig.stored(state["cfg"].model).engine if info.translates else "fairseq"
    plain = replace(info, weights="float32", rounded=True, beam=1, shortlist=False, sample=None)
    replace(plain, engine=engine, fusion=None, fusion_weight=0.0).save(out)


def _from_export(model: Path, info: ModelInfo) -> dict[str, Any]:
    if info.engine != "ctranslate2":
        raise UserError(f"{model} has lost its {CHECKPOINT_FILE}")
    if is_stock(info):
        settings = info.training[0]["model"]
        cfg = as_config(parse([], settings))
        return {"cfg": cfg, "model": read_stock_ctranslate2(model, cfg.model)}
    cfg = task_and_model(Path(), info.source, info.target, ModelConfig(**dict(info.shape)))
    return {"cfg": cfg, "model": read_ctranslate2(model, info.shape)}


def checkpoint_weights(
    out: Path, checkpoint: Path, subwords: Path, dictionaries: list[Path], source: str, target: str
) -> None:
    """Take the weights of a stock checkpoint. `subwords` is its imported subword model."""
    state = load_checkpoint(checkpoint)
    files = checkpoint, subwords / MODEL_FILE, dictionaries
    positions = take_fairseq_files(out, state, *files, source, target)
    _write_checkpoint(out, state, state["optimizer_history"][-1]["num_updates"])
    write_description(out, source, target, 1, _stock_engine(state), positions)


def _stock_engine(state: dict[str, Any]) -> Literal["ctranslate2", "fairseq"]:
    return "fairseq" if beyond_ctranslate2(state["cfg"].model) else "ctranslate2"


def _write_checkpoint(out: Path, state: dict[str, Any], updates: int) -> None:
    weights = in_float32(state["model"])
    torch.save(model_state(state["cfg"], weights, updates, 1), out / CHECKPOINT_FILE)
