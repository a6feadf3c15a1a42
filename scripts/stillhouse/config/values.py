"""The kinds of value in a config: names, languages, checksums and file templates."""

import re
from collections.abc import Mapping
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field

from stillhouse.text.languages import LANGUAGE

_PLACEHOLDERS = ("lang", "src", "trg", "pair")


def _matching(pattern: str, expected: str) -> AfterValidator:
    def check(value: str) -> str:
        if not re.fullmatch(pattern, value):
            raise ValueError(f"{value!r} is not {expected}")
        return value

    return AfterValidator(check)


def listed(value: object) -> object:
    """Let one value stand for a list of one."""
    return value if isinstance(value, list | tuple | None) else [value]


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
Names = Annotated[list[Name], BeforeValidator(listed), Field(min_length=1)]
Pairs = Annotated[list[Pair], BeforeValidator(listed), Field(min_length=1)]
Sha256 = Annotated[
    str, BeforeValidator(lambda v: str(v).lower()), _matching("[0-9a-f]{64}", "a SHA-256")
]
Template = Annotated[str, AfterValidator(_known_placeholders)]
Requirement = Annotated[str, _matching(r"\w[\w.-]*==\w[\w.!+]*", "a pin such as django==5.2")]


def split_pair(pair: str) -> tuple[str, str]:
    """Split a pair such as `en-zh-Hans` into its two languages."""
    match = re.fullmatch(f"({LANGUAGE})-({LANGUAGE})", pair)
    assert match, "validated with the config"
    return match[1], match[2]


def fill(template: str, pair: tuple[str, str], lang: str = "") -> str:
    """Fill in a template's `{lang}`, `{src}`, `{trg}` and `{pair}`."""
    values = {"lang": lang, "src": pair[0], "trg": pair[1], "pair": "-".join(pair)}
    return re.sub(r"\{(\w+)\}", lambda match: values[match[1]], template)


def file_name(url: str) -> str:
    return urlsplit(url).path.rpartition("/")[2]


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Put settings on top of others. Mappings are merged, and anything else is replaced."""
    result = dict(base)
    for key, value in changes.items():
        both = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        result[key] = merged(base[key], value) if both else value
    return result
