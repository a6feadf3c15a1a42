"""Make a self-contained model folder from trained checkpoints."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Literal

import torch

from stillhouse.config.recipe import Shape
from stillhouse.model.convert import write_ctranslate2
from stillhouse.model.folder import CHECKPOINT_FILE, read_about
from stillhouse.subwords.vocabulary import DICTIONARY_FILE, MODEL_FILE, Vocabulary


def package_model(
    out: Path, members: list[Path], export: Literal["int8"] | None, beam: int
) -> None:
    """One model runs on CTranslate2 and an ensemble on fairseq. An export has no checkpoint."""
    abouts = [read_about(member) for member in members]
    about = replace(
        abouts[0],
        engine="ctranslate2" if len(members) == 1 else "fairseq",
        weights=export or "float32",
        beam=beam,
        training=[record for each in abouts for record in each.training],
    )
    for name in (MODEL_FILE, DICTIONARY_FILE):
        shutil.copyfile(members[0] / name, out / name)
    for number, member in enumerate([] if export else members, 1):
        name = CHECKPOINT_FILE if len(members) == 1 else f"checkpoint{number}.pt"
        shutil.copyfile(member / CHECKPOINT_FILE, out / name)
    if len(members) == 1:
        weights = torch.load(members[0] / CHECKPOINT_FILE)["model"]
        shape, pieces = Shape(**about.training[0]["model"]), Vocabulary(out / MODEL_FILE).pieces
        write_ctranslate2(out, weights, shape, pieces, about.weights)
    about.save(out)
