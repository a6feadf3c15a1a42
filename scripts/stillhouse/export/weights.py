"""Turn a model that exists already into a folder like those that training writes.

Other models can then start from it or learn from it, and it can be packaged anew.
"""

import shutil
from dataclasses import replace
from pathlib import Path

import torch

from stillhouse.errors import UserError
from stillhouse.export.adopt import check_direction
from stillhouse.model.convert import read_ctranslate2
from stillhouse.model.folder import (
    CHECKPOINT_FILE,
    ENCODER_FOLDER,
    checkpoints_in,
    read_model_info,
)
from stillhouse.plugins.checkpoint_file import model_state, read_checkpoint, task_and_model
from stillhouse.plugins.settings import ModelConfig
from stillhouse.subwords.vocabulary import DICTIONARY_FILE, MODEL_FILE, SHORTLIST_FILE, Vocabulary
from stillhouse.text.casing import CASING_FILE


def folder_weights(out: Path, model: Path, source: str, target: str, member: int) -> None:
    """Take the weights of a Stillhouse folder, or of one member of its ensemble, in float32.

    An exported folder has no checkpoint, so they are read back from CTranslate2's file.
    """
    info = read_model_info(model)
    if not info.tag:
        check_direction(model, (info.source, info.target), (source, target))
    info = replace(info, source=source, target=target, training=[info.training[member]])
    if files := checkpoints_in(model):
        state = read_checkpoint(sorted(files, key=lambda file: len(file.name))[member])
        floats = {weight.data_ptr(): weight.float() for weight in state["model"].values()}
        state["model"] = {name: floats[each.data_ptr()] for name, each in state["model"].items()}
    elif info.engine == "ctranslate2":
        cfg = task_and_model(Path(), source, target, ModelConfig(**dict(info.shape)))
        updates = info.training[0]["compute"]["updates"]
        state = model_state(cfg, read_ctranslate2(model, info.shape), updates, 1)
    else:
        raise UserError(f"{model} has lost its {CHECKPOINT_FILE}")
    torch.save(state, out / CHECKPOINT_FILE)
    shutil.copyfile(model / MODEL_FILE, out / MODEL_FILE)
    Vocabulary(out / MODEL_FILE).write_dictionary(out / DICTIONARY_FILE)
    for name in (CASING_FILE, SHORTLIST_FILE):
        if (model / name).exists():
            shutil.copyfile(model / name, out / name)
    if (model / ENCODER_FOLDER).exists():
        shutil.copytree(model / ENCODER_FOLDER, out / ENCODER_FOLDER)
    engine = ModelConfig.stored(state["cfg"]["model"]).engine if info.translates else "fairseq"
    plain = replace(info, weights="float32", rounded=True, beam=1, shortlist=False, sample=None)
    replace(plain, engine=engine, fusion=None, fusion_weight=0.0).save(out)
