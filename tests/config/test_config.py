import re
from functools import cache

import pytest
import toy
from conftest import ROOT
from hypothesis import given
from hypothesis import strategies as st

from stillhouse.config.load import parse_experiment, read_config, read_settings
from stillhouse.config.presets import presets
from stillhouse.config.values import split_pair
from stillhouse.config.yaml_file import read_yaml
from stillhouse.errors import UserError
from stillhouse.store.keys import job_key

EXPERIMENTS, RECIPES = ROOT / "resources/experiments", ["multi30k", "handbook", "wmt-en-de"]
SMALL = """
name: mine
pairs: [en-no]
corpora:
  own: {path: own.tsv, langs: [en, no]}
valid: {holdout: own}
tests:
  2016: {holdout: own}
systems:
  only: {model: tiny, data: [own], training: {rate: 5e-4}}
"""


def load_experiment(*sources):
    return parse_experiment(read_settings(*sources))


def test_yaml_keeps_no_as_text_and_reads_exponents(tmp_path):
    experiment = load_experiment([toy.write(tmp_path / "c.yaml", [SMALL])])
    assert experiment.corpora["own"].langs == ["en", "no"]
    assert experiment.systems["only"].training.rate == 0.0005
    assert list(experiment.tests) == ["2016"]


def test_repeated_key_is_named(tmp_path):
    with pytest.raises(UserError, match=r'line 12.*duplicate key "name"'):
        load_experiment([toy.write(tmp_path / "c.yaml", [SMALL, "name: other"])])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_config_saved_on_windows(tmp_path, encoding):
    (tmp_path / "c.yaml").write_text(SMALL, encoding=encoding, newline="\r\n")
    assert load_experiment([tmp_path / "c.yaml"]).pairs == ["en-no"]


def test_own_config_replaces_the_demo(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    experiment = load_experiment([toy.write(tmp_path / "c.yaml", [SMALL])], {"pairs": ["no-en"]})
    assert (list(experiment.systems), list(experiment.corpora)) == (["only"], ["own"])
    assert experiment.pairs == ["no-en"]
    assert experiment.clean.language_id == "lid.176"


def test_alias_bomb_is_refused(tmp_path):
    levels = [f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]" for n in range(1, 12)]
    with pytest.raises(UserError, match="expands to more than"):
        read_yaml(toy.write(tmp_path / "c.yaml", ["l0: &l0 [a]", *levels]))


def changed(path, value):
    settings = place = toy.config()
    *parents, last = path.split("/")
    for key in parents:
        place = place[int(key) if key.isdigit() else key]
    place[last] = value
    return settings


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("sytems", {}, "sytems: unknown key (did you mean systems?); choose from name, pairs"),
        ("systems/teacher/expor", 1, "systems.teacher.expor: unknown key (did you mean export?)"),
        ("systems/teacher/training/lr", 1, "training.lr: unknown key (did you mean rate?"),
        ("systems/teacher/data/1/beams", 1, "beams: unknown key (did you mean beam?)"),
        ("corpora/real/mono", True, "corpora.real.mono: unknown key"),
        ("systems/teacher/model", "huge", "no preset 'huge'; choose from small, tiny"),
        ("systems/teacher/data", ["rael"], "no parallel corpus 'rael'; choose from real"),
        ("systems/teacher/data", ["mono"], "no parallel corpus 'mono'"),
        ("systems/teacher/data/1/with", "nobody", "no system 'nobody'; choose from baseline"),
        ("systems/teacher/data/1/with", "student", "a cycle, teacher needs student needs teacher"),
        ("systems/student/ensemble", 2, "CTranslate2 cannot run an ensemble"),
        ("systems/student/export", "int4", "export: Input should be 'int8'"),
        ("systems/student/model/self_attention", "ssru", "cannot run `self_attention: ssru`"),
        ("systems/student/engine", "fairseq", "export: only CTranslate2 has this"),
        ("systems/teacher/model/attention", False, "settings of `architecture: lstm`"),
        ("systems/teacher/training/glancing", 0.5, "glancing: this needs `parallel: length`"),
        ("systems/teacher/training/curriculum", True, "needs a `group` of 2 or more"),
        ("systems/teacher/training/freeze", ["encoder"], "frozen weights would stay random"),
        ("systems/teacher/iterations", 3, "a setting of `parallel: mask-predict`"),
        ("systems/teacher/language_model", "baseline", "not a Transformer with causal `predict`"),
        (
            "systems/teacher/teacher",
            "nobody",
            "teacher.teacher: no trained or pretrained system 'nobody'",
        ),
        ("systems/teacher/features", {"layer": 2}, "give exactly one of with, hub"),
        ("systems/teacher/data/1/samples", 2, "several `samples` need `sample`"),
        ("systems/student/data/0/closest", True, "mono is monolingual, so it has no references"),
        ("systems/student/shortlist", {"best": 5}, "shortlist.best: unknown key; choose from freq"),
        ("systems/b", {"weights": ["baseline", "teacher"], "shortlist": True}, "an ensemble"),
        ("systems/b", {"weights": "teacher", "sample": 5, "beam": 4}, "`beam` or `sample`"),
        ("systems/b", {"weights": "teacher", "data": []}, "b.data: unknown key"),
        ("systems/b", toy.system(["real"], model={**toy.MODEL, "group": 2}, beam=4), "one piece"),
        ("systems/baseline/data", [{"predict": "mono"}], "baseline is a language model"),
        ("baseline", "nobody", "no scored system 'nobody'"),
        ("budget", {"bleu_loss": 1}, "picking a student needs `benchmark`"),
        ("systems/student/model/heads", 5, "must be a multiple of twice 5 heads"),
        ("systems/copy", toy.system(["real"]), "uses that name itself"),
        (
            "systems/b",
            toy.system(["real"], model="small", init="teacher"),
            "b.init: encoder_layers",
        ),
        ("pairs", ["english-german"], "is not a pair such as en-de"),
        ("pairs", ["en-en"], "one language on both sides"),
        ("name", "../up", "is not a name"),
        ("corpora/real", {"mine": "real"}, "no monolingual corpus 'real'; choose from mono"),
        ("corpora/real", {"crawl": "ftp://example.org"}, "is not an http or https address"),
        ("corpora/real/limits", {"pages": 5}, "limits is a setting of `crawl`"),
        ("systems/teacher/model/architecture", "gru", "choose from elmo, lstm, transformer"),
        ("corpora/real/path", "a.{language}", "{language} is unknown"),
        ("corpora/real/url", "https://example.org/{lang}", "give exactly one of"),
        ("clean/language_id", "lid", "'lid.176', 'train' or 'none'"),
        # P29
        ("systems/teacher/training/fairseq", {"--bf16": True}, "set training.precision instead"),
        # P38
        ("systems/student/training/fairseq", {"decoder-attention-heads": 8}, "cannot be exported"),
        ("systems/student/training/fairseq", {"encoder_normalize_before": 0}, "cannot be exported"),
    ],
)
def test_mistakes_name_the_key_and_the_choices(path, value, message):
    with pytest.raises(UserError, match=re.escape(message)):
        parse_experiment(changed(path, value))


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("corpora/real/path", "gone.{lang}", "corpora.real: gone.de: No such file"),
        ("corpora/real", {"url": "https://example.org/{lang}"}, "example.org/de has no sha256"),
        ("corpora/real/path", "data/train.de", "say which languages data/train.de holds"),
        ("tests/test/langs", ["en", "fr"], "tests: none has both languages of en-de"),
        (
            "systems/b",
            toy.system(["real"], pairs=["en-de"], init="teacher"),
            "give teacher `pairs`",
        ),
        ("corpora/real/clean", {"skip": ["typos"]}, "no check 'typos'; choose from .*too long"),
        ("corpora/real/format", "doc", "real.format: no format doc; choose from txt, tsv"),
        ("corpora/real/langs", ["en", "fr"], "baseline.data: no corpus has text for en-de"),
    ],
)
def test_missing_data_is_found_before_any_job(project, path, value, message):
    with pytest.raises(UserError, match=message):
        toy.graph_of(project, changed(path, value))


@pytest.mark.parametrize("preset", presets())
def test_own_budget_replaces_the_presets(preset):
    own = {"model": preset, "data": "real", "training": {"minutes": 5}}
    training = parse_experiment(toy.config(systems={"s": own})).systems["s"].training
    assert (training.minutes, training.epochs, training.updates) == (5, None, None)


languages = st.sampled_from(["en", "deu", "zh-Hans", "pt-BR", "deu_Latn", "es-419", "sr-Latn-RS"])


@given(languages, languages)
def test_pairs_split_into_their_languages(source, target):
    assert split_pair(f"{source}-{target}") == (source, target)


@pytest.mark.parametrize(
    "file", [ROOT / "config.yaml", *(EXPERIMENTS / f"{n}.yaml" for n in RECIPES)]
)
@pytest.mark.parametrize("pairs", [["en-de"], ["en-fr"], ["en-de", "de-en"]])
def test_shipped_experiments_take_other_pairs(tmp_path, file, pairs):
    graph = toy.graph_of(tmp_path, read_yaml(file) | {"pairs": pairs})
    published = {job.name for job in graph.needed if job.rule == "publish_model"}
    others = {"handbook": [], "wmt-en-de": ["baseline"]}.get(file.stem, ["baseline", "tiny"])
    names = ["teacher", "student", *others]
    assert published >= {f"{pair}/{name}" for pair in pairs for name in names}


@pytest.mark.parametrize("file", sorted(EXPERIMENTS.glob("*.yaml")), ids=lambda file: file.stem)
def test_each_experiment_has_the_rows_that_are_published_for_it(tmp_path, file):
    graph = toy.graph_of(tmp_path, read_config(file))
    rows = {
        tuple(row.values())[:3] for row in graph.jobs[graph.folder / "scores.tsv"].settings["rows"]
    }
    published = ROOT / "results/published" / file.stem / "scores.tsv"
    if published.exists():
        assert rows == {
            tuple(line.split("\t")[:3]) for line in published.read_text().splitlines()[1:]
        }
    assert len(rows) > 2


@pytest.mark.parametrize(
    ("file", "name", "origin", "there"),
    [
        ("efficiency", "second", "multi30k", "baseline"),
        ("stronger", "baseline", "multi30k", "baseline"),
        ("stronger", "teacher", "multi30k", "teacher"),
        ("stronger", "backtranslated", "efficiency", "teacher"),
    ],
)
def test_experiments_share_their_long_runs(tmp_path, file, name, origin, there):
    def model(file, name):
        graph = toy.graph_of(tmp_path, read_config(EXPERIMENTS / f"{file}.yaml"))
        key = cache(lambda path: job_key(graph.jobs[path], key))
        return key(graph.folder / f"work/train/en-de.{name}")

    assert model(file, name) == model(origin, there) != model("multi30k", "tiny")


def test_data_from_finds_a_shipped_experiment_and_leaves_its_systems(tmp_path):
    lines = [
        "data_from: multi30k.yaml",
        "name: mine",
        "systems: {a: {model: tiny, data: captions}}",
    ]
    experiment = load_experiment([toy.write(tmp_path / "c.yaml", lines)])
    assert (list(experiment.systems), list(experiment.tests)) == (["a"], ["test2016"])
    with pytest.raises(UserError, match=r"gone\.yaml"):
        load_experiment([toy.write(tmp_path / "c.yaml", ["data_from: gone.yaml"])])
