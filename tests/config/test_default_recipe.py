"""What the default recipe chooses, and how a config changes that."""

import pytest
import toy
from hypothesis import given, settings
from hypothesis import strategies as st

from stillhouse.config.basis import Basis
from stillhouse.config.load import parse_experiment
from stillhouse.errors import UserError
from stillhouse.graph.experiment import experiment_graph

OWN = {"own": {"path": "own.{lang}"}}
MONO = OWN | {"mono": {"path": "mono.{lang}", "monolingual": True}}
SHORT = {"name": "short", "pairs": ["en-de"], "corpora": OWN}


def chosen(size=10_000, gpu=False, monolingual=None, **changes):
    sizes = size if isinstance(size, dict) else {"de-en": size}
    basis = Basis(gpu=gpu, pairs=sizes, monolingual=monolingual or {}, measured=True)
    return parse_experiment(SHORT | changes, basis=basis)


def test_three_lines_give_held_out_sets_and_three_systems():
    experiment = chosen()
    assert list(experiment.systems) == ["baseline", "teacher", "student"]
    assert (experiment.valid.holdout, experiment.tests["own"].holdout) == ("own", "own")
    student = experiment.systems["student"]
    assert (student.init, student.export, student.data[-1].by) == ("teacher", "int8", "teacher")


@pytest.mark.parametrize(
    ("pairs", "gpu", "width", "subwords"),
    [
        (5_000, True, 192, 3000),
        (500_000, True, 512, 8000),
        (40_000_000, True, 1024, 32_000),
        (40_000_000, False, 192, 8000),
    ],
)
def test_shapes_and_subwords_follow_the_text_and_the_device(pairs, gpu, width, subwords):
    experiment = chosen(pairs, gpu)
    assert (experiment.systems["teacher"].model.width, experiment.subwords.size) == (
        width,
        subwords,
    )


def test_monolingual_text_is_used_where_there_is_enough():
    systems = chosen(corpora=MONO, monolingual={"de": 20_000, "en": 10}).systems
    assert (systems["teacher"].init, systems["start"].translates) == ("start", False)
    back = systems["teacher"].data[-1]
    assert (back.backtranslate, back.by, back.ratio) == (["mono"], "baseline", 2)
    assert systems["student"].data[-1].distill == ["own"]
    assert chosen(corpora=MONO, monolingual={"de": 0, "en": 10}).systems == chosen().systems


def test_small_pairs_share_a_model_and_large_ones_do_not():
    pairs = ["en-de", "en-is"]
    systems = chosen({"de-en": 900_000, "en-is": 5000}, True, pairs=pairs).systems
    assert (systems["start"].pairs, systems["teacher"].init) == (pairs, "start")
    assert "start" not in chosen({"de-en": 900_000, "en-is": 500_000}, True, pairs=pairs).systems


def test_each_pair_holds_out_from_a_corpus_that_has_it(tmp_path):
    corpora = {lang: {"path": f"{lang}.tsv", "langs": ["en", lang]} for lang in ("de", "is")}
    for lang in corpora:
        toy.write(tmp_path / f"{lang}.tsv", [])
    graph = toy.graph_of(tmp_path, SHORT | {"pairs": ["en-de", "en-is"], "corpora": corpora})
    held = {job.name for job in graph.needed if job.stage.name == "hold_out"}
    assert held == {"valid.de-en", "valid.en-is", "tests.de.de-en", "tests.is.en-is"}


def test_one_key_changes_and_the_rest_stays():
    before = chosen().systems
    after = chosen(systems={"student": {"training": {"rate": 0.001}}}).systems
    assert after["student"].training == before["student"].training.model_copy(
        update={"rate": 0.001}
    )
    assert (after["student"].data, after["teacher"]) == (before["student"].data, before["teacher"])


def test_other_keys_override_too():
    experiment = chosen(
        corpora=MONO,
        valid={"size": 50},
        subwords={"size": 700},
        systems={
            "teacher": {"model": {"width": 256}},
            "student": {"training": {"minutes": 3}},
            "theirs": {"translations": "theirs.de"},
        },
    )
    systems, budget = experiment.systems, experiment.systems["student"].training
    assert (experiment.valid.size, experiment.subwords.size) == (50, 700)
    assert systems["start"].model.width == systems["teacher"].model.width == 256
    assert (budget.minutes, budget.epochs, budget.updates) == (3, None, None)
    assert list(systems)[-1] == "theirs"


def test_the_student_still_starts_from_a_teacher_of_another_preset():
    student = chosen(systems={"teacher": {"model": "base"}}).systems["student"]
    assert (student.init, student.model.heads, student.model.width) == ("teacher", 8, 160)


def test_the_teacher_has_the_shape_that_its_start_is_given():
    systems = chosen(corpora=MONO, systems={"start": {"model": "base"}}).systems
    assert (systems["teacher"].model.width, systems["student"].model.heads) == (512, 8)


def test_a_config_with_whole_systems_has_only_those():
    experiment = parse_experiment(toy.one_system())
    assert (list(experiment.systems), experiment.basis) == (["baseline"], None)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (toy.one_system() | {"hours": 1}, "hours: only the default recipe"),
        (SHORT | {"hours": 0}, "hours: Input should be greater than 0"),
        (SHORT | {"corpora": {"mono": MONO["mono"]}}, "none has sentence pairs for en-de"),
        ({"name": "short", "pairs": ["en-de"]}, "corpora: Field required"),
        (SHORT | {"sytems": {}}, "did you mean systems"),
        (SHORT | {"systems": {"student": {"trainig": {}}}}, "did you mean training"),
        (SHORT | {"systems": {"student": {"training": 3}}}, "systems.student.training"),
        (SHORT | {"valid": "dev.tsv"}, "config: valid"),
        (SHORT | {"tests": ["dev.tsv"]}, "config: tests"),
    ],
)
def test_mistakes_are_named(config, message):
    with pytest.raises(UserError, match=message):
        parse_experiment(config)


COUNT = st.sampled_from([0, 900, 5000, 150_000, 2_000_000, 40_000_000])


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(st.sampled_from(["en-de", "de-en", "en-is"]), min_size=1, unique=True),
    st.lists(st.sampled_from(["de", "en", "is"]), min_size=1, unique=True),
    st.tuples(*[COUNT] * 5),
    st.booleans(),
    st.sampled_from([1, 0.1, 0.001]),
)
def test_any_text_gives_a_graph_with_every_model(pairs, langs, counts, gpu, effort):
    used = {"-".join(sorted(pair.split("-"))) for pair in pairs}
    basis = Basis(
        gpu=gpu,
        pairs=dict(zip(sorted(used), counts, strict=False)),
        monolingual=dict(zip(langs, counts[2:], strict=False)),
        effort=effort,
    )
    corpora = OWN | {lang: MONO["mono"] | {"langs": [lang]} for lang in langs}
    graph = experiment_graph(SHORT | {"pairs": pairs, "corpora": corpora}, basis)
    published = {job.name for job in graph.needed if job.rule == "publish_model"}
    assert published == {
        f"{p}/{name}" for p in pairs for name in ("baseline", "teacher", "student")
    }
