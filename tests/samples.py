"""Small files in the formats that corpora come in."""

import io
import tarfile
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.sax.saxutils import escape

from stillhouse.corpus.formats.file import File
from stillhouse.corpus.formats.readers import format_of
from stillhouse.corpus.funnel import Funnel
from stillhouse.corpus.read import Options, Reader


def tmx(rows, codes=("en", "de"), doctype=""):
    units = (zip(codes, row, strict=False) for row in rows)
    cells = (
        "".join(f'<tuv xml:lang="{c}"><seg>{x}</seg></tuv>' for c, x in unit) for unit in units
    )
    return f"{doctype}<tmx><body>{''.join(f'<tu>{cell}</tu>' for cell in cells)}</body></tmx>"


def zipped(members):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def tarred(members, link=None):
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w:gz") as archive:
        for name, content in members.items():
            (info := tarfile.TarInfo(name)).size = len(content.encode())
            archive.addfile(info, io.BytesIO(content.encode()))
        if link:
            (info := tarfile.TarInfo("link.tsv")).type, info.linkname = tarfile.SYMTYPE, str(link)
            archive.addfile(info)
    return out.getvalue()


def ods(sheets):
    def cell(value):
        if isinstance(value, int):
            return f'<table:table-cell office:value-type="float" office:value="{value}"/>'
        text = f"<text:p>{escape(value)}</text:p>"
        return f'<table:table-cell office:value-type="string">{text}</table:table-cell>'

    def table(name, rows):
        body = "".join(f"<table:table-row>{''.join(map(cell, r))}</table:table-row>" for r in rows)
        return f'<table:table table:name="{name}">{body}</table:table>'

    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    tables = "".join(table(*sheet) for sheet in sheets.items())
    body = f"<office:body><office:spreadsheet>{tables}</office:spreadsheet></office:body>"
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": f"<office:document-content {spaces}>{body}</office:document-content>",
        }
    )


def xlsx(sheets, first_row=1, more_rows=""):
    def cell(place, value):
        if isinstance(value, int):
            return f'<c r="{place}"><v>{value}</v></c>'
        return f'<c r="{place}" t="inlineStr"><is><t>{escape(value)}</t></is></c>'

    def row(number, values):
        cells = (cell(f"{chr(65 + at)}{number}", value) for at, value in enumerate(values))
        return f'<row r="{number}">{"".join(cells)}</row>'

    base = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    link = f'<Relationship Id="r{{0}}" Type="{base}/{{1}}" Target="{{2}}.xml"/>'.format
    names = "".join(f'<sheet name="{x}" sheetId="{n}" r:id="r{n}"/>' for n, x in enumerate(sheets))
    links = "".join(link(n, "worksheet", f"worksheets/{n}") for n in range(len(sheets)))
    members = {
        "_rels/.rels": f"<Relationships>{link(0, 'officeDocument', 'xl/workbook')}</Relationships>",
        "xl/workbook.xml": f'<workbook xmlns:r="{base}"><sheets>{names}</sheets></workbook>',
        "xl/_rels/workbook.xml.rels": f"<Relationships>{links}</Relationships>",
    }
    for n, rows in enumerate(sheets.values()):
        data = "".join(row(*each) for each in enumerate(rows, first_row)) + more_rows
        members[f"xl/worksheets/{n}.xml"] = f"<worksheet><sheetData>{data}</sheetData></worksheet>"
    return zipped(members)


def read_files(folder, files, langs="en de", given=None, **options):
    """Write `files`, read those `given` (by default all), and return the rows and the counts."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    described = [File(folder / name, name, format_of(name)) for name in given or files]
    reader = Reader(langs.split(), langs.split(), funnel := Funnel(), Options(**options))
    with TemporaryDirectory() as scratch:
        return ["|".join(row) for row in reader.rows(described, Path(scratch))], funnel.total()
