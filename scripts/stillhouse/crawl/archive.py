"""Store a crawl's replies in a WARC, from which a killed crawl resumes."""

import json
from collections.abc import Sequence
from http.client import responses
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from warcio import ArchiveIterator, StatusAndHeaders, WARCWriter

from stillhouse.errors import UserError


class Reply(NamedTuple):
    status: int
    headers: list[tuple[str, str]]
    body: bytes  # as it was sent, so perhaps compressed


class Archive:
    """A WARC whose replies can be looked up by URL.

    A hidden index gets a line once a record is whole. Opening it cuts off any other record.
    """

    def __init__(self, path: Path, urls: Sequence[str]) -> None:
        self._path, self._index = path, path.with_name(f".{path.name}.index")
        self._starts: dict[str, int] = {}
        title, end = json.dumps(sorted(urls)), 0
        path.touch()
        size = path.stat().st_size
        lines = self._index.read_text().split("\n")[:-1] if size and self._index.exists() else []
        if size and lines[:1] != [title]:
            raise UserError(f"{path} is a crawl of other addresses; choose another folder")
        for line in lines[1:]:
            stop, _, url = line.partition(" ")
            if int(stop) <= size:
                self._starts[url], end = end, int(stop)
        whole = [title, *lines[1 : len(self._starts) + 1], ""]
        with path.open("r+b") as warc, self._index.open("a") as index:
            warc.truncate(end)
            index.truncate(len("\n".join(whole)) if lines else 0)
            index.write("" if lines else f"{title}\n")

    def get(self, url: str) -> Reply | None:
        if url not in self._starts:
            return None
        with self._path.open("rb") as warc:
            warc.seek(self._starts[url])
            record = next(ArchiveIterator(warc))
            head = record.http_headers
            return Reply(int(head.get_statuscode()), head.headers, record.raw_stream.read())

    def add(self, url: str, reply: Reply) -> None:
        if url in self._starts:
            return
        # The body is stored whole, however it was sent.
        headers = [pair for pair in reply.headers if pair[0].lower() != "transfer-encoding"]
        status = f"{reply.status} {responses.get(reply.status, '')}"
        head = StatusAndHeaders(status, headers, protocol="HTTP/1.1")
        with self._path.open("ab") as warc:
            start, writer = warc.tell(), WARCWriter(warc)
            payload = {"payload": BytesIO(reply.body), "length": len(reply.body)}
            writer.write_record(
                writer.create_warc_record(url, "response", http_headers=head, **payload)
            )
            end = warc.tell()
        with self._index.open("a") as index:
            index.write(f"{end} {url}\n")
        self._starts[url] = start
