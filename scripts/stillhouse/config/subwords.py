"""The settings of the subword model."""

from typing import Annotated

from pydantic import Field, PositiveInt, field_validator

from stillhouse.config.recipe import Settings
from stillhouse.config.values import Names, Template


class Subwords(Settings):
    """One BPE model for the two languages of a pair."""

    size: Annotated[int, Field(ge=400, le=256_000)] = 8000
    """The most pieces. A small corpus gets fewer."""
    sample: PositiveInt = 2_000_000
    """The most lines that it learns from."""
    corpora: Names | None = None
    """The corpora it learns from (default: all). Pin them, and a new corpus changes no model."""
    model: Template | None = None
    """A SentencePiece model of your own, to use in place of learning one."""

    @field_validator("model")
    @classmethod
    def _is_shared(cls, model: str | None) -> str | None:
        if model and "{lang}" in model:
            raise ValueError("give one model for both languages, as they share their embeddings")
        return model
