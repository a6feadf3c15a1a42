"""Unpack zip and tar files. A member's own path is never used, and links are passed over."""

import shutil
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from tempfile import mkdtemp
from typing import IO

from stillhouse.corpus.formats.file import File
from stillhouse.corpus.formats.readers import format_of
from stillhouse.errors import UserError
from stillhouse.text.lines import opened

MAX_MEMBERS = 100_000
MAX_GROWTH, ALWAYS_ALLOWED_BYTES = 200, 100_000_000  # text packs to about a quarter
_Member = tuple[str, int, Callable[[], IO[bytes] | None]]


def is_archive(file: File) -> bool:
    """Tell whether a file is a zip or tar archive. A workbook is a zip file too, but is not one."""
    with opened(file.path, file.name) as stream:
        start = stream.read(262)
    workbook = file.format in ("xlsx", "ods") and not file.name.lower().endswith(".zip")
    return (start.startswith(b"PK\3\4") and not workbook) or start[257:] == b"ustar"


def is_hidden(name: str) -> bool:
    """Tell whether a file is one that tools leave behind, such as `.DS_Store` or `~$a.xlsx`."""
    parts = [part for part in PurePosixPath(name).parts if part != ".."]
    return any(part.startswith((".", "~$")) or part == "__MACOSX" for part in parts)


def unpack(archive: File, scratch: Path, wanted: Callable[[str], bool]) -> list[File]:
    """Copy the wanted members into `scratch`, and return them in order of name."""
    folder, files = Path(mkdtemp(dir=scratch)), []
    room = max(ALWAYS_ALLOWED_BYTES, MAX_GROWTH * archive.path.stat().st_size)
    try:
        for number, (name, size, open_member) in enumerate(_members(archive)):
            room -= size
            if room < 0 or number >= MAX_MEMBERS:
                raise UserError(
                    f"{archive.name} unpacks to over {MAX_GROWTH} times its size or over "
                    f"{MAX_MEMBERS:,} files; if you trust it, unpack it yourself"
                )
            if wanted(name) and not is_hidden(name) and (member := open_member()):
                with member, (folder / str(number)).open("wb") as copy:
                    shutil.copyfileobj(member, copy)
                files.append(File(folder / str(number), f"{archive.name}/{name}", format_of(name)))
    except (zipfile.BadZipFile, tarfile.TarError, RuntimeError, NotImplementedError) as error:
        raise UserError(f"{archive.name}: {error}") from None
    return sorted(files, key=lambda file: file.name)


def _members(archive: File) -> Iterator[_Member]:
    if zipfile.is_zipfile(archive.path):
        with zipfile.ZipFile(archive.path) as zipped:
            for info in zipped.infolist():
                if not info.is_dir():
                    yield info.filename, info.file_size, lambda info=info: zipped.open(info)  # type: ignore[misc]
        return
    with opened(archive.path, archive.name) as stream, tarfile.open(None, "r|", stream) as tarred:
        for entry in tarred:
            if entry.isfile():
                yield entry.name, entry.size, lambda entry=entry: tarred.extractfile(entry)  # type: ignore[misc]
