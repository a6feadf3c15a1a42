"""A stage whose output changes needs a higher version, or stored results would go stale.

If this fails, raise the stage's version in workflow/stages.py and paste in the new pin.
"""

import json

import numpy as np
import pytest
import toy
import web
from stillhouse.workflow.stages import STAGES

from stillhouse.runtime.digests import json_sha256
from stillhouse.subwords.vocabulary import MODEL_FILE, Vocabulary
from stillhouse.text.lines import read_lines

# The version of each stage, and a checksum of what it writes.
PINS = {
    "read": (2, "10239bad7ba6"),
    "extract": (1, "63701fddb1da"),
    "align": (1, "dfa8c8ddf416"),
    "hold_out": (1, "e183f86c6a83"),
    "clean": (1, "42789e27da85"),
    "gather": (1, "23ad4b57e64b"),
    "subwords": (1, "76a8d834e225"),
    "binarise": (1, "186c4b851975"),
}
# Arithmetic differs between processors, so training is pinned by the loss after a few updates.
TRAINING = (2, 3.793)


def content(folder):
    if (folder / MODEL_FILE).exists():
        return Vocabulary(folder / MODEL_FILE).pieces
    if ids := sorted(folder.glob("*.bin")):
        return [np.fromfile(file, np.uint8).tolist() for file in ids]
    return [list(read_lines(file)) for file in sorted(folder.rglob("*.zst"))]


@pytest.fixture(scope="module")
def steps(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pinned")
    toy.write_data(folder)
    for name in web.ARTICLES:
        for lang in ("en", "de"):
            toy.write(folder / f"site/{lang}/{name}.html", [web.page(web.paragraphs(name, lang))])
    odd = [
        "A  cafe\u0301.\tEin Café.",
        "a café\tein Café",
        "<b>x</b>\ty",
        "No 7\tNr. 9",
        "1 2\t1 2",
    ]
    toy.write(folder / "odd.tsv", odd)
    config = toy.one_system({**toy.BRIEF, "precision": "fp32", "weight_decay": "auto"})
    config["corpora"]["odd"] = {"path": "odd.tsv", "langs": ["en", "de"]}
    config["corpora"]["site"] = {"crawl": "site", "align": "fast"}
    config["valid"] = {"holdout": "real", "size": 20}
    return [(step.stage, folder / step.path) for step in toy.build(folder, config, until="package")]


@pytest.mark.parametrize("stage", PINS)
def test_output_is_that_of_its_version(steps, stage):
    written = sorted(json_sha256(content(path)) for name, path in steps if name == stage)
    assert written
    assert (STAGES[stage].version, json_sha256(written)[:12]) == PINS[stage]


def test_training_is_that_of_its_version(steps):
    info = json.loads((dict(steps)["train"] / "model.json").read_text())
    loss = info["training"][0]["validation"][-1]["loss"]
    assert (STAGES["train"].version, pytest.approx(loss, abs=0.01)) == TRAINING
