"""The tests' own rules for skipping."""

import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import hub
import pytest
import toy
from conftest import ROOT


@pytest.mark.parametrize(
    ("strict", "code", "passes"),
    [
        ("", "def test(): pytest.skip('no data')", True),
        ("1", "def test(): pytest.skip('no data')", False),
        ("1", "@pytest.mark.skipif(True, reason='no Slurm')\ndef test(): pass", False),
        ("1", "pytest.importorskip('an_absent_module')", False),
        ("1", "def test(): pytest.skip('there is no GPU')", True),
        ("1", f"def test(): pytest.skip('{hub.REFUSED} a/b with status 403')", True),
    ],
)
def test_skip_fails_where_everything_is_set_up(tmp_path, strict, code, passes):
    toy.write(tmp_path / "test_one.py", ["import pytest", code])
    toy.write(tmp_path / "test_other.py", ["def test(): pass"])
    env = {"STILLHOUSE_NO_SKIPS": strict, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    env = os.environ | env | {"PYTHONPATH": str(ROOT / "tests")}
    command = [sys.executable, "-m", "pytest", "-p", "no_skips"]
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert (done.returncode == 0, "allows no skip" in done.stdout) == (passes, not passes)


class _Status(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_error(int(self.path[1:]))


def test_only_a_refusal_or_an_absent_hub_skips(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), _Status) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(hub, "hf_hub_url", lambda status, _: f"{address}/{status}")
        with pytest.raises(pytest.skip.Exception, match=hub.REFUSED):
            hub.require_model("403")
        with pytest.raises(hub.HfHubHTTPError):
            hub.require_model("400")
        server.shutdown()

    def unreachable(_):
        raise hub.httpx2.ConnectError("no route")

    monkeypatch.setattr(hub, "get_hf_file_metadata", unreachable)
    with pytest.raises(pytest.skip.Exception, match="cannot be reached"):
        hub.require_model("200")
