"""A stage whose output changes needs a higher version, or stored results would go stale.

If this fails, raise the stage's version in graph/stages.py and paste in the new pin.
"""

import hashlib
import json
import re
import shutil
import zipfile

import numpy as np
import pytest
import toy
import web

from benchmarks.hub_models import write_bert, write_t5
from stillhouse.corpus import named
from stillhouse.corpus.folder import rows_of
from stillhouse.graph import stages
from stillhouse.graph.jobs import Stage
from stillhouse.runtime.digests import json_sha256
from stillhouse.subwords.vocabulary import Vocabulary
from stillhouse.text.lines import read_lines

# The version of each stage, and a checksum of what it writes.
PINS = {
    "read": (3, "c5236766f128"),
    "score": (2, "203e9c412d40"),
    "clean": (2, "361eba9fabe6"),
    "extract": (2, "58b941f70a87"),
    "align": (2, "a067ced5e61b"),
    "read_crawled": (1, "b803dbb1b153"),
    "read_catalogues": (2, "04c080c65aa2"),
    "read_named": (3, "bb5efe9341ab"),
    "hold_out": (2, "44e1a25504ad"),
    "gather": (2, "7173d48af117"),
    "subwords": (1, "9da57f014ceb"),
    "binarise": (1, "be5bb42628f9"),
    "train": (2, "a246064cb6e2"),
    "adopt_folder": (2, "456f554c545d"),
    "test": (3, "18eaf81e62bb"),
    "adopt_fairseq": (2, "5e48b5c50e3a"),
    "outside": (1, "67d483bf6004"),
    "language_id": (2, "77d0f6d97d04"),
    "finetune": (2, "599257765d9b"),
    "adopt_hub": (2, "344ef733dc85"),
    "decode": (2, "930d2b028568"),
    "merge": (2, "825ac180a6e2"),
    "vary": (2, "df5cfcd25e21"),
    "shortlist": (1, "3296f8ecee8f"),
    "package": (2, "f3392c4689b0"),
    "robustness": (2, "478f5a6bb913"),
    "fertilities": (1, "c95f19cd06cc"),
    "vectors": (1, "ec3765c4b236"),
    "hub_encoder": (1, "32752c1c2f8e"),
    "perplexity": (1, "009b469a96df"),
    "draw_held_out": (1, "985831488535"),
    "adopt_ctranslate2": (1, "cb98e9e1dc26"),
    "given_subwords": (1, "4bd7c92e36e8"),
    "folder_weights": (1, "afa7789d4455"),
    "checkpoint_weights": (1, "53af5389d75d"),
}
# Arithmetic differs between processors. So weights are pinned only by their files' names, training
# by its loss after a few updates, and decoding by a model that has learnt its toy language whole.
TRAINING = (2, 3.735)
SURE = {**toy.LEARNS, "updates": 400, "validate_every": 400, "label_smoothing": 0}
STOCK = """--arch transformer --encoder-layers 1 --decoder-layers 1 --encoder-embed-dim 32
    --decoder-embed-dim 32 --optimizer adam --lr 0.01 --max-tokens 512 --max-update 2"""
NOT_PINNED = {
    "downloads": "fetch fetch_from_hub fetch_named crawl",
    "the arithmetic of a downloaded model": "encoder mine comet",
    "timings": "measure check_text check_hardware check_lock",
}
STAGES = {
    stage.name: stage
    for stage in vars(stages).values()
    if isinstance(stage, Stage) and not re.search("^publish_|_table$|_report$", stage.rule)
}
ODD = [
    "A  cafe\u0301.\tEin Café.",
    "a café\tein Café",
    "<b>x</b>\ty",
    "No 7\tNr. 9",
    "1 2\t1 2",
    "It&apos;s a soft\u00adware .\tEs ist eine Soft\u00adware .",
]
CATALOGUE = 'msgid "Save the _file"\nmsgstr "Die _Datei speichern"\n\nmsgid "Alone"\nmsgstr ""\n'
VARYING = {"training", "words_per_second", "size_mb", "resampled", "perplexity", "subwords_sha256"}


def content(file):
    """What is pinned of a file."""
    if file.name == "spm.model":
        return Vocabulary(file).pieces
    if file.suffix == ".bin" and file.with_suffix(".idx").exists():
        return np.fromfile(file, np.uint8).tolist()
    if file.suffix == ".npy":
        return np.load(file).any(axis=1).tolist()
    if file.name == "robustness.json":
        return [row["input"] for row in json.loads(file.read_text())]
    if file.name in ("model.json", "scores.json", "speed.json", "counts.json", "corpus.json"):
        found = json.loads(file.read_text(), parse_float=lambda number: round(float(number), 3))
        return {k: found[k] for k in found.keys() - VARYING} if isinstance(found, dict) else found
    return list(read_lines(file)) if file.suffix in (".zst", ".txt") else None


def with_every_source(folder, patch):
    for name in web.ARTICLES:
        for lang in ("en", "de"):
            toy.write(folder / f"site/{lang}/{name}.html", [web.page(web.paragraphs(name, lang))])
    toy.write(folder / "odd.tsv", ODD)
    with zipfile.ZipFile(wheel := folder / "app-1-py3-none-any.whl", "w") as archive:
        archive.writestr(zipfile.ZipInfo("app/locale/de/LC_MESSAGES/app.po"), CATALOGUE)
    patch.setenv("STILLHOUSE_MIRRORS", str(folder))
    files = [str(folder / f"data/valid.{lang}") for lang in ("de", "en")]
    patch.setattr(named, "locate", lambda *_: named.Located(files, ["de", "en"]))
    config = toy.one_system({**toy.BRIEF, "precision": "fp32", "weight_decay": "auto"})
    config["valid"] = {"holdout": "real", "size": 20}
    config["corpora"] |= {
        "odd": {"path": "odd.tsv", "langs": ["en", "de"]},
        "site": {"crawl": "site", "align": "fast"},
        "app": {"wheels": {"app==1": hashlib.sha256(wheel.read_bytes()).hexdigest()}},
        "named": {"opus": "Any"},
    }
    return config


def with_every_model(folder):
    first = toy.one_system(SURE) | {"name": "first"}
    first["systems"]["stock"] = {"data": "real", "fairseq": STOCK}
    toy.build(folder, first)
    models = folder / "results/first/en-de/models"
    write_bert(folder / "bert", toy.ENGLISH)
    write_t5(folder / "t5", toy.ENGLISH + toy.GERMAN)
    brief = {**toy.BRIEF, "updates": 2}
    parallel = {"model": toy.MODEL | {"parallel": "fertility"}, "embeddings": {"corpora": "mono"}}
    for name, left_out in (("baseline", "checkpoint.pt"), ("stock", "model.bin")):
        ignore = shutil.ignore_patterns("model.json", left_out)
        shutil.copytree(models / name, folder / f"bare-{name}", ignore=ignore)
    return toy.config(
        subwords={"model": str(models / "baseline/spm.model")},
        systems={
            "plain": {"pretrained": "./bare-baseline"},
            "from-folder": {"weights": "folder"},
            "stock": {"pretrained": "bare-stock/checkpoint.pt", "scored": False},
            "from-checkpoint": {"weights": "stock"},
            "folder": {"pretrained": str(models / "baseline")},
            "checkpoint": {"pretrained": str(models / "baseline/checkpoint.pt")},
            "theirs": {"translations": "data/valid.de"},
            "tuned": {"pretrained": "./t5", "finetune": {"data": "real", "updates": 1}},
            "student": toy.system(
                [{"distill": "mono", "with": "folder", "lines": 40}], brief, shortlist=True
            ),
            "parallel": toy.system(["real"], brief, **parallel),
            "features": toy.system(["real"], brief, features={"hub": "./bert", "layer": 1}),
            "language": toy.system([{"predict": "mono"}], brief),
        },
    )


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    """The folders that each stage wrote. Of the barely trained models' translations, none."""
    found = {}
    for kind in ("sources", "models"):
        toy.write_data(folder := tmp_path_factory.mktemp(kind))
        with pytest.MonkeyPatch.context() as patch:
            if kind == "sources":
                jobs = toy.build(folder, with_every_source(folder, patch), until="package")
            else:
                jobs = toy.build(folder, with_every_model(folder))
        for job in jobs:
            learnt = any(f".{name}." in job.name for name in ("folder", "theirs", "copy"))
            if learnt or job.rule not in ("translate", "score"):
                found.setdefault(job.stage.name, []).append(folder / job.path)
    return found


def test_every_stored_stage_is_pinned_or_cannot_be():
    assert set(STAGES) == {*PINS, *" ".join(NOT_PINNED.values()).split()}


def test_output_is_that_of_its_version(outputs):
    def checksum(folder):
        files = (file for file in folder.rglob("[!.]*") if file.is_file())
        return json_sha256({str(file.relative_to(folder)): content(file) for file in files})

    written = {
        name: (STAGES[name].version, json_sha256(sorted(map(checksum, folders)))[:12])
        for name, folders in outputs.items()
        if name not in " ".join(NOT_PINNED.values()).split()
    }
    assert written == PINS, f"PINS = {written}"


def test_pinned_model_makes_no_mistake(outputs):
    pairs = list(rows_of(outputs["merge"][0]))
    assert [toy.in_german(english) for english, _ in pairs] == [german for _, german in pairs]


def test_training_is_that_of_its_version(outputs):
    info = json.loads((outputs["train"][0] / "model.json").read_text())
    loss = info["training"][0]["validation"][-1]["loss"]
    assert (stages.train.version, pytest.approx(loss, abs=0.01)) == TRAINING
