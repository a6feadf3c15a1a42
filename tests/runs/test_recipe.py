"""A run of the default recipe: it cleans, chooses, and keeps to its choices."""

import json
import shutil
from contextlib import chdir

import pytest
import toy

from stillhouse.config.basis import Basis
from stillhouse.decode.translator import Translator
from stillhouse.errors import UserError
from stillhouse.export.min_length import tuned_min_length
from stillhouse.graph.experiment import experiment_graph
from stillhouse.model.folder import read_model_info
from stillhouse.plan.costs import Costs
from stillhouse.plan.oversized import oversized
from stillhouse.plan.recipe import find_basis
from stillhouse.plan.speeds import Speeds
from stillhouse.runtime.hardware import Compute
from stillhouse.store.survey import survey

BRIEF = {"model": toy.MODEL, "training": toy.BRIEF, "robust": False}
CONFIG = {
    "name": "toy",
    "pairs": ["en-de"],
    "corpora": {"real": {"path": "data/train.{lang}"}},
    "valid": {"size": 20},
    "tests": {"real": {"size": 20}},
    "clean": {"language_id": "none"},
    "hardware": {"threads": 1},
    "benchmark": False,
}


@pytest.fixture(scope="module")
def cleaned(tmp_path_factory):
    """A project that the command has run in, up to the first job that a choice affects."""
    folder = tmp_path_factory.mktemp("recipe")
    toy.write_data(folder)
    toy.save_config(folder, CONFIG)
    result = toy.stillhouse("run", "--until", "subwords", cwd=folder)
    assert result.returncode == 0, result.stderr
    return folder, result.stdout


@pytest.fixture
def here(cleaned, tmp_path):
    shutil.copytree(cleaned[0], tmp_path / "copy", symlinks=True)
    with chdir(tmp_path / "copy"):
        yield tmp_path / "copy"


def basis_of(config, has_gpu=False):
    return find_basis(config, experiment_graph(config), has_gpu)


def test_one_command_cleans_chooses_and_goes_on(cleaned, here):
    (pairs,) = Basis.read("toy", ["en-de"]).pairs.values()
    assert 1000 < pairs <= 1500 - 40
    assert f"small tier for {pairs:,} de-en pairs" in cleaned[1]
    graph = experiment_graph(CONFIG)
    (subwords,) = (job for job in graph.needed if job.rule == "subwords")
    assert subwords.settings["size"] == 3000
    assert subwords.path in survey(graph).current


def test_a_finished_run_keeps_its_choices_and_its_card_shows_them(here):
    systems = {"baseline": BRIEF, "teacher": BRIEF | {"training": toy.LEARNS}, "student": BRIEF}
    config = CONFIG | {"systems": systems, "hours": 0.1}
    basis = basis_of(config)
    basis.write("toy", ["en-de"])
    toy.build(here, config, skip=("html_report", "robustness", "robustness_table"))
    assert basis_of(config, has_gpu=True) == basis
    folder = here / "results/toy/en-de/models/student"
    card = (folder / "README.md").read_text()
    assert f"for {basis}." in card
    assert "starting point: `teacher`" in card
    assert "chrf" in read_model_info(folder).training[0]["validation"][0]


def test_new_text_is_cleaned_before_the_next_choice(here):
    for lang, lines in {"en": ["red dog"], "de": ["rot hund"]}.items():
        with (here / f"data/train.{lang}").open("a") as file:
            print(*lines, file=file)
    assert not basis_of(CONFIG).measured


def test_hours_bound_the_estimate_whatever_was_measured(here, monkeypatch):
    def hours(config):
        graph = experiment_graph(config, basis_of(config))
        costs = Costs(graph)
        return sum(costs.of(job, Compute()).seconds for job in graph.needed) / 3600

    config, limit = CONFIG, 0.055
    assert hours(config | {"hours": limit}) < hours(config)
    assert hours(config | {"hours": limit}) < limit
    basis = basis_of(config | {"hours": limit})
    monkeypatch.setattr(Speeds, "__init__", lambda self: vars(self).update(all=[None], used=[]))
    assert basis_of(config | {"hours": limit}) == basis
    with pytest.raises(UserError, match="hours: even the shortest run needs"):
        basis_of(config | {"hours": 0.001})


@pytest.mark.parametrize(("preset", "warnings"), [("big", 1), ("base", 1), ("small", 0)])
def test_a_preset_far_too_large_for_the_text_gets_a_warning(tmp_path, preset, warnings):
    for lang in ("en", "de"):
        toy.write(tmp_path / f"data/train.{lang}", ["ten letters " * 8] * 50_000)
    with chdir(tmp_path):
        assert len(oversized(experiment_graph(toy.one_system(model=preset)))) == warnings


@pytest.fixture
def model(models, tmp_path):
    return shutil.copytree(models / "baseline", tmp_path / "model")


@pytest.mark.parametrize("beam", [1, 2])
def test_min_length_holds_for_each_line_of_a_batch(model, beam):
    lines = toy.sentences(12, 5)
    plain = Translator(model, beam).translate(lines)
    info = json.loads((model / "model.json").read_text())
    (model / "model.json").write_text(json.dumps(info | {"min_length": 2.0}))
    translator = Translator(model, beam, int8=False)
    together = translator.translate(lines)
    assert all(len(long) > len(short) for long, short in zip(together, plain, strict=True))
    assert together == [translator.translate([line])[0] for line in lines]


def test_min_length_is_tuned_only_for_short_output(model, corpus):
    lines, info = toy.sentences(30, 6), read_model_info(model)
    fitting = corpus("fitting", ["en", "de"], [(line, toy.in_german(line)) for line in lines])
    assert tuned_min_length(model, info, fitting) == 0
    references = [f"{toy.in_german(line)} {' '.join(toy.GERMAN[:8])}" for line in lines]
    longer = corpus("longer", ["en", "de"], list(zip(lines, references, strict=True)))
    assert 1 < tuned_min_length(model, info, longer) <= 2.5
