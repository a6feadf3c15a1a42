"""A model's card says where it comes from, and gives away nothing private."""

import json
import re

import pytest
import toy
from hypothesis import given
from hypothesis import strategies as st

from stillhouse.config.load import parse_experiment
from stillhouse.config.origin import origin_of
from stillhouse.corpus.folder import lines_in


def row(card, first):
    (found,) = (line for line in card.splitlines() if line.startswith(f"| {first} |"))
    return found.strip("| ").split(" | ")


def test_card_names_corpora_cleaning_and_the_systems_behind_it(finished, models):
    card = (models / "student/README.md").read_text()
    assert row(card, "student")[2] == "real + mono, distilled from teacher"
    assert row(card, "teacher")[2] == "real; mono, back-translated by baseline"
    assert row(card, "baseline")[1:3] == ["1+1 layers of width 64", "real"]
    kept = lines_in(toy.only(finished, "results/toy/work/clean/real.*"))
    assert row(card, "real")[2:] == ["`path: data/train.{lang}`", "1,500", f"{kept:,}"]
    assert row(card, "mono | de")[3] == "300"
    assert "language_id: train" in card and "Corpus 1" not in card

    card = (models / "teacher/README.md").read_text()
    real, made = json.loads((models / "teacher/model.json").read_text())["training"][0]["data"]
    assert row(card, "en-de: real")[1] == f"{real['pairs']:,}"
    assert row(card, "en-de: mono, back-translated by baseline")[1] == f"{made['pairs']:,}"
    assert "| student |" not in card


def test_card_names_a_pretrained_starting_point_without_its_place(project, models):
    systems = {
        "last": {"pretrained": str(models / "baseline")},
        "next": {"init": "last", "teacher": "last", "data": "real", "training": toy.BRIEF},
        "small": {"weights": "last", "export": "int8"},
    }
    corpora = {"real": {"path": f"{project}/data/train.{{lang}}", "clean": {"max_ratio": 3}}}
    config = toy.one_system() | {"systems": systems, "corpora": corpora}
    toy.build(project, config, until="scores_table")
    results = project / "results/toy/en-de/models"
    cards = {name: (results / name / "README.md").read_text() for name in systems}
    assert all(row(card, "last")[1] == "pretrained: `.../baseline`" for card in cards.values())
    assert "starting point: `last`, word-level teacher: `with: last`" in cards["next"]
    assert "max_ratio: 3" in row(cards["next"], "real")[2]
    assert row(cards["small"], "small")[1] == "the weights of last"
    assert re.search(r"trained elsewhere, on 1,\d+ lines", cards["small"])
    for file in (*results.glob("*/README.md"), *results.glob("*/*.json")):
        assert str(project) not in file.read_text() and str(models) not in file.read_text()


def test_stock_recipe_is_described_by_its_flags_and_not_by_our_estimates():
    flags = "--arch lstm --optimizer adam --lr 0.01 --max-tokens 512 --max-update 5"
    pasted = f"cd /home/me && fairseq-train {flags}"
    config = toy.config(systems={"paper": {"fairseq": pasted, "data": "real"}})
    found = origin_of(parse_experiment(config), "paper", [])["systems"]["paper"]
    assert (found["fairseq"], found.keys() & {"model", "training"}) == (flags, set())


def corpus_as_described(**source):
    config = toy.one_system()
    config["corpora"]["real"] = source
    return origin_of(parse_experiment(config), "baseline", ["real"])["corpora"]["real"]


@given(st.text("abc:@!$%&=+", max_size=8), st.sampled_from(["?", "#", ";", "?key="]))
def test_url_loses_its_credentials(password, mark):
    url = f"https://me:{password}@localhost:8000/a/b.tmx{mark}secret"
    assert corpus_as_described(url=url, sha256="0" * 64) == {
        "url": "https://localhost:8000/a/b.tmx"
    }
    assert corpus_as_described(crawl=url) == {"crawl": ["https://localhost:8000/a/b.tmx"]}


@pytest.mark.parametrize("folder", ["/home/me", "~", "~me/text", "../../me", "data/../../me"])
def test_path_outside_the_project_keeps_its_last_name(folder):
    found = corpus_as_described(path={"en": [f"{folder}/a.en"], "de": "data/a.de"})
    assert found == {"path": {"en": [".../a.en"], "de": "data/a.de"}}
