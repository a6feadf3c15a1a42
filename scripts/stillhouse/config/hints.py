"""Turn pydantic's validation errors into messages that say what to write instead."""

import difflib
from collections.abc import Iterator
from typing import Any, get_args

from pydantic import BaseModel
from pydantic_core import ErrorDetails

from stillhouse.config.data import DATA_KINDS
from stillhouse.config.other_names import as_key, setting_called
from stillhouse.config.schema import Experiment
from stillhouse.config.systems import SYSTEM_KINDS, Trained, Tuning

_TAGGED: dict[str, Any] = {
    f"<{kind.__name__.lower()}>": kind
    for kind in (Trained, *SYSTEM_KINDS.values(), *DATA_KINDS.values())
}


def explain(problem: ErrorDetails) -> str:
    """Describe one validation error by its dotted key, with a hint if the key is unknown."""
    steps = [str(step) for step in problem["loc"]]
    # Pydantic puts the member of a union that it tried into the path.
    key = ".".join(step for step in steps if step != "str" and not {"<", "["} & set(step))
    if problem["type"] != "extra_forbidden":
        return f"{key}: {problem['msg'].removeprefix('Value error, ')}"
    owner = _owner(steps[:-1])
    choices = [field.alias or name for name, field in owner.model_fields.items()]
    hint = _hint(steps[-1], owner, choices)
    return f"{key}: unknown key{hint}; choose from {', '.join(choices)}"


def _hint(unknown: str, owner: type[BaseModel], choices: list[str]) -> str:
    """Name the key that was meant: ours for another toolkit's, else the closest in spelling."""
    ours = None if as_key(unknown) in choices else setting_called(unknown)
    last = ours.key.rpartition(".")[2] if ours else as_key(unknown)
    if ours and owner is not Tuning:  # which has keys of the same names, for another trainer
        note = f" Note: {ours.note}" if ours.note else ""
        return f" (did you mean {last if last in choices else ours.key}?{note})"
    close = difflib.get_close_matches(last, choices, 1)
    return f" (did you mean {close[0]}?)" if close else ""


def _owner(steps: list[str]) -> type[BaseModel]:
    """Find the settings class that an error's path leads to."""
    owner: type[BaseModel] = Experiment
    waiting = iter(steps)
    for step in waiting:
        if step in _TAGGED:
            owner = _TAGGED[step]
        elif field := owner.model_fields.get(step):
            owner = next(models_in(field.annotation), owner)
            if getattr(field.annotation, "__origin__", None) is dict:
                next(waiting, None)  # a name that the user chose
    return owner


def models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    """Yield the settings classes that a type annotation mentions."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from models_in(argument)
