import gzip
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from stillhouse.corpus.fetch import fetch
from stillhouse.errors import UserError

BODY = gzip.compress(bytes(range(256)) * 40, compresslevel=0)
SHA256 = hashlib.sha256(BODY).hexdigest()


@pytest.fixture
def server(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            served.requests += 1
            self.send_response(200 if self.path == "/a.gz" else 404)
            self.send_header("Content-Length", str(len(BODY)))
            self.send_header("Content-Encoding", "gzip")
            self.end_headers()
            self.wfile.write(BODY[: served.cut_at])

    monkeypatch.delenv("STILLHOUSE_MIRRORS", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as served:
        served.requests, served.cut_at = 0, None
        served.url = f"http://127.0.0.1:{served.server_port}/a.gz"
        threading.Thread(target=served.serve_forever, args=[0.01], daemon=True).start()
        yield served
        served.shutdown()


def test_p14_cut_download_leaves_nothing_and_is_fetched_again(server, tmp_path):
    server.cut_at = 400
    with pytest.raises(UserError, match="cannot download"):
        fetch(tmp_path, server.url, SHA256)
    assert not list(tmp_path.iterdir())
    server.cut_at = None
    fetch(tmp_path, server.url, SHA256)
    assert (tmp_path / "download").read_bytes() == BODY


def test_wrong_checksum_and_missing_file(server, tmp_path):
    with pytest.raises(UserError, match=f"has SHA-256 {SHA256}, not the pinned"):
        fetch(tmp_path, server.url, "0" * 64)
    with pytest.raises(UserError, match="404"):
        fetch(tmp_path, server.url + "x", SHA256)
    assert not list(tmp_path.iterdir())


def test_mirrors_are_searched_by_checksum_first(server, folder, monkeypatch):
    mirror, out = folder("mirror"), folder("out")
    (mirror / "a.gz").write_bytes(b"the right name, other bytes")
    (folder("mirror/deep") / "renamed").write_bytes(BODY)
    monkeypatch.setenv("STILLHOUSE_MIRRORS", f"{mirror}-absent:{mirror}")
    fetch(out, server.url, SHA256)
    assert (out / "download").read_bytes() == BODY
    assert server.requests == 0
