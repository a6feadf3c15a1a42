"""A file to read."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from stillhouse.text.lines import read_lines

Unit = dict[str, str]  # one text, by language code
UNNAMED = "?"  # in place of the code of a translation whose language the file does not give


class File(NamedTuple):
    path: Path
    name: str  # for messages; a download or an archive's member has another path
    format: str | None = None  # none means plain text, or a table if it has several languages
    lang: str | None = None  # if it holds only one
    columns: tuple[int, ...] = ()  # the only ones to read, of a table without a header

    def lines(self) -> Iterator[str]:
        return read_lines(self.path, self.name)
