"""Going on from a pretrained Stillhouse folder, without its data or the systems that made it."""

import shutil

import pandas as pd
import pytest
import torch
import toy
from conftest import ROOT

from stillhouse.config.recipe import Shape
from stillhouse.decode.translator import Translator
from stillhouse.errors import UserError
from stillhouse.export.weights import folder_weights
from stillhouse.model.convert import read_ctranslate2, write_ctranslate2
from stillhouse.model.folder import read_model_info
from stillhouse.text.lines import read_lines

FEW = {"updates": 2, "batch_tokens": 512}
LINES = toy.sentences(40, 2)


def settings(old, **systems):
    """A config that has a small new batch of pairs, and none of the old text."""
    systems = {"old": {"pretrained": str(old), "scored": False}, **systems}
    corpora = {"batch": {"path": "data/batch.{lang}"}}
    return toy.config(systems=systems, corpora=corpora, clean={"language_id": "none"})


@pytest.fixture
def project(project):
    batch = ["the red zebra runs .", *toy.sentences(60, 20)]
    toy.write(project / "data/batch.en", batch)
    toy.write(project / "data/batch.de", map(toy.in_german, batch))
    return project


def model(project, name):
    return project / "results/toy/en-de/models" / name


def translations(folder):
    return Translator(folder, beam=1).translate(LINES)


@pytest.mark.parametrize("old", ["teacher", "student", "teacher/checkpoint.pt"])
def test_model_that_goes_on_translates_as_the_old_one(project, models, old):
    new = {"init": "old", "data": "batch", "training": FEW}
    computed = toy.build(project, settings(models / old, new=new))
    before, after = models / old.partition("/")[0], model(project, "new")
    assert [job.name for job in computed if job.rule == "train"] == ["en-de.new"]
    assert (after / "spm.model").read_bytes() == (before / "spm.model").read_bytes()
    same = sum(a == b for a, b in zip(translations(after), translations(before), strict=True))
    assert same >= len(LINES) - 1
    assert read_model_info(after).most_pieces >= read_model_info(before).most_pieces


def test_guards_and_both_casing_lists_are_kept(project, models):
    old = shutil.copytree(models / "student", project / "old")
    toy.write(old / "casing.txt", [*read_lines(old / "casing.txt"), "Stuttgart"])
    toy.build(project, settings(old, new={"init": "old", "data": "batch", "training": FEW}))
    assert read_model_info(model(project, "new")).guards
    assert {"Stuttgart", "zebra"} <= set(read_lines(model(project, "new") / "casing.txt"))


def test_old_model_is_exported_with_a_shortlist_and_no_training(project, models):
    fast = {"weights": "old", "export": "int8", "shortlist": True}
    computed = toy.build(project, settings(models / "teacher", fast=fast))
    info = read_model_info(model(project, "fast"))
    assert "train" not in {job.rule for job in computed}
    assert (info.weights, info.shortlist, info.beam) == ("int8", True, 1)
    assert translations(model(project, "fast")) == translations(models / "teacher")

    # A later shortlist that is counted from other words still allows the old ones.
    old = shutil.copytree(model(project, "fast"), project / "old")
    toy.write(project / "data/batch.en", ["the zebra is here ."])
    toy.write(project / "data/batch.de", ["das zebra ist hier ."])
    toy.build(project, settings(old, fast=fast))
    assert translations(model(project, "fast")) == translations(old)


def test_exported_model_teaches_word_by_word(project, models):
    """The targets are all wrong, so only the teacher can have taught the right words."""
    toy.write(project / "data/batch.en", toy.sentences(1500, 20))
    wrong = (
        [toy.GERMAN[(toy.ENGLISH.index(word) + 1) % 16] for word in line.split()[:-1]]
        for line in toy.sentences(1500, 20)
    )
    toy.write(project / "data/batch.de", (" ".join(words) + " ." for words in wrong))
    training = toy.LEARNS | {"aligned_start": False, "validate_every": 150}
    new = toy.system(["batch"], training, teacher={"with": "old", "weight": 1}, robust=False)
    toy.build(project, settings(models / "student", new=new))
    assert pd.read_csv(project / "results/toy/scores.tsv", sep="\t").chrf.iloc[-1] > 60


def test_released_export_opens(folder):
    released = ROOT.parent / "shared/released/f611fbd-demo-student"
    if not released.is_dir():
        pytest.skip("the real test data is absent")
    out, again = folder("weights"), folder("again")
    folder_weights(out, released, "en", "de", 0)
    weights, info = torch.load(out / "checkpoint.pt")["model"], read_model_info(out)
    write_ctranslate2(again, weights, info.shape, [str(n) for n in range(4000)], "int8")
    for name, weight in read_ctranslate2(again, info.shape).items():
        torch.testing.assert_close(weight, weights[name])
    assert len(weights["decoder.output_bias"]) == 4000


@pytest.mark.parametrize(("export", "error"), [("float32", 0), ("float16", 2e-3), ("int8", 2e-2)])
def test_weights_come_back_from_an_export(models, folder, export, error):
    weights, out = torch.load(models / "teacher/checkpoint.pt")["model"], folder("out")
    for name in [name for name in weights if name.endswith("up.weight")]:
        weights[name.replace("up.", "gate.")] = -weights[name]
    shape = Shape(**dict(read_model_info(models / "teacher").shape) | {"gated": True})
    write_ctranslate2(
        out, weights, shape, list(map(str, range(len(weights["decoder.output_bias"])))), export
    )
    torch.testing.assert_close(read_ctranslate2(out, shape), dict(weights), atol=error, rtol=error)
    (out / "model.bin").write_bytes((out / "model.bin").read_bytes()[:5000])
    with pytest.raises(UserError, match=r"model\.bin is missing or damaged"):
        read_ctranslate2(out, shape)


def test_only_a_translator_that_keeps_its_size_is_fine_tuned(project, models):
    systems = {
        "later": {"init": "new", "data": "batch"},
        "new": {"init": "old", "data": "batch"},
        "narrow": {"init": "old", "data": "batch", "model": {"width": 32}},
    }
    found = toy.graph_of(project, settings(models / "student", **systems)).experiment.systems
    assert list(found) == ["old", *systems]
    assert found["new"].model == read_model_info(models / "student").shape
    assert found["later"].training == found["new"].training
    assert found["new"].training.rate < found["narrow"].training.rate
    assert (found["narrow"].model.width, found["narrow"].model.heads) == (32, 2)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("missing", {}, "systems.old.pretrained: missing does not exist"),
        ("data", {}, "data is no Stillhouse folder or fairseq checkpoint"),
        ("old", {"model": "big"}, "init: encoder_layers is 6 here and 1 there"),
        ("old", {"model": {"depth": 2}}, "systems.new.model.depth: unknown key"),
        ("old", {"init": "olt"}, "no trained or pretrained system 'olt'; choose from old"),
        ("old", {"init": "new"}, "a cycle in the `init` of new"),
        ("old", {"pairs": ["en-de", "de-en"]}, "give old `pairs`"),
        ("results/toy/en-de/models/new", {}, "this run would overwrite"),
    ],
)
def test_bad_starting_point_is_refused_before_any_job(project, models, old, new, message):
    for copy in ("old", "results/toy/en-de/models/new"):
        shutil.copytree(models / "student", project / copy)
    with pytest.raises(UserError, match=message):
        toy.graph_of(project, settings(old, new={"init": "old", "data": "batch"} | new))
