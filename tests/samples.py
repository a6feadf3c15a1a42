"""Small files in the formats that corpora come in."""

import io
import tarfile
import zipfile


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
