"""The settings that a model is built from, and that its checkpoint stores."""

import json
from typing import Literal

from pydantic import field_validator

from stillhouse.config.recipe import Shape


class ModelConfig(Shape):
    """Adds to a shape the training settings that layers read, and the models inside it."""

    dropout: float = 0.1
    glancing: float = 0.0
    curriculum: bool = False
    fusion: Literal["deep", "serial"] | None = None
    language_model: "ModelConfig | None" = None
    features: "ModelConfig | None" = None
    hub_width: int = 0  # of a Hugging Face encoder that gives the features instead
    imitation: float = 0.0  # if not 0, the features are a target with this weight, not an input

    @field_validator("language_model", "features", mode="before")
    @classmethod
    def _from_json(cls, stored: object) -> object:
        """Read an inner model from a checkpoint of version 0.1, which has it as JSON text."""
        return json.loads(stored) if isinstance(stored, str) else stored
