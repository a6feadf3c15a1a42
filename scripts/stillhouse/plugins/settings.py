"""The settings that a model is built from, and that its checkpoint stores."""

import json
from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import field_validator

from stillhouse.config.engines import why_fairseq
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

    @classmethod
    def stored(cls, settings: Mapping[Any, Any]) -> Self:
        """Read the settings that a checkpoint stores."""
        return cls.model_validate({key: each for key, each in settings.items() if key != "_name"})

    @property
    def engine(self) -> Literal["ctranslate2", "fairseq"]:
        """The engine that runs a translator with these settings."""
        obstacle = why_fairseq(
            Shape(**self.model_dump(include=set(Shape.model_fields))),
            fused=bool(self.fusion),
            input_features=bool(self.features or self.hub_width) and not self.imitation,
        )
        return "fairseq" if obstacle else "ctranslate2"

    @field_validator("language_model", "features", mode="before")
    @classmethod
    def _from_json(cls, stored: object) -> object:
        """Read an inner model from a checkpoint of version 0.1, which has it as JSON text."""
        return json.loads(stored) if isinstance(stored, str) else stored
