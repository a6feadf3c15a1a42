"""Describe where a system comes from in the config's terms, fit to be given away with its model."""

import re
import shlex
from collections.abc import Iterable, Sequence
from pathlib import PurePath
from typing import Any, TypedDict
from urllib.parse import urlsplit

from pydantic import BaseModel

from stillhouse.config.cross_checks import needed_systems
from stillhouse.config.data import Backtranslate, Denoise, Distill, FromCorpora, Predict, Synthetic
from stillhouse.config.schema import Experiment
from stillhouse.config.systems import Trained

_WITHOUT_EFFECT = {"only", "scored", "seeds", "hardware", "shards", "sha256"}  # on what a model is


class Origin(TypedDict):
    """Holds `origin.json`. Corpora and systems have only the settings that are not at defaults."""

    system: str
    systems: dict[str, dict[str, Any]]  # this one, then all that it is made with
    corpora: dict[str, dict[str, Any]]
    clean: dict[str, Any]


def origin_of(experiment: Experiment, name: str, corpora: Iterable[str]) -> Origin:
    """Describe a system, the systems that it needs, and the corpora that were read for them."""
    names = [name]
    for each in names:
        names += [other for other in needed_systems(experiment.systems[each]) if other not in names]
    return Origin(
        system=name,
        systems={each: _system(experiment, each) for each in names},
        corpora={each: _changed(experiment.corpora[each]) for each in corpora},
        clean=_shareable(experiment.clean.model_dump(mode="json", exclude=_WITHOUT_EFFECT)),
    )


def describe_data(entry: FromCorpora | None, corpora: Sequence[str]) -> str:
    """Say in words what an entry under `data` makes of these corpora. None is for real pairs."""
    text, settings = " + ".join(corpora), _changed(entry) if entry else {}
    if isinstance(entry, Backtranslate):
        text += f", back-translated by {entry.by}"
    elif isinstance(entry, Synthetic):
        text += (
            f", {'distilled from' if isinstance(entry, Distill) else 'translated by'} {entry.by}"
        )
    elif isinstance(entry, Denoise | Predict):
        text += ", for denoising" if isinstance(entry, Denoise) else ", for language modelling"
    named = entry.corpora if entry else None
    others = {key: value for key, value in settings.items() if key != "with" and value != named}
    return f"{text} ({in_words(others)})" if others else text


def in_words(value: object) -> str:
    """Write settings on one line, much as a config does."""
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_bracketed(each)}" for key, each in value.items())
    if isinstance(value, list):
        return ", ".join(map(_bracketed, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def _bracketed(value: object) -> str:
    form = "{{{}}}" if isinstance(value, dict) else "[{}]" if isinstance(value, list) else "{}"
    return form.format(in_words(value))


def _system(experiment: Experiment, name: str) -> dict[str, Any]:
    system = experiment.systems[name]
    settings = _changed(system)
    if isinstance(system, Trained):
        if system.recipe:  # then `model` and `training` are only estimates
            settings = {k: v for k, v in settings.items() if k not in ("model", "training")}
            settings["fairseq"] = shlex.join(_shareable(system.recipe.flags))
        settings["data"] = [
            entry if isinstance(entry, str) else describe_data(entry, entry.corpora)
            for entry in system.data
        ]
        settings |= {"robust": _changed(system.variation) or True} if system.variation else {}
    return settings


def _changed(settings: BaseModel) -> dict[str, Any]:
    given = settings.model_dump(
        mode="json", by_alias=True, exclude_defaults=True, exclude=_WITHOUT_EFFECT
    )
    return dict(_shareable(given))


def _shareable(value: Any) -> Any:
    """Remove what could be private from each URL and path in some settings.

    A URL loses its user, password and query. A path outside the project keeps only its last name.
    """
    if isinstance(value, dict):
        return {key: _shareable(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_shareable, value))
    if not isinstance(value, str):
        return value
    if re.match(r"(?!file:)\w[\w+.-]*://", value, re.IGNORECASE):
        url = urlsplit(value)
        return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path.partition(';')[0]}"
    outside = value.lower().startswith(("/", "~", "file:")) or ".." in PurePath(value).parts
    return f".../{PurePath(value).name}" if outside else value
