"""`python -m benchmarks gpu`, as far as a CPU can try it."""

import os
import subprocess
import sys

import toy
from conftest import ROOT

from benchmarks.gpu_paths import Paths, failures
from stillhouse.plugins.fusion import ShallowFusion
from stillhouse.runtime.hardware import Compute


def test_only_the_broken_paths_are_named(tmp_path, monkeypatch):
    english = toy.sentences(400, 0)
    paths = Paths(tmp_path, english, list(map(toy.in_german, english)), Compute()).all()
    monkeypatch.setattr(ShallowFusion, "forward_decoder", lambda *_: 1 / 0)
    tried = ["int8", "shallow-fusion", "hub-features", "learning in fp16", "sentence encoder"]
    assert failures({name: paths[name] for name in tried}) == ["shallow-fusion"]


def test_without_a_gpu_it_says_so_and_has_not_loaded_snakemake():
    command = [sys.executable, "-X", "importtime", "-m", "benchmarks", "gpu"]
    hidden = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(command, cwd=ROOT, env=hidden, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].startswith("error: this job asked for a GPU and sees none")
    assert "snakemake" not in done.stderr
