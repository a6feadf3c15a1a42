"""Look a corpus up in `resources/starter/corpora.yaml`, which has what no index says."""

import re
from functools import cache
from typing import Any, Literal

from stillhouse.config.yaml_file import read_yaml
from stillhouse.runtime.paths import RESOURCES

FOLDER = RESOURCES / "starter"


@cache
def _table() -> dict[str, Any]:
    return read_yaml(FOLDER / "corpora.yaml")


def _matches(pattern: str, name: str) -> bool:
    return bool(re.fullmatch(pattern, name, re.IGNORECASE))


def common_name(corpus: str, release: str) -> str:
    """Return the name that all releases and copies of a corpus share."""
    for pattern, name in _table()["names"].items():
        if match := re.fullmatch(f"(?:{pattern})(?:/.*)?", f"{corpus}/{release}", re.IGNORECASE):
            return str(match.expand(name)).lower()
    return corpus.lower().replace("/", "-")


def is_test_set(name: str) -> bool:
    return _matches(_table()["tests"], name)


def is_part_of(name: str, whole: str) -> bool:
    """Tell whether a corpus of mtdata's is a part of one that OPUS has whole."""
    return whole in _table()["parts"] and _matches(_table()["parts"][whole], name)


def contents_of(name: str, listed: list[str]) -> list[str]:
    """Return those of the listed corpora that a collection contains."""
    patterns = [parts for whole, parts in _table()["collections"].items() if _matches(whole, name)]
    return [other for parts in patterns for other in listed if _matches(parts, other)]


def drawback(name: str, kind: Literal["noisy", "unsuited"]) -> str | None:
    """Say why a corpus is noisy or unsuited, if it is."""
    return next((why for why, names in _table()[kind].items() if _matches(names, name)), None)
