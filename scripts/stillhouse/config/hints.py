"""Turn pydantic's validation errors into messages that say what to write instead."""

import difflib
from collections.abc import Iterator
from typing import Any, get_args

from pydantic import BaseModel
from pydantic_core import ErrorDetails

from stillhouse.config.data import DATA_KINDS
from stillhouse.config.schema import Experiment
from stillhouse.config.systems import SYSTEM_KINDS, Trained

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
    choices = [field.alias or name for name, field in _owner(steps[:-1]).model_fields.items()]
    close = difflib.get_close_matches(steps[-1], choices, 1)
    guess = f" (did you mean {close[0]}?)" if close else ""
    return f"{key}: unknown key{guess}; choose from {', '.join(choices)}"


def _owner(steps: list[str]) -> type[BaseModel]:
    """The part of the schema that a path leads to."""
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
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from models_in(argument)
