"""Named model shapes with the training settings that suit them."""

import math
from functools import cache
from typing import Any

from stillhouse.config.recipe import Shape
from stillhouse.config.yaml_file import read_yaml
from stillhouse.runtime.paths import RESOURCES

BUDGETS = ("epochs", "updates", "minutes")
_SIZES = ("encoder_layers", "decoder_layers", "width", "feed_forward")
_FINE_TUNING = {"epochs": 4, "aligned_start": False, "weight_decay": 0.0, "cooldown": 0.8}
_FINE_TUNING_LIMITS = {"batch_tokens": 8192, "warmup": 100, "validate_every": 500}
_FINE_TUNING_RATE = 0.25  # of the preset's


@cache
def presets() -> dict[str, Any]:
    """Read `resources/presets.yaml`."""
    return read_yaml(RESOURCES / "presets.yaml")


def with_preset(system: Any) -> Any:
    """Fill in a system's `model` and `training` from the preset that it names."""
    if not isinstance(system, dict) or not isinstance(system.get("model"), str | dict):
        return system
    shape = system["model"]
    shape = {"preset": shape} if isinstance(shape, str) else dict(shape)
    if (system.get("init") or system.get("fairseq")) and "preset" not in shape:
        return system  # they have been filled in from those
    name = shape.pop("preset", None)
    if not isinstance(name, str) or name not in presets():
        raise ValueError(f"model: no preset {name!r}; choose from {', '.join(presets())}")
    preset = presets()[name]
    return _with_defaults({**system, "model": shape}, preset["model"], preset["training"])


def with_starting_point(system: dict[str, Any], start: Shape, translates: bool) -> dict[str, Any]:
    """Fill in `model` from the system under `init`, and `training` from the closest preset.

    A translator that keeps its size is fine-tuned: briefly, and at a lower rate. The rate is not
    taken from the starting point's own run, or it would fall again with each update of a model.
    """
    changes = system.get("model") or {}
    sizes = {key: getattr(start, key) for key in _SIZES}
    resized = {key: size for key in _SIZES if type(size := changes.get(key)) is int and size > 0}
    training = _closest_preset(sizes | resized)["training"]
    if translates and sizes | resized == sizes:
        training = _for_fine_tuning(training)
    return _with_defaults(system, start.model_dump(), training)


def _closest_preset(sizes: dict[str, int]) -> Any:
    def distance(preset: Any) -> float:
        return sum(abs(math.log(preset["model"][key] / size)) for key, size in sizes.items())

    return min(presets().values(), key=distance)


def _for_fine_tuning(training: dict[str, Any]) -> dict[str, Any]:
    return {
        **{key: value for key, value in training.items() if key not in BUDGETS},
        **{key: min(training[key], most) for key, most in _FINE_TUNING_LIMITS.items()},
        **{key: training[key] * _FINE_TUNING_RATE for key in ("rate", "embedding_rate")},
        **_FINE_TUNING,
    }


def _with_defaults(
    system: dict[str, Any], shape: dict[str, Any], training: dict[str, Any]
) -> dict[str, Any]:
    """Put a system's settings on top of the defaults. Its own budget replaces theirs."""
    given = system.get("training") or {}
    if isinstance(given, dict):
        has_budget = any(key in given for key in BUDGETS)
        given = {k: v for k, v in training.items() if not (has_budget and k in BUDGETS)} | given
    return {**system, "model": shape | (system.get("model") or {}), "training": given}
