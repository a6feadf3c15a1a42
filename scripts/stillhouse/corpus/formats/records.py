"""Read JSON Lines, JSON arrays and Parquet, whose records name their own columns."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from stillhouse.corpus.formats.file import SAMPLED_ROWS, File, Request, Unit
from stillhouse.corpus.formats.header import Header
from stillhouse.errors import UserError
from stillhouse.text.lines import opened

MAX_ARRAY_BYTES = 100_000_000
_MOST_KINDS_OF_RECORD = 10_000
Record = dict[str, str]


def read_json(file: File, request: Request) -> Iterator[Unit]:
    """Read a record from each line, or all from one array."""
    start = "".join("".join(line[:100].split()) for line in file.first_lines(5))
    values = _array(file) if start.startswith(("[{", '[["')) else _json_lines(file, request)
    return _units(_records(values, file, request), file, request)


def _json_lines(file: File, request: Request) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(file.lines(request.bad), 1):
        try:
            yield number, json.loads(line)
        except (ValueError, RecursionError) as error:
            if line.strip():
                problem = f"{file.name}, line {number}: not JSON Lines: {_cause(error)}"
                request.bad.drop("not valid JSON", [line], problem)


def _array(file: File) -> Iterable[tuple[int, Any]]:
    with opened(file.path, file.name) as stream:
        content = stream.read(MAX_ARRAY_BYTES + 1)
    if len(content) > MAX_ARRAY_BYTES:
        raise UserError(f"{file.name} is over {MAX_ARRAY_BYTES:,} bytes; save it as JSON Lines")
    try:
        return enumerate(json.loads(content), 1)
    except (ValueError, RecursionError) as error:
        line = f", line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise UserError(f"{file.name}{line}: not JSON: {_cause(error)}") from None


def _cause(error: Exception) -> str:
    nested = isinstance(error, RecursionError)
    return "it is nested too deeply" if nested else getattr(error, "msg", str(error))


def read_parquet(file: File, request: Request) -> Iterator[Unit]:
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(file.path) as table:
            values = (value for batch in table.iter_batches(2000) for value in batch.to_pylist())
            yield from _units(_records(enumerate(values, 1), file, request), file, request)
    except (pyarrow.ArrowException, UnicodeDecodeError) as error:
        raise UserError(f"{file.name}: {error}") from None


def _records(values: Iterable[tuple[int, Any]], file: File, request: Request) -> Iterator[Record]:
    """Flatten `{"translation": {"en": ...}}` to `translation.en`, and name the items of a list."""
    for number, value in values:
        if isinstance(value, list) and (request.columns or len(value) == len(request.order)):
            names = map(str, range(len(value))) if request.columns else request.order
            value = dict(zip(names, value, strict=True))
        if not isinstance(value, dict):
            expected = f"expected a record with {' and '.join(request.langs)}"
            request.bad.drop("not a record", [str(value)], f"{file.name}, row {number}: {expected}")
            continue
        record = {}
        for key, item in value.items():
            if type(item) is dict:
                for inner, text in item.items():
                    record[f"{key}.{inner}"] = text if type(text) is str else ""
            else:
                record[key] = item if type(item) is str else str(item) if type(item) is int else ""
        yield record


def _units(records: Iterator[Record], file: File, request: Request) -> Iterator[Unit]:
    """Choose columns once for each set of keys. A record that lacks a language has no text."""
    start = list(islice(records, SAMPLED_ROWS))
    every_key = list(dict.fromkeys(key for record in start for key in record))
    values = [[record.get(key, "") for key in every_key] for record in start]
    # Where records name their languages, `source` does not stand in for a missing one.
    by_role = not Header(every_key, values, request, file.name).names_all_languages()
    makers: dict[tuple[str, ...], Callable[[Sequence[str]], Unit] | None] = {}
    unread: UserError | None = None
    any_read = False
    for record in chain(start, records):
        keys = tuple(record)
        if keys not in makers:
            if len(makers) > _MOST_KINDS_OF_RECORD:
                makers.clear()
            below = [[each.get(key, "") for key in keys] for each in (record, *start)]
            header = Header(keys, below, request, file.name)
            layout = header.layout(certain=True, by_role=by_role)
            makers[keys] = layout.unit_maker() if layout else None
            any_read = any_read or bool(layout)
            unread = unread or header.missing(f"has no text in {' and '.join(request.langs)}")
        maker = makers[keys]
        yield maker(list(record.values())) if maker else {}
    if unread and not any_read:
        raise unread
