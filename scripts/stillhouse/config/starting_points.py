"""What a system takes from the systems that it starts from or translates with."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import Field

from stillhouse.config.systems import AnySystem, Reused, Trained
from stillhouse.config.values import Name

Systems = Annotated[dict[Name, AnySystem], Field(min_length=1)]


def members_of(systems: Mapping[str, AnySystem], name: str) -> list[Trained]:
    """Return the trained systems behind a system, once for each of its models."""
    system = systems[name]
    if isinstance(system, Reused):
        return [member for each in system.weights for member in members_of(systems, each)]
    assert isinstance(system, Trained), "checked with the config"
    return [system] * system.ensemble
