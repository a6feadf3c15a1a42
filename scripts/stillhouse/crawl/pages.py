"""Read saved web pages from WARC and WET files, or from a folder."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from warcio import ArchiveIterator
from warcio.exceptions import ArchiveLoadFailed

from stillhouse.corpus.funnel import Funnel
from stillhouse.crawl.reasons import OTHER_FILE, file_reason
from stillhouse.errors import UserError
from stillhouse.text.lines import opened

WARC_FILE = "crawl.warc.gz"
MAX_PAGE_BYTES = 10_000_000
_HTML, _TEXT = "text/html", "text/plain"
_ENDINGS = {".html": _HTML, ".htm": _HTML, ".xhtml": _HTML, ".shtml": _HTML, ".txt": _TEXT}


class Saved(NamedTuple):
    url: str
    content_type: str
    body: bytes
    robots_headers: list[str] | None = None  # None for a file, which no server has sent

    @property
    def is_html(self) -> bool:
        start = self.body[:500].lower()
        return "html" in self.content_type.lower() or (not self.content_type and b"<html" in start)


def saved_pages(place: Path, funnel: Funnel) -> Iterator[Saved]:
    for page in _in_folder(place, funnel) if place.is_dir() else _in_file(place, place.name):
        if len(page.body) > MAX_PAGE_BYTES:
            funnel.drop("page too large", [page.url])
        elif page.is_html or page.content_type.lower().startswith(_TEXT):
            yield page
        else:
            funnel.drop(file_reason(page.url, page.content_type), [page.url])


def _in_folder(folder: Path, funnel: Funnel) -> Iterator[Saved]:
    """Yield the pages in a folder, each with its path as its URL. Count unread documents."""
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        known = {".warc", ".wet", *_ENDINGS}.intersection(map(str.lower, path.suffixes))
        if not path.is_file() or "/." in f"/{name}":
            continue
        if known:
            yield from _in_file(path, name)
        elif (reason := file_reason(name)) != OTHER_FILE:
            funnel.drop(reason, [name])


def _in_file(path: Path, name: str) -> Iterator[Saved]:
    kind = next((_ENDINGS[end] for end in map(str.lower, path.suffixes) if end in _ENDINGS), None)
    with opened(path, str(path)) as stream:
        if kind and ".warc" not in path.suffixes:
            url = quote(f"/{name}", errors="replace")
            yield Saved(url, kind, stream.read(MAX_PAGE_BYTES + 1))
            return
        try:
            for record in ArchiveIterator(_StrictStream(stream, path), arc2warc=True):
                yield from _in_record(record)
        except ArchiveLoadFailed as error:
            raise UserError(f"{path} is not a WARC file: {str(error)[:100]}") from None


class _StrictStream:
    """A stream that reports a cut-off file. warcio would take its EOFError for the normal end."""

    def __init__(self, stream: Any, path: Path) -> None:
        self._stream, self._path = stream, path

    def read(self, size: int) -> bytes:
        try:
            return bytes(self._stream.read(size))
        except EOFError as error:
            raise UserError(f"{self._path}: {error}") from None


def _in_record(record: Any) -> Iterator[Saved]:
    url, http = record.rec_headers.get_header("WARC-Target-URI", ""), record.http_headers
    if record.rec_type == "response" and http and http.get_statuscode() == "200":
        kind = http.get_header("Content-Type", "")
    elif record.rec_type in ("conversion", "resource") and url.startswith("http"):
        kind = record.rec_headers.get_header("Content-Type", "")
    else:
        return
    if not url.endswith("/robots.txt"):
        headers = http.headers if http else []
        robots = [value for name, value in headers if name.lower() == "x-robots-tag"]
        yield Saved(url, kind, record.content_stream().read(MAX_PAGE_BYTES + 1), robots)
