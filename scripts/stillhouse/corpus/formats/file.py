"""A file to read, and what its name says about it."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple, get_args

from stillhouse.config.sources import Format
from stillhouse.languages import base_language, closest
from stillhouse.text import read_lines

Unit = dict[str, str]  # one text, by language code
UNNAMED = "?"  # in place of the code of a translation whose language the file does not give

_COMPRESSED = re.compile(r"\.(gz|bz2|xz|zst)$", re.IGNORECASE)
_SUFFIXES = {name: name for name in get_args(Format)} | {
    **dict.fromkeys(("tmx", "xlf", "xliff", "sdlxliff", "mqxliff"), "xml"),
    **dict.fromkeys(("json", "ndjson"), "jsonl"),
    "sgml": "sgm",
    "tab": "tsv",
}


class File(NamedTuple):
    path: Path
    name: str  # for messages; a download or an archive's member has another path
    format: str | None = None  # none means plain text, or a table if it has several languages
    lang: str | None = None  # if it holds only one
    columns: tuple[int, ...] = ()  # the only ones to read, of a table without a header

    def lines(self) -> Iterator[str]:
        return read_lines(self.path, self.name)


def _name_parts(name: str) -> list[str]:
    return _COMPRESSED.sub("", PurePosixPath(name).name).split(".")


def format_of(name: str) -> str | None:
    found = _SUFFIXES.get(_name_parts(name)[-1].lower())
    return None if found == "txt" else found


def language_of(name: str, langs: Sequence[str]) -> str | None:
    """Which of `langs` a name such as `train.de-en.de.gz` or `news_deu.txt` ends in."""
    parts = _name_parts(name)
    last = parts[-2] if len(parts) > 1 and parts[-1].lower() in _SUFFIXES else parts[-1]
    words = re.split("[_-]", last)
    if last in langs:
        return last
    if len({base_language(word) for word in words} & set(map(base_language, langs))) > 1:
        return None
    codes = [last, words[-1]] if len(words) < 3 else ["-".join(words[-2:]), words[-1]]
    return next((lang for lang in langs if closest(lang, tuple(codes))), None)
