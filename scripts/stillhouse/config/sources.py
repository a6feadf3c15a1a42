"""Where text comes from: files, pinned URLs, named corpora, web sites, or another corpus."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from stillhouse.config.cleaning import Rules
from stillhouse.config.recipe import Settings
from stillhouse.config.values import Language, Name, Requirement, Sha256, Template, listed
from stillhouse.text.languages import closest

NAMED = ("opus", "mtdata", "sacrebleu")
KINDS = ("path", "url", "wheels", *NAMED, "crawl", "mine", "holdout")
_READING = ("codes", "columns", "delimiter", "sheet", "max_bad_rows")


def is_url(place: str) -> bool:
    return bool(re.match("https?://", place, re.IGNORECASE))


def site_or_path(place: str) -> str:
    parts = urlsplit(place)
    if "://" in place and not (is_url(place) and parts.hostname and parts.port != 0):
        raise ValueError(f"{place} is not an http or https address")
    return place


def _number_if_digits(column: object) -> object:
    return int(column) if isinstance(column, str) and column.isdecimal() else column


Paths = Template | Annotated[list[Template], Field(min_length=1)]
Column = Annotated[PositiveInt | str, BeforeValidator(_number_if_digits)]


class Source(Settings):
    """Text in one or more languages. Exactly one key says where it comes from."""

    path: Paths | dict[Language, Paths] | None = None
    """A file, a folder, a glob or a list; for line-aligned text with `{lang}`, or by language."""
    url: Template | dict[Language, Template] | None = None
    """A file to download, or line-aligned files as for `path`."""
    sha256: Sha256 | dict[str, Sha256] | None = None
    """The checksum of the URL, or one for each language or file name."""
    format: str | None = None
    """The files' format, if their names do not say it, such as `tsv`, or `xml` for TMX."""
    langs: Annotated[list[Language], BeforeValidator(listed)] | None = None
    """The languages that it has (default: all). For a table without a header, its columns."""
    wheels: dict[Requirement, Sha256] | None = None
    """Wheels, by version and checksum, whose gettext catalogues are read."""
    opus: str | None = None
    """An OPUS corpus, such as `Europarl` or `Europarl/v8`."""
    mtdata: str | None = None
    """An mtdata id without its languages, such as `Statmt-news_commentary-16`."""
    sacrebleu: str | None = None
    """One of sacreBLEU's test sets, such as `wmt22`."""
    codes: dict[Language, str] | None = None
    """Its code for a language, as in `{pt: pt-PT}` (default: the closest)."""
    columns: dict[Language, Column] | None = None
    """A table's column for a language, by name or by number from 1, as in `{de: text_de}`."""
    delimiter: Annotated[str, Field(pattern=r'^[^"\r\n]$')] | None = None
    """The character between a table's cells (default: the one that fits)."""
    sheet: Annotated[str, Field(coerce_numbers_to_str=True)] | None = None
    """The one sheet of a workbook to read (default: each whose header names the languages)."""
    max_bad_rows: Annotated[float, Field(ge=0, le=1)] | None = None
    """The largest share of unreadable rows to drop (default: 0.01; in `valid` and `tests`, 0)."""

    def options(self) -> dict[str, Any]:
        """Return the choices for reading it that were made, as `corpus.read.Options` takes them."""
        return self.model_dump(include=set(_READING), exclude_none=True)

    @property
    def location(self) -> str | list[str] | Mapping[str, str | list[str]] | None:
        return self.path or self.url

    @property
    def one_file(self) -> bool:
        """Tell whether some file is not named for a language, so that it may hold several."""
        places = [self.location] if isinstance(self.location, str) else self.location
        return isinstance(places, list) and any("{lang}" not in place for place in places)

    def has(self, lang: str) -> bool:
        named = not isinstance(self.location, Mapping) or closest(lang, tuple(self.location))
        return bool(named and (self.langs is None or closest(lang, tuple(self.langs))))

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        kinds = [kind for kind in KINDS if kind in type(self).model_fields]
        if sum(bool(getattr(self, kind)) for kind in kinds) != 1:
            raise ValueError(f"give exactly one of {', '.join(kinds)}")
        if self.sha256 and not self.url:
            raise ValueError("sha256 pins a url, and there is none")
        named = any(getattr(self, library) for library in NAMED)
        allowed = _READING if self.location else ("codes", "max_bad_rows") * named
        if stray := [name for name in Source.options(self) if name not in allowed]:
            raise ValueError(f"{stray[0]} is a setting of `path` and `url`")
        return self


class Limits(Settings):
    """The bounds of a crawl. What was fetched when it reaches one is kept."""

    pages: PositiveInt = 10_000
    """The most requests."""
    depth: NonNegativeInt = 15
    """The most links in a row from an address that you named."""
    megabytes: PositiveFloat = 1000
    """The most text, over all pages."""
    minutes: PositiveFloat = 120
    """The longest time."""
    delay: NonNegativeFloat = 0.5
    """Seconds between two requests to a host, unless its robots.txt asks for more."""
    timeout: PositiveFloat = 30
    """The most seconds for one page."""


class Corpus(Source):
    """Training text: the keys of any source, and these."""

    crawl: (
        Annotated[list[Annotated[Template, AfterValidator(site_or_path)]], BeforeValidator(listed)]
        | None
    ) = None
    """Web sites, WARC files or folders of pages. With `monolingual`, their unpaired text."""
    limits: Limits = Limits()
    """With `crawl`: its bounds."""
    align: Literal["embeddings", "fast"] = "embeddings"
    """With `crawl`: align with the sentence encoder, or without a model."""
    mine: Name | None = None
    """Search this monolingual corpus for sentences that translate each other."""
    monolingual: bool = False
    """Its languages are not translations of each other."""
    lines: PositiveInt | None = None
    """Use only a fixed random sample of this many clean lines (default: all)."""
    clean: Rules = Rules()
    """Changes to the experiment's `clean` for this corpus."""

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.monolingual and self.one_file and not self.langs:
            raise ValueError("name the language of a monolingual file, as in `langs: [de]`")
        if self.monolingual and self.mine:
            raise ValueError("mining finds pairs, so it cannot be monolingual")
        if not self.crawl and (stray := self.model_fields_set & {"limits", "align"}):
            raise ValueError(f"{min(stray)} is a setting of `crawl`, and there is none")
        return self


class HeldOut(Source):
    """A validation or test set: the keys of any source, and these."""

    references: Annotated[list[Template], BeforeValidator(listed)] = []
    """For a test set: files with further references, line for line."""
    holdout: Name | None = None
    """Take the set from this parallel corpus."""
    size: PositiveInt = 1000
    """With `holdout`: how many pairs."""
    min_words: PositiveInt = 5
    """With `holdout`: the fewest words that a pair's longer side has."""

    def options(self) -> dict[str, Any]:
        """Allow no bad row by default: a score must be on the whole set."""
        return {"max_bad_rows": 0.0} | super().options()
