"""What a system takes from the systems that it starts from or translates with."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, ValidationInfo, WrapValidator

from stillhouse.config.fairseq_flags import read_flags
from stillhouse.config.fairseq_recipe import Recipe
from stillhouse.config.presets import with_starting_point
from stillhouse.config.pretrained import as_trained
from stillhouse.config.systems import SYSTEM_KINDS, AnySystem, Existing, Reused, Trained
from stillhouse.config.values import Name, split_pair
from stillhouse.errors import UserError

_Validate = Callable[[Any], dict[str, AnySystem]]


def members_of(systems: Mapping[str, AnySystem], name: str) -> list[Trained]:
    """Return the trained systems behind a system, once for each of its models."""
    system = systems[name]
    if isinstance(system, Reused):
        return [member for each in system.weights for member in members_of(systems, each)]
    if isinstance(system, Existing):
        return as_trained(f"systems.{name}.pretrained", system._paths[0])
    assert isinstance(system, Trained), "checked with the config"
    return [system] * system.ensemble


def _completed(given: Any, validate: _Validate, info: ValidationInfo) -> dict[str, AnySystem]:
    """Validate the systems, each after the one whose shape it takes."""
    if not (given and isinstance(given, Mapping)):
        return validate(given)
    waiting = {str(name): each for name, each in given.items() if _is_incomplete(each)}
    complete = {name: each for name, each in given.items() if str(name) not in waiting}
    systems = validate(complete) if complete else {}
    if "pairs" not in info.data:  # which has its own error
        return systems
    for system in systems.values():
        if isinstance(system, Existing):
            system._paths = _paths(system, info.data["pairs"])
    while waiting:
        ready = [name for name, each in waiting.items() if str(each.get("init")) not in waiting]
        if not ready:
            raise UserError(f"config: systems: a cycle in the `init` of {', '.join(waiting)}")
        for name in ready:
            systems[name] = _filled_in(name, waiting.pop(name), systems, validate)
    return {str(name): systems[str(name)] for name in given}


def _filled_in(
    name: str, given: dict[str, Any], systems: Mapping[str, AnySystem], validate: _Validate
) -> AnySystem:
    """Validate a system with the `model` and `training` of its starting point or its recipe."""
    start = _starting_point(name, given, systems) if given.get("init") else None
    if start and start.variation and start.is_robust:
        given = {"robust": start.variation.model_dump(), **given}
    if start and not (start.recipe or given.get("fairseq")):
        return validate({name: with_starting_point(given, start.model, start.translates)})[name]
    recipe = _recipe(name, given, start)
    facts = recipe.facts
    filled = {"robust": False, **given, "model": facts.shape, "training": facts.training}
    system = validate({name: filled})[name]
    assert isinstance(system, Trained), "only that kind has these keys"
    return system.with_recipe(recipe)


def _is_incomplete(system: Any) -> bool:
    """Say whether a system as it is written takes its shape from its `init` or its `fairseq`."""
    if not isinstance(system, dict) or system.keys() & SYSTEM_KINDS.keys():
        return False
    shape = system.get("model") or {}
    no_preset = isinstance(shape, dict) and "preset" not in shape
    return bool(system.get("fairseq") or (system.get("init") and no_preset))


def _paths(system: Existing, pairs: list[str]) -> list[Path]:
    """List a pretrained system's models for these pairs in either direction, else one it lacks."""
    directions = [*map(split_pair, pairs), *(split_pair(pair)[::-1] for pair in pairs)]
    named = system.pretrained.values() if isinstance(system.pretrained, dict) else []
    places = [*filter(None, map(system.place, directions)), *named]
    paths = [Path(place).expanduser() for place in dict.fromkeys(places)]
    return [path for path in paths if path.exists()] or paths[:1]


def _starting_point(name: str, given: dict[str, Any], systems: Mapping[str, AnySystem]) -> Trained:
    """Describe the model that a system's `init` names."""
    init = str(given["init"])
    choices = [name for name, each in systems.items() if isinstance(each, Trained | Existing)]
    if init not in choices:
        raise UserError(
            f"config: systems.{name}.init: no trained or pretrained system {init!r}; "
            f"choose from {', '.join(choices)}"
        )
    start = members_of(systems, init)[0]
    for path in getattr(systems[init], "_paths", []):
        other = as_trained(f"systems.{init}.pretrained", path)[0]
        if (other.model, other.recipe) != (start.model, start.recipe):
            raise UserError(
                f"config: systems.{name}: the models of {init} differ in shape; "
                "give each pair a system of its own"
            )
    return start


def _recipe(name: str, given: dict[str, Any], start: Trained | None) -> Recipe:
    """Check a system's fairseq flags, which may go on from a stock model."""
    for key in given.keys() & {"model", "training"}:
        raise UserError(
            f"config: systems.{name}.{key}: a stock fairseq model takes its settings from the "
            "flags under `fairseq`"
        )
    if start and not start.recipe:
        raise UserError(
            f"config: systems.{name}.fairseq: {given['init']} is a Stillhouse model, which "
            "fairseq's loop cannot train; use `training`"
        )
    earlier = start.recipe.facts if start and start.recipe else None
    settings = earlier.model if earlier else {}
    try:
        recipe = Recipe(flags=read_flags(given.get("fairseq") or "", settings), start=settings)
        facts = recipe.facts
    except ValueError as error:
        raise UserError(f"config: systems.{name}.fairseq: {error}") from None
    if earlier and (facts.family, facts.parameters) != (earlier.family, earlier.parameters):
        raise UserError(
            f"config: systems.{name}.fairseq: these flags change the shape of {given['init']}; "
            "leave out those for the model"
        )
    return recipe


Systems = Annotated[dict[Name, AnySystem], Field(min_length=1), WrapValidator(_completed)]
