"""The reader of each format, and what a file's name says about it."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePosixPath

from stillhouse.corpus.formats import gettext, markup, subtitles, tables
from stillhouse.corpus.formats.file import File, Unit
from stillhouse.errors import UserError
from stillhouse.text.languages import base_language, closest

# A reader is told the languages that the user named, for columns that the file leaves unnamed.
READERS: dict[str, Callable[[File, Sequence[str]], Iterator[Unit]]] = {
    "txt": tables.read_text,
    "tsv": tables.read_tsv,
    "csv": tables.read_csv,
    "jsonl": tables.read_json_lines,
    "parquet": tables.read_parquet,
    "xml": markup.read_xml,
    "sgm": markup.read_sgm,
    "po": gettext.read_catalogue,
    "mo": gettext.read_catalogue,
    "srt": subtitles.read_subtitles,
    "vtt": subtitles.read_subtitles,
}
_COMPRESSED = re.compile(r"\.(gz|bz2|xz|zst)$", re.IGNORECASE)
_SUFFIXES = {name: name for name in READERS} | {
    **dict.fromkeys(("tmx", "xlf", "xliff", "sdlxliff", "mqxliff"), "xml"),
    **dict.fromkeys(("json", "ndjson"), "jsonl"),
    "sgml": "sgm",
    "tab": "tsv",
}


def check_format(key: str, name: str | None) -> None:
    if name and name not in READERS:
        raise UserError(f"{key}: no format {name}; choose from {', '.join(READERS)}")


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
