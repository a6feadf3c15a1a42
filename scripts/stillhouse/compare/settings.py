"""List the settings of a system or model folder under dotted names, such as `training.rate`."""

from collections.abc import Iterator, Mapping
from typing import Any

from stillhouse.compare.sides import Side
from stillhouse.model.folder import read_model_info, size_mb

_DECODING = "engine weights beam sample shortlist guards iterations fusion fusion_weight".split()


def differing_settings(one: Side, other: Side) -> dict[str, list[Any]]:
    """Return both values of each setting that differs. None stands for one that is not set."""
    if not (one.model and other.model):
        return {}
    first, second = (dict(_flat(_settings(side))) for side in (one, other))
    values = {name: [first.get(name), second.get(name)] for name in first | second}
    return {name: both for name, both in values.items() if both[0] != both[1]}


def _settings(side: Side) -> dict[str, Any]:
    assert side.model
    info, settings = read_model_info(side.model), dict[str, Any]()
    for run in info.training[:1]:
        settings |= {key: dict(run)[key] for key in ("model", "training", "seed", "parameters")}
        settings |= {
            "ensemble": len(info.training),
            "training lines": sum(data["pairs"] for data in run["data"]),
            "updates made": run["compute"]["updates"],
        }
    settings |= {name: getattr(info, name) for name in _DECODING}
    return settings | {
        "subword model": info.subwords_sha256[:8],
        "MB": round(size_mb(side.model), 1),
    }


def _flat(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
