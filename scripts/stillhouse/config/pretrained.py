"""Find out what a `pretrained` path holds, so that the config can be checked against it."""

import json
from pathlib import Path
from typing import Any, Literal

from stillhouse.config.data import Denoise, Predict
from stillhouse.config.fairseq_flags import read_flags
from stillhouse.config.fairseq_recipe import Recipe, checkpoint_settings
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
    if not (folder := folder_with_weights(key, path)):
        try:
            return [_stock(checkpoint_settings(path), robust=False)]
        except ValueError as error:
            raise UserError(f"config: {key}: {error}") from None
    try:
        info = json.loads((folder / "model.json").read_text())
        if not info["training"]:
            raise UserError(
                f"config: {key}: {folder} was made from a model of another toolkit; name that one"
            )
        robust = bool(info.get("taught" if info["format"] > 2 else "guards"))
        return [_from_record(record, robust) for record in info["training"]]
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise UserError(
            f"config: {key}: {folder} is not a Stillhouse model folder: {error}"
        ) from None


def _from_record(record: dict[str, Any], robust: bool) -> Trained:
    if "arch" in record["model"]:
        return _stock(record["model"], robust)
    objectives = sorted({part.get("objective", "translate") for part in record["data"]})
    return _system(Shape.model_validate(record["model"]), objectives, robust)


def _stock(settings: dict[str, Any], robust: bool) -> Trained:
    recipe = Recipe(flags=read_flags("", settings), start=settings)
    return _system(recipe.facts.shape, ["translate"], robust).with_recipe(recipe)


def _system(shape: Shape, objectives: list[str], robust: bool) -> Trained:
    return Trained.model_construct(
        model=shape,
        data=list(map(_data_entry, objectives)),
        training=Training(),
        robust=Robust() if robust else None,
    )


def _data_entry(objective: str) -> str | Denoise | Predict:
    if objective == "translate":
        return "pairs"
    if objective == "denoise":
        return Denoise.model_validate({"denoise": "text"})
    return Predict.model_validate({"predict": "text", "as": objective})
