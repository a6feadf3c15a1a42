"""Turn the rows of any table, with or without a header, into texts by language."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from stillhouse.corpus.formats.file import SAMPLED_ROWS, Request, Unit
from stillhouse.corpus.formats.header import Header, Layout, how_to_choose_columns
from stillhouse.errors import UserError
from stillhouse.runtime.progress import log

NumberedRow = tuple[int, list[str]]  # the line where a row begins, and its cells
_TITLE_ROWS = 10


class Table:
    """A table whose first rows have been read, to find its header. `name` is for messages."""

    def __init__(self, rows: Iterable[NumberedRow], name: str, request: Request) -> None:
        self.name, self._request = name, request
        self._rest = (row for row in rows if any(map(str.strip, row[1])))
        self._start = list(islice(self._rest, SAMPLED_ROWS))
        self.empty = not self._start

    def _header(self, at: int) -> Header:
        below = [cells for _, cells in self._start[at + 1 :]]
        return Header(self._start[at][1], below, self._request, self.name)

    def find_header(self) -> tuple[int, Layout] | None:
        """Return the header's place among the rows, below any title, and what it says."""
        filled = [sum(map(bool, cells)) for _, cells in self._start]
        for at, (number, cells) in enumerate(self._start[: _TITLE_ROWS + 1]):
            below_title = all(count < filled[at] for count in filled[:at])
            if below_title and (layout := self._header(at).layout()):
                return at, layout
            if not below_title and len(cells) > 1 and self._has_only_codes(cells):
                raise UserError(f"{self.name}, line {number}: a header; remove the rows above it")
        return None

    def _has_only_codes(self, cells: list[str]) -> bool:
        order = self._request.order
        return len(order) > 1 and set(order) <= {cell.strip().lower() for cell in cells}

    def units(self, found: tuple[int, Layout] | None) -> Iterator[Unit]:
        """Yield the texts of each row, given what `find_header` found."""
        if self.empty:
            return
        order, header, start = self._request.order, None, self._start
        if found:
            at, layout = found
            header, start = start[at][1], start[at + 1 :]
            if not start:
                log.warning(f"{self.name} has a header and no rows")
            width, expected = len(header), f"its header has {len(header)}"
        elif self._request.columns:
            layout = self._header(0).positions()
            width = Counter(len(cells) for _, cells in start).most_common(1)[0][0]
            expected = f"most rows have {width}"
        else:
            layout, width = self._header(0).positions(), len(order)
            expected = f"the languages ({', '.join(order)}) need {width}"
            if all(any(cells[width:]) for _, cells in start):
                first = ", ".join(cell[:30] for cell in start[0][1][:30])
                expected += f", and no header names them: {first}. {how_to_choose_columns(order)}"
            elif all(len(cells) == 1 for _, cells in start) and width > 1:
                expected += "; name what separates them with `delimiter` or `import --delimiter`"
        unit_of, needed = layout.unit_maker(), max(layout.last + 1, 0 if found else width)
        for number, cells in chain(start, self._rest):
            if len(cells) != width and (len(cells) < needed or any(cells[width:])):
                problem = f"{self.name}, line {number}: {len(cells)} columns; {expected}"
                self._request.bad.drop("wrong number of columns", cells, problem)
            elif cells != header:  # joined files repeat the header
                yield unit_of(cells)


def table_units(rows: Iterable[NumberedRow], name: str, request: Request) -> Iterator[Unit]:
    table = Table(rows, name, request)
    return table.units(table.find_header())
