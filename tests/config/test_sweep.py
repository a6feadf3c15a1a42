"""A list of values under `model` or `training` makes a system for each."""

import json
import re

import pytest
import toy
from conftest import ROOT
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft7Validator
from sacrebleu import corpus_bleu

from stillhouse.config.json_schema import json_schema
from stillhouse.config.load import parse_experiment
from stillhouse.config.sweep import expand_sweeps
from stillhouse.config.yaml_file import read_yaml
from stillhouse.decode.translator import Translator
from stillhouse.errors import UserError
from stillhouse.report.formats import markdown, read_table
from stillhouse.report.scores import show_scores, write_scores

EDITOR = Draft7Validator(json.loads(json_schema()))


def with_systems(model="tiny", training=None, **others):
    return toy.config(
        systems={"s": {"model": model, "data": "real", "training": training}, **others}
    )


@pytest.mark.parametrize(
    ("model", "training", "names"),
    [
        ("tiny", {"rate": [0.002, 5e-5]}, "s.rate-0.002 s.rate-5e-05"),
        ("tiny", {"rate": [0.002]}, "s.rate-0.002"),
        (["tiny", "small"], None, "s.model-tiny s.model-small"),
        ({"preset": ["tiny", "small"]}, None, "s.preset-tiny s.preset-small"),
        ("tiny", {"freeze": ["encoder", "decoder"]}, "s"),
        ("tiny", {"freeze": []}, "s"),
        (
            "tiny",
            {"freeze": [[], ["encoder", "decoder"]]},
            "s.freeze-none s.freeze-encoder-decoder",
        ),
        ("tiny", {"fairseq": {"--clip-norm": [0.0, 1]}}, "s.clip-norm-0 s.clip-norm-1"),
        (
            {"preset": "tiny", "gated": [True, False]},
            {"weight_decay": ["auto", 0], "epochs": [2]},
            "s.gated-true.epochs-2.weight_decay-auto s.gated-true.epochs-2.weight_decay-0 "
            "s.gated-false.epochs-2.weight_decay-auto s.gated-false.epochs-2.weight_decay-0",
        ),
    ],
)
def test_members_are_named_by_their_values(model, training, names):
    config = with_systems(model, training, first={"model": "tiny", "data": "real"})
    config["systems"]["s"]["init"] = "first" if "freeze" in (training or {}) else None
    assert list(parse_experiment(config).systems) == [*names.split(), "first"]
    EDITOR.validate(config)


RATES = st.lists(st.integers(1, 10**6).map(lambda n: n / 7e7), min_size=2, max_size=4, unique=True)


@given(RATES, st.randoms())
def test_member_is_the_plain_system_under_a_name_that_other_values_leave_alone(rates, draw):
    training = {"rate": rates, "embedding_rate": rates[:2], "label_smoothing": [0.1]}
    grid = parse_experiment(with_systems(training=training))
    assert len(grid.systems) == 2 * len(rates)
    name = draw.choice(list(grid.systems))
    values = {key.split(".")[1]: value for key, value in grid.swept[name].values.items()}
    assert parse_experiment(with_systems(training=values)).systems == {"s": grid.systems[name]}
    alone = {key: [value] for key, value in reversed(values.items())}
    assert list(parse_experiment(with_systems(training=alone)).systems) == [name]


TWO = {"rate": [0.001, 0.002]}
NAME_ONE = "s is a sweep; name one of its systems: s.rate-0.001, s.rate-0.002"


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (with_systems(training={"rate": []}), "systems.s.training.rate: a sweep needs"),
        (with_systems(training={"rate": [1, -1]}), "systems.s.training.rate: Input should be"),
        (with_systems(training={"rate": [1, 1.0]}), "two systems would be called s.rate-1"),
        (with_systems(training={"lr": [1, 2]}), "systems.s.training.lr: unknown key"),
        (with_systems(training=[{"rate": 1}]), "put a list under a key"),
        (with_systems(training=TWO, **{"s.rate-0.002": toy.system("real")}), "two systems"),
        (
            with_systems(training={key: list(range(1, 9999)) for key in ("warmup", "updates")}),
            "a grid of 99,960,004 systems, and a sweep may have 64",
        ),
        (with_systems(training=TWO, t=toy.system({"distill": "real", "with": "s"})), NAME_ONE),
        (with_systems(training=TWO, t={"weights": "s"}), f"systems.t: {NAME_ONE}"),
        (with_systems(training=TWO, t=toy.system("real", init="s")), NAME_ONE),
        (with_systems(training=TWO) | {"baseline": "s"}, f"baseline: {NAME_ONE}"),
    ],
)
def test_mistake_is_named_once(config, message):
    with pytest.raises(UserError, match=re.escape(message)) as refusal:
        parse_experiment(config)
    assert "\n" not in str(refusal.value)


def test_flags_of_a_stock_recipe_are_swept():
    config = toy.config(systems={"s": {"data": "real", "fairseq": {"arch": "lstm", "lr": [1, 2]}}})
    EDITOR.validate(config)
    systems, _ = expand_sweeps(config["systems"])
    assert {name: each["fairseq"] for name, each in systems.items()} == {
        "s.lr-1": {"arch": "lstm", "lr": 1},
        "s.lr-2": {"arch": "lstm", "lr": 2},
    }
    with pytest.raises(UserError, match="put a list under a key"):
        expand_sweeps({"s": {"fairseq": ["--arch", "lstm"]}})


def test_editor_checks_each_value():
    assert not EDITOR.is_valid(with_systems(training={"rate": [0.1, "fast"]}))
    assert not EDITOR.is_valid(with_systems(["tiny", "huge"]))


def test_added_value_trains_one_model_and_the_table_says_which_to_choose(finished_copy):
    config = toy.config()
    config["systems"] = {
        "baseline": toy.system(["real"], toy.LEARNS | {"updates": [3, toy.LEARNS["updates"]]}),
        "greedy": {"weights": "baseline.updates-3", "beam": 1},
    }
    trained = [job.name for job in toy.build(finished_copy, config) if job.rule == "train"]
    assert trained == ["en-de.baseline.updates-3"]

    table = read_table(finished_copy / "results/toy/scores.tsv")
    rows = table.set_index("system")
    short, long = (
        rows.loc["baseline.updates-3"],
        rows.loc[f"baseline.updates-{toy.LEARNS['updates']}"],
    )
    assert (short["training.updates"], short.sweep, long.baseline) == (3, "baseline", short.name)
    assert list(rows.index[rows.chosen]) == [long.name]
    model, valid = finished_copy / "results/toy/en-de/models" / long.name, toy.sentences(40, 1)
    bleu = corpus_bleu(Translator(model).translate(valid), [list(map(toy.in_german, valid))])
    assert long.valid_bleu == round(bleu.score, 2) > short.valid_bleu
    shown = (finished_copy / "results/toy/scores.md").read_text()
    assert re.search(rf"\| +{toy.LEARNS['updates']} \| +\*\*{long.valid_bleu:.1f}\*\* \|", shown)
    assert markdown(show_scores(table)) == shown  # as the report makes it


def test_language_model_is_chosen_by_its_lowest_perplexity_over_seeds(folder, tmp_path):
    found = {"a": 9, "a.seed2": 30, "b": 12, "b.seed2": 14}
    folders = [folder(name) for name in found]
    for each in folders:
        (each / "scores.json").write_text(json.dumps({"perplexity": found[each.name]}))
    named = [{"pair": "en-de", "system": name} for name in found]
    rows = [row | {"test": "t", "of": row["system"][0]} for row in named]
    sweeps = {name: {"sweep": "lm", "model.width": name} for name in "ab"}
    out = [tmp_path / name for name in ("s.tsv", "s.md", "s.tex")]
    write_scores(out, folders, rows, None, sweeps, folders, named)
    assert list(read_table(out[0]).query("chosen").system) == ["b", "b.seed2"]
    assert "**12.0**" in out[1].read_text()


def test_example_in_the_docs_is_a_grid_of_four(tmp_path):
    (text,) = re.findall("```yaml\n(.*?)```", (ROOT / "docs/compare.md").read_text(), re.DOTALL)
    example = read_yaml(toy.write(tmp_path / "c.yaml", [text.replace("captions", "real")]))
    assert len(parse_experiment(toy.config(**example)).sweep("trial")) == 4
