import hashlib
import json
import re
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import toy

from stillhouse.report.formats import read_table
from stillhouse.runtime.install import COMET_PINS, isolated_environment

TINY_MODEL = """
import pathlib, sys, comet, pytorch_lightning, torch, transformers, yaml
encoder, model = pathlib.Path("made/encoder"), pathlib.Path("made/comet")
(model / "checkpoints").mkdir(parents=True)
words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sys.argv[1:]]
pathlib.Path("vocab.txt").write_text("\\n".join(words))
transformers.BertTokenizerFast("vocab.txt").save_pretrained(encoder)
torch.manual_seed(0)
shape = transformers.BertConfig(len(words), 16, 1, 2, 16)
transformers.BertModel(shape).save_pretrained(encoder)
metric = comet.models.RegressionMetric(
    encoder_model="BERT", pretrained_model=str(encoder), hidden_sizes=[8]
)
settings = dict(metric.hparams)
(model / "hparams.yaml").write_text(yaml.dump(settings))
state = {"state_dict": metric.state_dict(), "hyper_parameters": settings}
state["pytorch-lightning_version"] = pytorch_lightning.__version__
torch.save(state, model / "checkpoints/model.ckpt")
sources, references = (open(f"data/test.{lang}").read().splitlines() for lang in ("en", "de"))
lines = [{"src": s, "mt": r, "ref": r} for s, r in zip(sources, references)]
print(100 * metric.predict(lines, gpus=0, num_workers=0, progress_bar=False).system_score)
"""


class _HubFiles(BaseHTTPRequestHandler):
    """The folders under the server's `root`, as the Hugging Face hub serves repositories."""

    def do_GET(self):
        self.server.requests.append(self.path)
        root, commit, body = self.server.root, "0" * 40, None
        if listing := re.fullmatch("/api/models/(.*)/revision/.*", self.path):
            folder = root / listing[1]
            files = [str(f.relative_to(folder)) for f in folder.rglob("*") if f.is_file()]
            siblings = [{"rfilename": name} for name in files]
            body = json.dumps({"id": listing[1], "sha": commit, "siblings": siblings}).encode()
        elif (file := root / re.sub(r"/resolve/\w+", "", self.path[1:])).is_file():
            body = file.read_bytes()
        self.send_response(404 if body is None else 200)
        self.send_header("X-Error-Code", "EntryNotFound")
        self.send_header("X-Repo-Commit", commit)
        self.send_header("ETag", hashlib.sha256(body or b"").hexdigest())
        self.send_header("Content-Length", str(len(body or b"")))
        self.end_headers()
        if body and self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A folder with a tiny model under `made/`, and that model's score for a right translation."""
    folder = tmp_path_factory.mktemp("comet")
    toy.write_data(folder)
    command = [isolated_environment(COMET_PINS), "-I", "-c", TINY_MODEL, *toy.ENGLISH, *toy.GERMAN]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return folder, pytest.approx(float(result.stdout.split()[-1]), abs=0.01)


@pytest.fixture
def hub(made, tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), _HubFiles) as server:
        server.root, server.requests = made[0], []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "huggingface"))
        yield server
        server.shutdown()


def with_comet(model):
    systems = {"right": {"translations": "data/test.de"}}
    return toy.config(systems=systems, comet=model)


def comet_score(project):
    return read_table(project / "results/toy/scores.tsv").set_index("system").comet["right"]


def test_comet_runs_in_its_own_environment_and_adds_a_column(made):
    project, score = made
    toy.build(project, with_comet("made/comet"))
    assert comet_score(project) == score
    assert "COMET" in (project / "results/toy/scores.md").read_text()


def test_downloads_gets_the_model_and_its_encoder_so_that_jobs_stay_offline(project, made, hub):
    toy.save_config(project, with_comet("made/comet"))
    result = toy.stillhouse("run", "downloads", cwd=project)
    assert result.returncode == 0, result.stderr
    assert hub.requests
    hub.requests.clear()
    toy.build(project, with_comet("made/comet"))
    assert comet_score(project) == made[1]
    assert not hub.requests
