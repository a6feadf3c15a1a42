"""Read line-aligned files and TSV into a corpus, line for line."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from stillhouse.corpus.fetch import file_of
from stillhouse.corpus.folder import write_corpus
from stillhouse.errors import UserError
from stillhouse.languages import base_language
from stillhouse.progress import track
from stillhouse.text import Row, aligned, read_lines, without_controls

_HEADER_WORDS = {"source", "target", "src", "trg", "tgt"}


def read_aligned(out: Path, files: list[Path], langs: list[str]) -> None:
    """One file for each language."""
    files = [file_of(file) for file in files]
    rows = aligned([read_lines(file) for file in files], [str(file) for file in files])
    _write(out, langs, rows, files[0])


def read_table(out: Path, file: Path, columns: list[str], langs: list[str]) -> None:
    """One file with a tab-separated column for each of `columns`. Quotes are plain text."""
    file = file_of(file)
    _write(out, langs, _table_rows(file, columns, langs), file)


def _table_rows(file: Path, columns: list[str], langs: list[str]) -> Iterator[Row]:
    wanted = [columns.index(lang) for lang in langs]
    for number, line in enumerate(read_lines(file), 1):
        cells = line.split("\t")
        if not line.strip():
            continue
        if len(cells) < len(columns) or any(cells[len(columns) :]):
            raise UserError(
                f"{file}, line {number}: {len(cells)} tab-separated columns, "
                f"but `langs` names {len(columns)} ({', '.join(columns)})"
            )
        if number > 1 or not _is_header(cells[: len(columns)], columns, file):
            yield [cells[column] for column in wanted]


def _is_header(cells: list[str], columns: list[str], file: Path) -> bool:
    names = [cell.strip().lower() for cell in cells]
    found, expected = [base_language(name) for name in names], list(map(base_language, columns))
    if found != expected and sorted(found) == sorted(expected):
        raise UserError(f"{file}, line 1: its columns are {names}, but `langs` says {columns}")
    return found == expected or set(names) <= _HEADER_WORDS


def _write(out: Path, langs: list[str], rows: Iterable[Row], name: Path) -> None:
    if not write_corpus(out, langs, (list(map(without_controls, row)) for row in track(rows))):
        raise UserError(f"{name} is empty")
