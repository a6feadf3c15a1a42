"""A job's key: a checksum of all that its result depends on.

That is the content of its inputs, its settings with their defaults filled in, and its stage's
version. Paths, resources and code are not part of it.
"""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from stillhouse.graph.jobs import Job
from stillhouse.runtime.digests import file_sha256, json_sha256
from stillhouse.runtime.paths import RESOURCES

# Keys leave a setting out while it has the value given here, so results stay valid that were
# stored before keys named it. Add a new setting with the value that keeps the old behaviour.
# Never edit a value: when a default changes, the difference from it is what changes the key.
_IMPLIED: dict[str, dict[str, object]] = {
    "CorpusUse": {"weight": 1},
    "Limits": {
        "pages": 10_000,
        "depth": 15,
        "megabytes": 1000,
        "minutes": 120,
        "delay": 0.5,
        "timeout": 30,
    },
    "Training": {"metric": "bleu"},
    "Robust": {
        "upper_case": 0.02,
        "title_case": 0.02,
        "typos": 0.05,
        "no_full_stop": 0.2,
        "spans": 0.06,
        "tags": 0,
        "terms": 0,
        "single_words": 0.02,
    },
}
_NO_EFFECT = {("Training", "device_tokens")}  # like `hardware`, it says how an update is split


def keyed_settings(job: Job) -> dict[str, Any]:
    """Give a job's settings as JSON values, without those that its key leaves out."""
    estimates = ("shape", "training") if job.settings.get("recipe") else ()
    return {
        name: _as_json(value)
        for name, value in job.settings.items()
        if (value is not None or name in job.stage.keyed_none) and name not in estimates
    }


def job_key(job: Job, checksum: Callable[[Path], str]) -> str:
    """Compute a job's key, given a way to get the checksum of each input."""
    stage, settings = job.stage, keyed_settings(job)
    checksums: dict[str, Any] = {
        name: list(map(checksum, value)) if isinstance(value, list) else checksum(value)
        for name, value in job.inputs.items()
    }
    checksums |= {name: _resource_sha256(RESOURCES / name) for name in stage.resources}
    return json_sha256([stage.name, stage.version, settings, checksums])


_resource_sha256 = cache(file_sha256)


def _as_json(value: object) -> Any:
    if isinstance(value, BaseModel):
        kind = type(value).__name__
        implied = _IMPLIED.get(kind, {})
        return {
            name: _as_json(each)
            for name, each in value
            if (kind, name) not in _NO_EFFECT and (name, each) not in implied.items()
        }
    if isinstance(value, Mapping):
        return {name: _as_json(each) for name, each in value.items()}
    return list(map(_as_json, value)) if isinstance(value, list | tuple) else value
