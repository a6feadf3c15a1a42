"""The file that a reader is given, and what is asked of it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from stillhouse.corpus.formats.bad_rows import BadRows
from stillhouse.text.lines import read_lines

Unit = dict[str, str]  # one text, by language code
UNNAMED = "?"  # in place of the code of a translation whose language the file does not give
SAMPLED_ROWS = 200  # how far a reader looks ahead to learn how a table is written


class File(NamedTuple):
    path: Path
    name: str  # for messages; a download or an archive's member has another path
    format: str | None = None  # none means plain text, or a table if it has several languages
    lang: str | None = None  # if it holds only one
    columns: tuple[int, ...] = ()  # the only ones to read, of a table without a header
    found: bool = False  # in a folder or an archive, so the user did not choose its place in line

    def lines(self, bad: BadRows | None = None) -> Iterator[str]:
        """Read the lines. Bytes that are not UTF-8 are an error, unless `bad` allows some."""
        return read_lines(self.path, self.name, bad.note if bad and bad.allowed else None)

    def first_lines(self, count: int = SAMPLED_ROWS) -> list[str]:
        """Look ahead. Bad bytes are left for the real reading to report."""
        return list(islice(read_lines(self.path, self.name, lambda _: None), count))


@dataclass(frozen=True)
class Request:
    """What to read. Languages are spelled as the user says that the file spells them."""

    langs: tuple[str, ...]
    order: tuple[str, ...]  # the languages of the columns, where a table does not name them
    bad: BadRows
    columns: Mapping[str, str | int] = field(default_factory=dict)  # names, or numbers from 1
    delimiter: str | None = None
    sheet: str | None = None
