"""Named model shapes with the training settings that suit them."""

from functools import cache
from typing import Any

from stillhouse.config.yaml_file import read_yaml
from stillhouse.runtime.paths import RESOURCES

_BUDGETS = ("epochs", "updates", "minutes")


@cache
def presets() -> dict[str, Any]:
    """Read `resources/presets.yaml`."""
    return read_yaml(RESOURCES / "presets.yaml")


def with_preset(system: Any) -> Any:
    """Fill in a system's `model` and `training`. Its own budget replaces the preset's."""
    if not isinstance(system, dict) or not isinstance(system.get("model"), str | dict):
        return system
    shape = system["model"]
    shape = {"preset": shape} if isinstance(shape, str) else dict(shape)
    name, training = shape.pop("preset", None), system.get("training") or {}
    if not isinstance(name, str) or name not in presets():
        raise ValueError(f"model: no preset {name!r}; choose from {', '.join(presets())}")
    preset = presets()[name]
    if isinstance(training, dict):
        has_budget = any(key in training for key in _BUDGETS)
        defaults = {
            k: v for k, v in preset["training"].items() if not (has_budget and k in _BUDGETS)
        }
        training = defaults | training
    return {**system, "model": preset["model"] | shape, "training": training}
