"""Where text comes from: files, pinned URLs, catalogues in wheels, or a share of a corpus."""

import re
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, model_validator

from stillhouse.config.recipe import Settings

LANGUAGE = r"[a-z]{2,3}(?:[_-](?:[A-Z][a-z]{3}|[A-Z]{2}|[0-9]{3}))*"
_PLACEHOLDERS = ("lang", "src", "trg", "pair")


def _matching(pattern: str, expected: str) -> AfterValidator:
    def check(value: str) -> str:
        if not re.fullmatch(pattern, value):
            raise ValueError(f"{value!r} is not {expected}")
        return value

    return AfterValidator(check)


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _known_placeholders(template: str) -> str:
    for name in re.findall(r"\{(\w*)\}", template):
        if name not in _PLACEHOLDERS:
            raise ValueError(f"{{{name}}} is unknown; choose from {', '.join(_PLACEHOLDERS)}")
    return template


Language = Annotated[str, _matching(LANGUAGE, "a language code such as de, deu or zh-Hans")]
Pair = Annotated[str, _matching(f"{LANGUAGE}-{LANGUAGE}", "a pair such as en-de or en-zh-Hans")]
Name = Annotated[
    str,
    BeforeValidator(lambda value: str(value) if type(value) is int else value),
    _matching(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,59}", "a name of up to 60 letters, digits and _.-"),
]
Names = Annotated[list[Name], BeforeValidator(_listed), Field(min_length=1)]
Pairs = Annotated[list[Pair], BeforeValidator(_listed), Field(min_length=1)]
Sha256 = Annotated[
    str, BeforeValidator(lambda v: str(v).lower()), _matching("[0-9a-f]{64}", "a SHA-256")
]
Template = Annotated[str, AfterValidator(_known_placeholders)]
Requirement = Annotated[str, _matching(r"\w[\w.-]*==\w[\w.!+]*", "a pin such as django==5.2")]


def split_pair(pair: str) -> tuple[str, str]:
    match = re.fullmatch(f"({LANGUAGE})-({LANGUAGE})", pair)
    assert match, "validated with the config"
    return match[1], match[2]


def fill(template: str, pair: tuple[str, str], lang: str = "") -> str:
    values = {"lang": lang, "src": pair[0], "trg": pair[1], "pair": "-".join(pair)}
    return re.sub(r"\{(\w+)\}", lambda match: values[match[1]], template)


def file_name(url: str) -> str:
    return urlsplit(url).path.rpartition("/")[2]


class Source(Settings):
    """Text in one or more languages. Give exactly one of `path`, `url`, `wheels` and `holdout`."""

    path: Template | dict[Language, Template] | None = None
    """Line-aligned files (a name with `{lang}`, or a name for each language), or one TSV file."""
    url: Template | dict[Language, Template] | None = None
    """The same, to download."""
    sha256: Sha256 | dict[str, Sha256] | None = None
    """The checksum of the URL, or one for each language or file name."""
    wheels: dict[Requirement, Sha256] | None = None
    """Wheels, by version and checksum, whose gettext catalogues are read."""
    langs: Annotated[list[Language], BeforeValidator(_listed)] | None = None
    """The languages that it has (default: all). For TSV, the order of its columns."""

    @property
    def location(self) -> str | dict[str, str] | None:
        return self.path or self.url

    @property
    def one_file(self) -> bool:
        return isinstance(self.location, str) and "{lang}" not in self.location

    def has(self, lang: str) -> bool:
        named = isinstance(self.location, str | None) or lang in self.location
        return named and (self.langs is None or lang in self.langs)

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        kinds = [k for k in ("path", "url", "wheels", "holdout") if k in type(self).model_fields]
        if sum(bool(getattr(self, kind)) for kind in kinds) != 1:
            raise ValueError(f"give exactly one of {', '.join(kinds)}")
        if self.sha256 and not self.url:
            raise ValueError("sha256 pins a url, and there is none")
        if self.one_file and not self.langs and "{" not in str(self.location):
            raise ValueError(
                f"say which languages {self.location} holds, as in `langs: [en, de]`, "
                "or put {lang} in its name"
            )
        return self


class Corpus(Source):
    """Training text."""

    monolingual: bool = False
    """Its languages are not translations of each other."""

    @model_validator(mode="after")
    def _one_language_a_file(self) -> Self:
        if self.monolingual and self.one_file and len(self.langs or []) != 1:
            raise ValueError("a monolingual file has one language; name it, as in `langs: [de]`")
        return self


class HeldOut(Source):
    """A validation or test set. Its sentences are removed from all training text."""

    holdout: Name | None = None
    """Take the set from this parallel corpus."""
    size: PositiveInt = 1000
    """With `holdout`: how many pairs."""
    min_words: PositiveInt = 5
    """With `holdout`: the fewest words that a pair's longer side has."""
