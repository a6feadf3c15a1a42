"""Read Excel and OpenDocument workbooks, through calamine."""

import zipfile
from collections.abc import Iterator
from io import BytesIO
from typing import Any

from stillhouse.corpus.formats.file import File, Request, Unit
from stillhouse.corpus.formats.header import MissingColumn
from stillhouse.corpus.formats.tables import NumberedRow, Table
from stillhouse.errors import UserError
from stillhouse.runtime.progress import log
from stillhouse.text.lines import opened

MAX_WORKBOOK_BYTES = 1_000_000_000  # unpacked; a sheet is held in memory


def read_workbook(file: File, request: Request) -> Iterator[Unit]:
    """Read the chosen sheet, or the only one, or else each whose header names the languages."""
    from python_calamine import CalamineError, CalamineWorkbook

    with opened(file.path, file.name) as stream:
        content = BytesIO(stream.read(MAX_WORKBOOK_BYTES + 1))
    try:
        if _unpacked_bytes(content) > MAX_WORKBOOK_BYTES:
            raise UserError(f"{file.name} unpacks to over {MAX_WORKBOOK_BYTES:,} bytes; use CSV")
        content.seek(0)
        with CalamineWorkbook.from_filelike(content) as book:
            tables = {
                name: Table(_rows(book, name, request), f"{file.name}, sheet {name}", request)
                for name in _sheet_names(book, file, request.sheet)
            }
            yield from _units({name: t for name, t in tables.items() if not t.empty}, file)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise UserError(f"{file.name} is not a workbook that can be read: {error}") from None


def _unpacked_bytes(content: BytesIO) -> int:
    if not zipfile.is_zipfile(content):
        return len(content.getbuffer())
    with zipfile.ZipFile(content) as zipped:
        return sum(member.file_size for member in zipped.infolist())


def _sheet_names(book: Any, file: File, chosen: str | None) -> list[str]:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    if chosen and chosen not in book.sheet_names:
        raise UserError(f"{file.name} has no sheet {chosen}; it has {', '.join(book.sheet_names)}")
    usual = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
    shown = [sheet.name for sheet in book.sheets_metadata if (sheet.typ, sheet.visible) == usual]
    return [chosen] if chosen else shown


def _units(tables: dict[str, Table], file: File) -> Iterator[Unit]:
    headers = {name: table.find_header() for name, table in tables.items()}
    read = [name for name in tables if headers[name] or len(tables) == 1]
    if tables and not read:
        raise MissingColumn(
            f"{file.name}: no header names the languages, so the text could be on sheet "
            f"{' or '.join(tables)}; choose with `sheet` or `import --sheet`"
        )
    if skipped := [name for name in tables if name not in read]:
        log.warning(f"{file.name}: no header names the languages on sheet {', '.join(skipped)}")
    for name in read:
        yield from tables[name].units(headers[name])


def _rows(book: Any, name: str, request: Request) -> Iterator[NumberedRow]:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    if sheet.start is None:
        return
    # calamine leaves out empty columns at the left, which a user counts when giving a number.
    margin = [""] * sheet.start[1] if request.columns else []
    for number, cells in enumerate(sheet.iter_rows(), 1):
        yield number, margin + [cell if type(cell) is str else _shown(cell) for cell in cells]


def _shown(value: object) -> str:
    """Write a number or a date as text. A workbook stores 5 as 5.0."""
    return f"{value:.15g}" if isinstance(value, float) else str(value)
