"""List the settings of a system or model folder under dotted names, such as `training.rate`."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from stillhouse.compare.sides import Side
from stillhouse.config.origin import Origin
from stillhouse.model.folder import read_model_info, size_mb

_DECODING = (
    "engine",
    "weights",
    "beam",
    "sample",
    "min_length",
    "shortlist",
    "guards",
    "fusion",
    "fusion_weight",
)
# The keys of a system's config whose effect `model.json` has in full.
_IN_MODEL_FILE = "model training fairseq ensemble export engine beam sample guards".split()


def differing_settings(one: Side, other: Side) -> dict[str, list[Any]]:
    """Return both values of each setting that differs. None stands for one that is not set."""
    if not (one.model and other.model):
        return {}
    first, second = (dict(_flat(_of_model(model))) for model in (one.model, other.model))
    if one.origin and other.origin:
        first = dict(_flat(_of_origin(one.origin, other.origin))) | first
        second = dict(_flat(_of_origin(other.origin, one.origin))) | second
    values = {name: [first.get(name), second.get(name)] for name in first | second}
    # A stock fairseq model describes its shape in a hundred other terms than ours.
    unlike = {name for name in first.keys() ^ second.keys() if name.startswith("model.")}
    return {
        name: both for name, both in values.items() if both[0] != both[1] and name not in unlike
    }


def _of_model(model: Path) -> dict[str, Any]:
    info, settings = read_model_info(model), dict[str, Any]()
    for run in info.training[:1]:
        settings |= {key: dict(run)[key] for key in ("model", "training", "seed", "parameters")}
        settings |= {
            "ensemble": len(info.training),
            "training lines": sum(data["pairs"] for data in run["data"]),
            "updates made": run["compute"]["updates"],
        }
    settings |= {name: getattr(info, name) for name in _DECODING}
    return settings | {"subword model": info.subwords_sha256[:8], "MB": round(size_mb(model), 1)}


def _of_origin(origin: Origin, other: Origin) -> dict[str, Any]:
    """Give a system's config, with those of its corpora and helpers that the other has too."""
    system, *helpers = origin["systems"].items()
    settings = {key: value for key, value in system[1].items() if key not in _IN_MODEL_FILE}
    settings["weights of"] = settings.pop("weights", None)  # `weights` is their type here
    shared = list(other["systems"])[1:]
    return settings | {
        "systems": {name: each for name, each in helpers if name in shared},
        "corpora": {
            name: each for name, each in origin["corpora"].items() if name in other["corpora"]
        },
        "clean": origin["clean"],
    }


def _flat(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
