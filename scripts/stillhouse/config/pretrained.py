"""Find out what a `pretrained` path holds, so that the config can be checked against it."""

import json
from pathlib import Path
from typing import Literal

from stillhouse.config.data import Denoise, Predict
from stillhouse.config.recipe import Shape, Training
from stillhouse.config.systems import Robust, Trained
from stillhouse.errors import UserError

Kind = Literal[
    "Stillhouse folder", "fairseq checkpoint", "CTranslate2 folder", "Hugging Face model"
]


def kind_of(path: Path) -> Kind:
    """Tell the kind of a model from its files. A path that is nothing else may be a hub's name."""
    if path.suffix == ".pt" or path.is_file():
        return "fairseq checkpoint"
    if (path / "model.json").exists():
        return "Stillhouse folder"
    return "CTranslate2 folder" if (path / "model.bin").exists() else "Hugging Face model"


def folder_with_weights(key: str, path: Path) -> Path | None:
    """Return the Stillhouse folder that a path is or lies in, or None for a fairseq checkpoint.

    A model whose weights cannot be used is refused.
    """
    if not path.exists():
        raise UserError(
            f"config: {key}: {path} does not exist. To use a model's weights, give a Stillhouse "
            "folder or a fairseq checkpoint; a Hugging Face model has `finetune` and `distill`"
        )
    kind = kind_of(path)
    if kind == "fairseq checkpoint":
        packaged = path.name == "checkpoint.pt" and path.with_name("model.json").exists()
        return path.parent if packaged else None
    if kind != "Stillhouse folder":
        raise UserError(
            f"config: {key}: {path} is no Stillhouse folder or fairseq checkpoint, so its weights "
            "cannot be used; it can teach by `distill` or `backtranslate`"
        )
    return path


def as_trained(key: str, path: Path) -> list[Trained]:
    """Describe each model at a path as the system that would have trained it."""
    folder = folder_with_weights(key, path)
    assert folder
    try:
        info = json.loads((folder / "model.json").read_text())
        shapes = [Shape.model_validate(record["model"]) for record in info["training"]]
        objectives = {part.get("objective", "translate") for part in info["training"][0]["data"]}
    except IndexError:
        raise UserError(
            f"config: {key}: {folder} was converted from a model made elsewhere; name that one"
        ) from None
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise UserError(
            f"config: {key}: {folder} is not a Stillhouse model folder: {error}"
        ) from None
    return [
        Trained.model_construct(
            model=shape,
            data=list(map(_data_entry, sorted(objectives))),
            training=Training(),
            robust=Robust() if info.get("taught" if info["format"] > 2 else "guards") else None,
        )
        for shape in shapes
    ]


def _data_entry(objective: str) -> str | Denoise | Predict:
    if objective == "translate":
        return "pairs"
    if objective == "denoise":
        return Denoise.model_validate({"denoise": "text"})
    return Predict.model_validate({"predict": "text", "as": objective})
