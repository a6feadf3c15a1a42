import gzip
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import toy

from stillhouse.corpus import fetch as fetching
from stillhouse.corpus.fetch import download, fetch
from stillhouse.errors import UserError

BODY = gzip.compress(bytes(range(256)) * 40, compresslevel=0)
SHA256 = hashlib.sha256(BODY).hexdigest()


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(fetching, "_PAUSE_SECONDS", 0, raising=False)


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


def test_cut_download_leaves_nothing_and_is_fetched_again(server, tmp_path):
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


def ranged(body, most, tag="1"):
    """A page that honours `Range`, and breaks off after `most` bytes."""

    def page(request):
        start = int(request.headers.get("Range", "bytes=0-")[6:-1])
        if start >= len(body):
            return 416, {"Content-Range": f"bytes */{len(body)}"}, ""
        headers = {"Content-Length": str(len(body) - start), "ETag": f'"{tag}"'}
        if start:
            headers["Content-Range"] = f"bytes {start}-{len(body) - 1}/{len(body)}"
        return 206 if start else 200, headers, body[start : start + most]

    return page


def in_turn(*pages):
    """A page that answers as each of these in turn, and then as the last."""
    waiting = list(pages)

    def page(request):
        reply = waiting.pop(0) if len(waiting) > 1 else waiting[0]
        return reply(request) if callable(reply) else reply

    return page


def ranges(site):
    return [headers["Range"] for _, _, headers in site.requests]


def test_cut_download_goes_on_for_as_long_as_it_gains(site, tmp_path):
    site.pages["/a"] = ranged(BODY, 1000)
    fetch(tmp_path, f"{site.url}/a", SHA256)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [BODY]
    assert ranges(site) == [None, *(f"bytes={n}-" for n in range(1000, len(BODY), 1000))]


def test_next_attempt_of_a_step_resumes_its_download(site, project):
    body = (project / "data/train.en").read_bytes()
    site.pages["/a.en"] = in_turn(ranged(body, 1000), (404, {}, ""), ranged(body, len(body)))
    config = toy.one_system()
    config["corpora"]["mono"] = {
        "url": f"{site.url}/a.{{lang}}",
        "sha256": {"en": hashlib.sha256(body).hexdigest()},
        "langs": ["en"],
        "monolingual": True,
    }
    with pytest.raises(UserError, match="404"):
        toy.build(project, config, until="subwords")
    toy.build(project, config, until="subwords")
    assert toy.only(project, "results/toy/work/fetch/*/download").read_bytes() == body
    assert ranges(site) == [None, "bytes=1000-", "bytes=1000-"]


@pytest.mark.parametrize("new", [BODY[::-1], BODY[:500]], ids=["as long", "shorter"])
def test_file_that_changed_meanwhile_is_not_joined_to_the_old_start(site, tmp_path, new):
    site.pages["/a"] = in_turn(ranged(BODY, 1000), ranged(new, len(new), tag="2"))
    download(f"{site.url}/a", tmp_path / "a")
    assert (tmp_path / "a").read_bytes() == new


def test_server_that_cannot_resume_is_read_from_the_start(site, tmp_path):
    site.pages["/a"] = in_turn(ranged(BODY, 1000), (200, {}, BODY))
    download(f"{site.url}/a", tmp_path / "a")
    assert (tmp_path / "a").read_bytes() == BODY


@pytest.mark.parametrize("status", [503, 200], ids=["busy", "empty"])
def test_bad_reply_after_a_redirect_is_retried(site, tmp_path, status):
    site.pages["/a"] = (302, {"Location": "/elsewhere"}, "")
    site.pages["/elsewhere"] = in_turn((status, {}, ""), (200, {}, BODY))
    download(f"{site.url}/a", tmp_path / "a")
    assert (tmp_path / "a").read_bytes() == BODY
