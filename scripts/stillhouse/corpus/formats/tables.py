"""Plain text, TSV, CSV, JSON Lines and Parquet."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, islice
from typing import Any

from stillhouse.corpus.formats.file import File, Unit
from stillhouse.errors import UserError
from stillhouse.text.languages import base_language, closest, is_language, language_names

_TITLE_ROWS, _SAMPLED_ROWS = 5, 200
_QUOTED = re.compile(r'"((?:[^"]++|"")*+)"')
_ROLES = (
    {"source", "src", "source_text", "source text", "original", "text", "sentence"},
    {"target", "trg", "tgt", "target_text", "target text", "translation"},
)


def read_text(file: File, langs: Sequence[str]) -> Iterator[Unit]:
    return ({langs[0]: line} for line in file.lines())


def read_tsv(file: File, langs: Sequence[str]) -> Iterator[Unit]:
    """Quotes are plain text, but for those that only a spreadsheet would write."""
    start = [cell for line in islice(file.lines(), _SAMPLED_ROWS) for cell in line.split("\t")]
    throughout = _quoted_by_rule([cell for cell in start if cell and not cell.isdigit()])

    def unquoted(cell: str) -> str:
        found = _QUOTED.fullmatch(cell)
        return found[1].replace('""', '"') if found and (throughout or '"' in found[1]) else cell

    rows = (
        list(map(unquoted, line.split("\t"))) if '"' in line else line.split("\t")
        for line in file.lines()
    )
    if file.columns:
        rows = (["".join(row[column:][:1]) for column in file.columns] for row in rows)
    return _units(enumerate(rows, 1), file, langs)


def _quoted_by_rule(cells: list[str]) -> bool:
    """Whether all cells are quoted, or as by Excel exactly those with a comma or a quote."""
    found = list(map(_QUOTED.fullmatch, cells))
    texts = [match[1] if match else cell for cell, match in zip(cells, found, strict=True)]
    quoted, special = list(map(bool, found)), ["," in text or '"' in text for text in texts]
    return sum(quoted) > 2 and (all(quoted) or quoted == special)


def read_csv(file: File, langs: Sequence[str]) -> Iterator[Unit]:
    """Spreadsheets write semicolons where the comma is the decimal mark."""
    start = [f"{line}\n" for line in islice(file.lines(), 50)]

    def evenness(delimiter: str) -> int:
        widths = Counter(len(row) for row in csv.reader(start, delimiter=delimiter) if row[1:])
        return max(widths.values(), default=0)

    reader = csv.reader([])
    try:
        lines = (f"{line}\n" for line in file.lines())
        delimiter = max(",;\t", key=evenness)
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
        yield from _units(((reader.line_num, row) for row in reader), file, langs)
    except csv.Error as error:
        raise UserError(f"{file.name}, line {reader.line_num}: not valid CSV: {error}") from None


def _units(
    rows: Iterable[tuple[int, list[str]]], file: File, langs: Sequence[str]
) -> Iterator[Unit]:
    filled = (row for row in rows if any(row[1]) and not "".join(row[1]).isspace())
    if not (start := _from_header(list(islice(filled, _TITLE_ROWS + 1)), file, langs)):
        return
    first = start[0]
    header = _columns(tuple(first[1]), tuple(langs))
    names = tuple(cell.strip() for cell in first[1])
    if not header and sum(map(is_language, names)) > 1 and any(closest(x, names) for x in langs):
        raise UserError(f"{file.name}: its columns are {', '.join(names)}, not {', '.join(langs)}")
    columns = header or dict(enumerate(langs))
    width = len(first[1]) if header else len(langs)
    for number, cells in chain(start, filled):
        if len(cells) <= max(columns) or any(cells[width:]):
            expected = "its header has" if header else f"the languages ({', '.join(langs)}) need"
            raise UserError(f"{file.name}, line {number}: {len(cells)} columns; {expected} {width}")
        if not (header and cells == first[1]):  # joined files repeat the header
            yield {lang: cells[column].strip() for column, lang in columns.items()}


def _from_header(
    start: list[tuple[int, list[str]]], file: File, langs: Sequence[str]
) -> list[tuple[int, list[str]]]:
    """The first rows, without a title that stands above the names of the columns."""
    for at, (number, cells) in enumerate(start if len(langs) > 1 else []):
        if named := _columns(tuple(cells), tuple(langs)):
            if all(sum(map(bool, above)) == 1 for _, above in start[:at]):
                return start[at:]
            if all(is_language(cells[column].strip()) for column in named):
                raise UserError(f"{file.name}, line {number}: a header; remove the rows above it")
    return start


@lru_cache(64)
def _columns(names: tuple[str, ...], langs: tuple[str, ...]) -> dict[int, str]:
    """The language of each useful column, if these are the names of columns."""
    names = tuple(name.strip() for name in names)
    found = {lang: _column_of(lang, names) for lang in langs}
    if None not in found.values() and len(set(found.values())) == len(langs):
        return {column: lang for lang, column in found.items() if column is not None}
    lowered = [name.lower() for name in names]
    roles = [next((n for n, name in enumerate(lowered) if name in role), -1) for role in _ROLES]
    if min(roles[: len(langs)]) >= 0 and len(langs) <= 2:
        return dict(zip(roles, langs, strict=False))
    return {}


def _column_of(lang: str, names: tuple[str, ...]) -> int | None:
    """The column called `de`, `de-DE`, `text_de`, `translation.de`, `German` or `Deutsch`."""
    words = [re.split(r"[_.]| \(", name.lower()) if len(name) < 30 else [] for name in names]
    if code := closest(lang, tuple(name for name in names if " " not in name)):
        return names.index(code)
    if any(base_language(name) == base_language(lang) for name in names):  # in another script
        return None
    for number, parts in enumerate(words):
        if parts and base_language(parts[-1]) == base_language(lang) and " " not in parts[-1]:
            return number
    single = [parts[0] if parts and parts[0].isalpha() else "" for parts in words]
    return next((n for n, word in enumerate(single) if word and word in language_names(lang)), None)


def read_json_lines(file: File, langs: Sequence[str]) -> Iterator[Unit]:
    for number, line in enumerate(file.lines(), 1):
        if line.strip():
            try:
                record = json.loads(line)
            except (ValueError, RecursionError) as error:
                cause = getattr(error, "msg", "it is nested too deeply")
                raise UserError(f"{file.name}, line {number}: not JSON Lines: {cause}") from None
            yield _unit(record, langs, f"{file.name}, line {number}")


def read_parquet(file: File, langs: Sequence[str]) -> Iterator[Unit]:
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(file.path) as table:
            for batch in table.iter_batches(2000):
                yield from (_unit(record, langs, file.name) for record in batch.to_pylist())
    except pyarrow.ArrowException as error:
        raise UserError(f"{file.name}: {error}") from None


def _unit(record: Any, langs: Sequence[str], place: str) -> Unit:
    """From `["a", "b"]`, `{"en": ...}`, `{"source": ...}` or `{"translation": {"en": ...}}`."""
    if isinstance(record, list) and len(record) == len(langs):
        record = dict(zip(langs, record, strict=True))
    if not isinstance(record, dict):
        raise UserError(f"{place}: expected a record with {' and '.join(langs)}")
    fields = dict(record)
    for name, value in record.items():
        if isinstance(value, Mapping):
            del fields[name]
            fields = {**value, **fields}
    values = list(fields.values())
    columns = _columns(tuple(fields), tuple(langs))
    unit = {lang: values[column] for column, lang in columns.items()} or fields
    # JSON can spell half of a surrogate pair, which is no character.
    texts = {code: text for code, text in unit.items() if isinstance(text, str)}
    return {code: text.encode(errors="replace").decode() for code, text in texts.items()}
