"""What a system takes from the systems that it starts from or translates with."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, ValidationInfo, WrapValidator

from stillhouse.config.presets import with_starting_point
from stillhouse.config.pretrained import as_trained
from stillhouse.config.systems import AnySystem, Existing, Reused, Trained
from stillhouse.config.values import Name, split_pair
from stillhouse.errors import UserError


def members_of(systems: Mapping[str, AnySystem], name: str) -> list[Trained]:
    """Return the trained systems behind a system, once for each of its models."""
    system = systems[name]
    if isinstance(system, Reused):
        return [member for each in system.weights for member in members_of(systems, each)]
    if isinstance(system, Existing):
        return as_trained(f"systems.{name}.pretrained", system._paths[0])
    assert isinstance(system, Trained), "checked with the config"
    return [system] * system.ensemble


def _completed(
    given: Any, validate: Callable[[Any], dict[str, AnySystem]], info: ValidationInfo
) -> dict[str, AnySystem]:
    """Validate the systems, each after the one whose shape it takes."""
    if not (given and isinstance(given, Mapping)):
        return validate(given)
    waiting = {str(name): each for name, each in given.items() if _names_no_preset(each)}
    complete = {name: each for name, each in given.items() if str(name) not in waiting}
    systems = validate(complete) if complete else {}
    if "pairs" not in info.data:  # which has its own error
        return systems
    for system in systems.values():
        if isinstance(system, Existing):
            system._paths = _paths(system, info.data["pairs"])
    while waiting:
        ready = [name for name, each in waiting.items() if str(each["init"]) not in waiting]
        if not ready:
            raise UserError(f"config: systems: a cycle in the `init` of {', '.join(waiting)}")
        for name in ready:
            systems |= validate({name: _with_shape(name, waiting.pop(name), systems)})
    return {str(name): systems[str(name)] for name in given}


def _names_no_preset(system: Any) -> bool:
    """Say whether a system as it is written takes its shape from its `init`."""
    if not (isinstance(system, dict) and system.get("init")):
        return False
    shape = system.get("model") or {}
    return isinstance(shape, dict) and "preset" not in shape


def _paths(system: Existing, pairs: list[str]) -> list[Path]:
    """List a pretrained system's models for these pairs in either direction, else one it lacks."""
    directions = [*map(split_pair, pairs), *(split_pair(pair)[::-1] for pair in pairs)]
    named = system.pretrained.values() if isinstance(system.pretrained, dict) else []
    places = [*filter(None, map(system.place, directions)), *named]
    paths = [Path(place).expanduser() for place in dict.fromkeys(places)]
    return [path for path in paths if path.exists()] or paths[:1]


def _with_shape(name: str, given: dict[str, Any], systems: Mapping[str, AnySystem]) -> Any:
    init = str(given["init"])
    choices = [name for name, each in systems.items() if isinstance(each, Trained | Existing)]
    if init not in choices:
        raise UserError(
            f"config: systems.{name}.init: no trained or pretrained system {init!r}; "
            f"choose from {', '.join(choices)}"
        )
    start = members_of(systems, init)[0]
    for path in getattr(systems[init], "_paths", []):
        if as_trained(f"systems.{init}.pretrained", path)[0].model != start.model:
            raise UserError(
                f"config: systems.{name}: the models of {init} differ in shape; "
                "give each pair a system of its own"
            )
    kept = {"robust": start.variation.model_dump()} if start.is_robust else {}
    return with_starting_point(kept | given, start.model, start.translates)


Systems = Annotated[dict[Name, AnySystem], Field(min_length=1), WrapValidator(_completed)]
