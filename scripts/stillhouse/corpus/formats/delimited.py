"""Read plain text, TSV and CSV."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterator
from itertools import islice

from stillhouse.corpus.formats.file import File, Request, Unit
from stillhouse.corpus.formats.tables import NumberedRow, table_units
from stillhouse.errors import UserError
from stillhouse.text.lines import MAX_LINE_BYTES

_DELIMITERS = ",;\t|"
_MOST_LINES_IN_TSV_ROW = 100
_QUOTED = re.compile(r'"((?:[^"]++|"")*+)"')
_OPEN_QUOTE = re.compile(r'(?:^|\t)"(?:[^"\t]++|"")*+(?:\t|$)')
_TSV_ROW = re.compile(r'(?:(?:"(?:[^"]++|"")*+"|[^"\t\n]*+)(?:\t|\Z))++')

csv.field_size_limit(MAX_LINE_BYTES)


def read_text(file: File, request: Request) -> Iterator[Unit]:
    return ({request.langs[0]: line} for line in file.lines(request.bad))


def read_tsv(file: File, request: Request) -> Iterator[Unit]:
    """Read a TSV file. Quotes are plain text, but for those that only a spreadsheet would write."""
    if request.delimiter not in (None, "\t"):
        return read_csv(file, request)
    rows = _tsv_rows(file, request)
    if file.columns:
        rows = ((n, ["".join(cells[at:][:1]) for at in file.columns]) for n, cells in rows)
    return table_units(rows, file.name, request)


def _tsv_rows(file: File, request: Request) -> Iterator[NumberedRow]:
    start = file.first_lines()
    closed = (line for line in start if "\t" in line and not _OPEN_QUOTE.search(line))
    width = next((line.count("\t") + 1 for line in closed), len(request.order))
    throughout = _quoted_by_rule(start, width)

    def unquoted(cell: str) -> str:
        found = _QUOTED.fullmatch(cell)
        return found[1].replace('""', '"') if found and (throughout or '"' in found[1]) else cell

    lines = enumerate(file.lines(request.bad), 1)
    ahead: deque[tuple[int, str]] = deque()
    while row := ahead.popleft() if ahead else next(lines, None):
        number, line = row
        if '"' not in line:
            yield number, line.split("\t")
            continue
        if _OPEN_QUOTE.search(line):
            ahead.extend(islice(lines, _MOST_LINES_IN_TSV_ROW - len(ahead)))
            spanned = _through_closing_quote(line, ahead)
            cells = _spreadsheet_cells(spanned)
            # Lines that are rows as they stand are not merged for the sake of two stray quotes.
            whole = sum(each.count("\t") + 1 == width for each in spanned)
            if len(cells) == width and (throughout or whole < min(2, len(spanned))):
                for _ in spanned[1:]:
                    ahead.popleft()
                yield number, cells
                continue
        yield number, list(map(unquoted, line.split("\t")))


def _through_closing_quote(first: str, ahead: deque[tuple[int, str]]) -> list[str]:
    """Return the lines up to the one that closes all quotes, or just the first if none does."""
    lines, quotes = [first], first.count('"')
    for _, line in ahead:
        if quotes % 2 == 0:
            break
        lines.append(line)
        quotes += line.count('"')
    return [first] if quotes % 2 else lines


def _spreadsheet_cells(lines: list[str]) -> list[str]:
    """Return the cells of one row as a spreadsheet quotes it, or none if it is not such a row."""
    text = "\n".join(lines)
    return next(csv.reader([text], delimiter="\t")) if _TSV_ROW.fullmatch(text) else []


def _quoted_by_rule(start: list[str], width: int) -> bool:
    """Tell whether the first lines are quoted as a spreadsheet or pandas does it.

    They quote all cells, or exactly those with a quote, a tab or a line break, and Excel a comma.
    """
    if any(_OPEN_QUOTE.search(line) for line in start):
        ragged = any(line.count("\t") + 1 != width for line in start if line)
        try:
            rows = list(csv.reader((f"{line}\n" for line in start), delimiter="\t", strict=True))
        except csv.Error:
            return False
        return ragged and len(rows) > len(start) / 4 and {len(row) for row in rows} <= {0, width}
    cells = [cell for line in start for cell in line.split("\t") if cell and not cell.isdigit()]
    found = list(map(_QUOTED.fullmatch, cells))
    texts = [match[1] if match else cell for cell, match in zip(cells, found, strict=True)]
    quoted, special = list(map(bool, found)), ["," in text or '"' in text for text in texts]
    return sum(quoted) > 2 and (all(quoted) or quoted == special)


def read_csv(file: File, request: Request) -> Iterator[Unit]:
    """Read a CSV file. Spreadsheets write semicolons where the comma is the decimal mark."""
    delimiter = request.delimiter or _delimiter_of(file, request)
    return table_units(_csv_rows(file, request, delimiter), file.name, request)


def _csv_rows(file: File, request: Request, delimiter: str) -> Iterator[NumberedRow]:
    lines = (f"{line}\n" for line in file.lines(request.bad))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    done = 0
    while True:
        try:
            for cells in reader:
                yield done + 1, cells
                done = reader.line_num
            return
        except csv.Error as error:
            problem = f"{file.name}, line {done + 1}: not valid CSV: {error}"
            for number in range(done, reader.line_num):  # an unclosed quote takes many lines
                request.bad.drop("not valid CSV", [f"line {number + 1}"], problem)
            done = reader.line_num


def _delimiter_of(file: File, request: Request) -> str:
    """Choose the delimiter that splits the first rows most evenly, and is not punctuation."""
    start = [f"{line}\n" for line in file.first_lines()]
    if start and (declared := re.fullmatch(r'"?sep=(.)"?\n', start[0])):
        return declared[1]

    def merit(delimiter: str) -> tuple[int, bool, bool]:
        try:
            rows = [row for row in csv.reader(start, delimiter=delimiter) if row[1:]]
        except csv.Error:
            rows = []
        [(width, count)] = Counter(map(len, rows)).most_common(1) or [(0, 0)]
        spaced = sum(any(cell[:1] == " " for cell in row[1:]) for row in rows)
        decimal = sum(row[0][-1:].isdigit() and row[1][:1].isdigit() for row in rows)
        punctuation = delimiter != "\t" and 2 * spaced + (delimiter == ",") * 2 * decimal > count
        return count, not punctuation, width == len(request.order)

    merits = {delimiter: merit(delimiter) for delimiter in _DELIMITERS}
    best = [delimiter for delimiter in merits if merits[delimiter] == max(merits.values())]
    if len(best) > 1 and merits[best[0]][0]:
        raise UserError(
            f"{file.name}: its cells could be separated by {' or '.join(map(repr, best))}; "
            "choose with `delimiter` or `import --delimiter`"
        )
    return best[0]
