"""The settings of cleaning."""

import re
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Discriminator,
    Field,
    PositiveInt,
    Tag,
    model_validator,
)

from stillhouse.config.recipe import Settings, Share
from stillhouse.config.values import Sha256, listed

DEFAULT_ENCODER = "sentence-transformers/LaBSE"


class LanguageIdModel(Settings):
    """A fastText language-id model. Give `path`, `url` with `sha256`, or `hub`."""

    path: str | None = None
    """A file of yours."""
    url: str | None = None
    """A file to download."""
    sha256: Sha256 | None = None
    """The checksum of `url`."""
    hub: str | None = None
    """A Hugging Face repository, such as `cis-lmu/glotlid`."""
    file: str = "model.bin"
    """The model's name in that repository."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(map(bool, (self.path, self.url, self.hub))) != 1:
            raise ValueError("give exactly one of path, url, hub")
        return self


LID_176 = LanguageIdModel(
    url="https://dl.fbaipublicfiles.com/fasttext/supervised-models/lid.176.ftz",
    sha256="8f3472cfe8738a7b6099e8e999c3cbfae0dcd15696aac7d7738a8039db603e83",
)


def _names_a_function(named: str) -> str:
    if not re.fullmatch(r"(.+\.py|\w+(\.\w+)*):\w+", named):
        raise ValueError(f"{named!r} is not a function such as filters.py:keep or my.module:keep")
    return named


class Rules(Settings):
    """How a corpus is cleaned. A Chinese character counts as three, kana and Hangul as two."""

    max_length: PositiveInt = 1000
    """The longest line that is kept."""
    max_ratio: Annotated[float, Field(ge=1)] = 2.5
    """One side may be this many times as long as the other, or as is usual in the corpus."""
    min_letters: Share = 0.3
    """The least share of letters among a line's visible characters."""
    max_noise: Annotated[float, Field(gt=0, lt=1)] = 0.5
    """Drop a pair that is likelier than this to be misaligned or in a wrong language."""
    similarity: bool = False
    """Add the sentence encoder's judgement to that estimate. It is slow without a GPU."""
    min_similarity: Share = 0.4
    """With `similarity`: the least cosine, whatever the estimate."""
    skip: list[str] = []
    """Checks and repairs to leave out, such as `[markup, different numbers, tokenised]`."""
    filters: Annotated[
        list[Annotated[str, AfterValidator(_names_a_function)]], BeforeValidator(listed)
    ] = []
    """[Your own functions](cleaning.md#your-own-filter), as `FILE.py:NAME` or `MODULE:NAME`."""
    shards: Annotated[int, Field(ge=1, le=10_000)] = 1
    """How many jobs share the cleaning of a corpus. The result is the same."""


def _name_or_mapping(value: object) -> str:
    return "<name>" if isinstance(value, str) else "<mapping>"


class Clean(Rules):
    """The settings above for all corpora, and these."""

    language_id: Annotated[
        Annotated[Literal["lid.176", "train", "none"], Tag("<name>")]
        | Annotated[LanguageIdModel, Tag("<mapping>")],
        Discriminator(_name_or_mapping),
    ] = "lid.176"
    """fastText's published model, one trained from the experiment's text, none, or your own."""
    near_duplicates: bool = True
    """Also count as duplicates the lines that differ only in case, spacing or punctuation."""

    def rules(self, changes: Rules) -> Rules:
        """Give the rules for a corpus that makes these changes."""
        usual = self.model_dump(include=set(Rules.model_fields))
        return Rules(**usual | changes.model_dump(exclude_unset=True))
