"""List the reader of each format, and tell a file's format from its name."""

import re
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath

from stillhouse.corpus.formats import delimited, gettext, markup, records, spreadsheets, subtitles
from stillhouse.corpus.formats.file import File, Request, Unit
from stillhouse.errors import UserError

READERS: dict[str, Callable[[File, Request], Iterator[Unit]]] = {
    "txt": delimited.read_text,
    "tsv": delimited.read_tsv,
    "csv": delimited.read_csv,
    "jsonl": records.read_json,
    "parquet": records.read_parquet,
    "xlsx": spreadsheets.read_workbook,
    "ods": spreadsheets.read_workbook,
    "xml": markup.read_xml,
    "sgm": markup.read_sgm,
    "po": gettext.read_catalogue,
    "mo": gettext.read_catalogue,
    "srt": subtitles.read_subtitles,
    "vtt": subtitles.read_subtitles,
}
ONE_LANGUAGE = ("txt", "sgm", "srt", "vtt")
_COMPRESSED = re.compile(r"\.(gz|bz2|xz|zst)$", re.IGNORECASE)
_SUFFIXES = {name: name for name in READERS} | {
    **dict.fromkeys(("tmx", "xlf", "xliff", "sdlxliff", "mqxliff"), "xml"),
    **dict.fromkeys(("json", "ndjson"), "jsonl"),
    **dict.fromkeys(("xls", "xlsm", "xlsb"), "xlsx"),
    "sgml": "sgm",
    "tab": "tsv",
}


def check_format(key: str, name: str | None) -> None:
    if name and name not in READERS:
        raise UserError(f"{key}: no format {name}; choose from {', '.join(READERS)}")


def format_of(name: str) -> str | None:
    """Return the format that a file's suffix names. Plain text and unknown suffixes give none."""
    found = _SUFFIXES.get(PurePosixPath(_COMPRESSED.sub("", name)).suffix[1:].lower())
    return None if found == "txt" else found


def stem_of(name: str) -> str:
    """Return a file's name without the suffixes of its format and compression."""
    path = PurePosixPath(_COMPRESSED.sub("", name))
    return path.stem if path.suffix[1:].lower() in _SUFFIXES else path.name
