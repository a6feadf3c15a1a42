"""An editor that follows the JSON schema agrees with the loader."""

import json
import re

import pytest
import toy
from conftest import ROOT
from jsonschema import Draft7Validator

from stillhouse.config.json_schema import json_schema
from stillhouse.config.load import parse_experiment
from stillhouse.config.yaml_file import read_yaml
from stillhouse.errors import UserError

FILE = ROOT / "resources/config.schema.json"
SHIPPED = [ROOT / "config.yaml", *sorted(ROOT.glob("resources/experiments/*.yaml"))]
EDITOR = Draft7Validator(json.loads(FILE.read_text()))
LANGUAGE_MODEL = {"model": "tiny", "data": {"predict": "mono"}, "scored": False}


def with_system(**settings):
    config = toy.config()
    config["systems"] |= {"lm": LANGUAGE_MODEL, "s": {"model": "tiny", "data": "real", **settings}}
    return config


def test_file_is_current():
    assert FILE.read_text() == json_schema(), "run `python -m stillhouse.config.manual`"
    Draft7Validator.check_schema(EDITOR.schema)


@pytest.mark.parametrize("file", SHIPPED, ids=lambda file: file.stem)
def test_shipped_config_names_the_schema_and_follows_it(file):
    named = re.match(r"# yaml-language-server: \$schema=(.*)", file.read_text())[1]
    assert (file.parent / named).resolve() == FILE.resolve()
    EDITOR.validate(read_yaml(file))


@pytest.mark.parametrize(
    "config",
    [
        toy.config(pairs="en-de", name=2016, benchmark=True),
        toy.config(tests={2016: {"path": "a.{lang}", "references": "b.de", "langs": "de"}}),
        toy.config(systems={"a": toy.system("real"), "b": {"weights": "a"}}),
        toy.config(systems={"a": {"pretrained": "x", "finetune": {"data": "real"}}}),
        with_system(training=None, only="en-de"),
        with_system(model={"preset": "small", "width": 64}, robust=False, shortlist=True),
        with_system(robust={"typos": 0.1}, shortlist=None),
        with_system(data={"distill": "real", "with": "teacher"}),
        with_system(teacher="teacher", features="baseline", language_model="lm"),
        with_system(teacher={"with": "teacher", "weight": 1}),
        with_system(training={"fairseq": {"--clip-norm": 0.5, "num_workers": 0}}),
    ],
)
def test_short_forms_pass_in_both(config):
    parse_experiment(config)
    EDITOR.validate(config)


@pytest.mark.parametrize(
    "config",
    [
        toy.config(sytems={}),
        toy.config(pairs=[]),
        toy.config(pairs=5),
        toy.config(benchmark="cpu"),
        toy.config(subwords={"size": 10}),
        toy.config(valid={"pth": "a"}),
        toy.config(systems={"a": {"pretrained": "x", "data": "real"}}),
        toy.config(systems={"a": {"model": "tiny"}}),
        with_system(model="huge"),
        with_system(model={"width": 64}),
        with_system(model={"preset": "tiny", "depth": 2}),
        with_system(training={"lr": 0.1}),
        with_system(training={"updates": "many"}),
        with_system(training={"fairseq": {"clip_nrom": 1}}),
        with_system(data=[{"distill": "real"}]),
        with_system(data={"distil": "real", "with": "teacher"}),
        with_system(teacher=True),
        with_system(robust="very"),
        with_system(export="int4"),
    ],
)
def test_mistakes_fail_in_both(config):
    with pytest.raises(UserError):
        parse_experiment(config)
    assert not EDITOR.is_valid(config)


def test_data_from_supplies_all_that_is_required():
    systems = {"systems": toy.config()["systems"]}
    assert EDITOR.is_valid({"data_from": "multi30k.yaml", **systems})
    assert not EDITOR.is_valid(systems)
    assert EDITOR.is_valid({"data_from": "multi30k.yaml"})  # the default recipe has the systems
