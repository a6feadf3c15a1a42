"""Turn each system that has lists of values in its settings into a system for each value."""

import math
import re
from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any, NamedTuple, get_origin

from stillhouse.config.recipe import Training
from stillhouse.errors import UserError
from stillhouse.runtime.digests import json_sha256

MOST_SYSTEMS = 64  # in one sweep
SECTIONS = ("model", "training", "fairseq")
# The settings whose one value is a list. Only a list of lists sweeps them.
_LIST_SETTINGS = {
    name for name, field in Training.model_fields.items() if get_origin(field.annotation) is list
}
_LONGEST_NAME = 60

Key = tuple[str, ...]  # the path to a setting within a system


class Swept(NamedTuple):
    """Says which sweep a system belongs to, and which values it has in it."""

    sweep: str  # the system's name in the config
    values: dict[str, Any]  # by keys such as `training.rate`


def expand_sweeps(systems: Mapping[Any, Any]) -> tuple[dict[Any, Any], dict[str, Swept]]:
    """Return the systems with each sweep replaced by its members, and what each member is."""
    expanded: dict[Any, Any] = {}
    swept: dict[str, Swept] = {}
    for name, system in systems.items():
        if not (lists := _lists_of(name, system)):
            expanded[name] = system
            continue
        for values in product(*lists.values()):
            chosen, member = dict(zip(lists, values, strict=True)), system
            for key, value in chosen.items():
                member = _with(member, key, value)
            label = _name(str(name), chosen)
            if label in systems or label in expanded:
                raise UserError(f"config: systems.{name}: two systems would be called {label}")
            expanded[label] = member
            swept[label] = Swept(str(name), {".".join(k): v for k, v in chosen.items()})
    return expanded, swept


def _lists_of(name: object, system: object) -> dict[Key, list[Any]]:
    """Find a system's lists of values, in an order that does not depend on the config's."""
    if not isinstance(system, Mapping):
        return {}
    found = (each for section in SECTIONS for each in _lists((section,), system.get(section)))
    lists = dict(sorted(found, key=lambda each: each[0]))
    for key, values in lists.items():
        where = f"config: systems.{name}.{'.'.join(key)}"
        if not values:
            raise UserError(f"{where}: a sweep needs at least one value")
        if key in [("training",), ("fairseq",)] or any(
            isinstance(value, Mapping) for value in values
        ):
            raise UserError(
                f"{where}: to sweep, put a list under a key, as in `rate: [0.002, 0.004]`"
            )
    if (size := math.prod(map(len, lists.values()))) > MOST_SYSTEMS:
        raise UserError(
            f"config: systems.{name}: its lists make a grid of {size:,} systems, "
            f"and a sweep may have {MOST_SYSTEMS}"
        )
    return lists


def _lists(key: Key, value: object) -> Iterator[tuple[Key, list[Any]]]:
    if isinstance(value, Mapping) and (len(key) == 1 or key == ("training", "fairseq")):
        for name, each in value.items():
            yield from _lists((*key, str(name)), each)
    elif isinstance(value, list) and (key[-1] not in _LIST_SETTINGS or _has_lists(value)):
        yield key, value


def _has_lists(values: list[Any]) -> bool:
    return any(isinstance(value, list) for value in values)


def _with(settings: Mapping[str, Any], key: Key, value: object) -> dict[str, Any]:
    first, rest = key[0], key[1:]
    return {**settings, first: _with(settings.get(first, {}), rest, value) if rest else value}


def _name(sweep: str, values: Mapping[Key, object]) -> str:
    """Name a member by its own values, as in `student.dropout-0.1.rate-0.002`."""
    parts = (f"{key[-1].lstrip('-')}-{as_word(value)}" for key, value in values.items())
    name = ".".join([sweep, *(re.sub(r"[^A-Za-z0-9_.-]", "_", part) for part in parts)])
    if len(name) > _LONGEST_NAME:
        return f"{name[: _LONGEST_NAME - 7]}-{json_sha256(name)[:6]}"
    return name


def as_word(value: object) -> str:
    """Write a setting's value as it appears in names and tables."""
    if isinstance(value, list):
        return "-".join(map(str, value)) or "none"
    if isinstance(value, bool | None):
        return str(value).lower()
    return f"{value:.12g}" if isinstance(value, float) else str(value)
