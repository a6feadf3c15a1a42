"""`plan` says why each model would be trained."""

import shutil
from dataclasses import replace

import pytest
import toy

from stillhouse.graph import stages
from stillhouse.plan.describe import describe_plan
from stillhouse.plan.reasons import why_trained
from stillhouse.store.lineage import record_lineages
from stillhouse.store.survey import survey


@pytest.fixture(scope="module")
def recorded(finished, tmp_path_factory):
    """The finished experiment after a run, which writes down what its models were made from."""
    folder = shutil.copytree(finished, tmp_path_factory.mktemp("recorded") / "copy", symlinks=True)
    toy.run(folder, toy.config(), "downloads")
    return folder


@pytest.fixture
def here(recorded, tmp_path, monkeypatch):
    monkeypatch.chdir(folder := shutil.copytree(recorded, tmp_path / "copy", symlinks=True))
    return folder


def reasons(folder, config):
    graph = toy.graph_of(folder, config)
    return {job.name: why for job, why in why_trained(graph, survey(graph)).items()}


def test_changed_setting_is_named_and_so_are_the_models_that_follow(here):
    config = toy.config()
    assert reasons(here, config) == {}
    config["systems"]["teacher"]["training"] |= {"dropout": 0.3, "device_tokens": 256}
    config["systems"]["wide"] = toy.system(["real"], model=toy.MODEL | {"width": 128})
    expected = {
        "en-de.teacher": ["training.dropout: 0.0 -> 0.3"],
        "en-de.student": ["it depends on en-de.teacher, which is trained again"],
        "en-de.wide": ["it is new"],
    }
    assert reasons(here, config) == expected
    assert "en-de.teacher  training.dropout" in describe_plan(toy.graph_of(here, config), False)
    toy.run(here, config, "downloads")  # a run that removes the links, and trains nothing
    assert reasons(here, config) == expected


def test_changed_corpus_and_cleaning_are_named_and_a_renamed_file_is_not(here):
    config = toy.config()
    config["clean"]["max_length"] = 30
    toy.write(here / "data/mono.de", ["rot hund ."])
    for lang in ("de", "en"):
        (here / f"data/train.{lang}").rename(here / f"data/moved.{lang}")
    config["corpora"]["real"]["path"] = "data/moved.{lang}"
    cleaning, text = reasons(here, config)["en-de.baseline"]
    assert cleaning.startswith("clean.max_length: 1000 -> 30 (in clean real.de-en")
    assert text == "data/mono.de has changed"


def test_added_corpus_is_named(here):
    config = toy.config()
    config["corpora"]["more"] = {"path": "data/test.{lang}"}
    config["systems"]["baseline"]["data"].append("more")
    assert reasons(here, config)["en-de.baseline"] == ["it now depends on the text more.de-en"]


def test_held_out_set_that_the_first_run_drew_is_no_change(project, monkeypatch):
    monkeypatch.chdir(project)
    config = toy.one_system(toy.BRIEF) | {"valid": {"holdout": "real", "size": 40}}
    graph = toy.graph_of(project, config)
    record_lineages(graph, survey(graph), {})
    toy.build(project, config, until="package")
    assert reasons(project, config | {"seed": 2}) == {"en-de.baseline": ["seed: 1 -> 2"]}


def test_new_stage_version_is_named(here, monkeypatch):
    version = stages.train.version
    monkeypatch.setattr(stages, "train", replace(stages.train, version=99))
    assert reasons(here, toy.config())["de-en.baseline"] == [f"stage version: {version} -> 99"]


def test_model_that_is_gone_or_half_trained_says_so(here):
    entry = (here / "results/toy/work/train/en-de.student").resolve()
    shutil.rmtree(entry)
    assert "is gone" in reasons(here, toy.config())["en-de.student"][0]
    toy.write(entry.with_suffix(".work") / "update000000050.pt", ["weights"])
    assert reasons(here, toy.config())["en-de.student"][0] == "it resumes from its checkpoint"
