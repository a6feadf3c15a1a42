"""What a change makes the workflow compute again, in real runs of Snakemake."""

import os
import shutil
from collections import Counter
from dataclasses import replace

import pytest
import toy

from stillhouse.graph import stages
from stillhouse.plan.describe import describe_plan
from stillhouse.store import keys


def settings():
    return toy.config(toy.BRIEF)


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    folder = tmp_path_factory.mktemp("done")
    toy.write_data(folder)
    toy.build(folder, settings())
    return folder


@pytest.fixture
def moved(done, tmp_path):
    return shutil.copytree(done, tmp_path / "moved", symlinks=True)


def nothing(config, folder):
    pass


def touch_a_file(config, folder):
    os.utime(folder / "data/train.en")


def rename_the_data(config, folder):
    for lang in ("en", "de"):
        (folder / f"data/train.{lang}").rename(folder / f"other.{lang}")
    config["corpora"]["real"]["path"] = "other.{lang}"


def resave_with_crlf(config, folder):
    file = folder / "data/train.en"
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))


def change_the_hardware(config, folder):
    config["hardware"] = {"threads": 8, "devices": 2}


def second_experiment_on_the_store(config, folder):
    config["name"] = "other"


def loosen_a_rule_that_dropped_nothing(config, folder):
    config["clean"]["max_length"] = 2000


def change_a_beam(config, folder):
    config["systems"]["teacher"]["beam"] = 2


def change_the_student(config, folder):
    config["systems"]["student"]["training"]["rate"] = 0.002


def change_the_ratio(config, folder):
    config["systems"]["teacher"]["data"][1]["ratio"] = 2


def add_a_system(config, folder):
    config["systems"] = {
        "new": toy.system(["real"], {**toy.BRIEF, "updates": 5}),
        **config["systems"],
    }


def add_the_reverse_pair(config, folder):
    config["pairs"].append("de-en")


def add_an_unrelated_test(config, folder):
    toy.write(folder / "new.en", ["red red red"])
    toy.write(folder / "new.de", ["rot rot rot"])
    config["tests"]["new"] = {"path": "new.{lang}"}


def add_an_overlapping_test(config, folder):
    add_an_unrelated_test(config, folder)
    toy.write(folder / "new.en", toy.sentences(1, 0))


def add_a_corpus_with_subwords_pinned(config, folder):
    config["subwords"]["corpora"] = list(config["corpora"])
    config["corpora"]["more"] = {"path": "data/valid.{lang}"}


def swap_in_an_older_file(config, folder):
    os.utime(toy.write(folder / "data/test.de", ["hund hund"] * 40), (0, 0))


EVERY_MODEL = "en-de.baseline de-en.baseline en-de.teacher en-de.student"


@pytest.mark.parametrize(
    ("change", "trained", "others"),
    [
        (nothing, "", ""),
        (touch_a_file, "", ""),
        (rename_the_data, "", ""),
        (change_the_hardware, "", ""),
        (second_experiment_on_the_store, "", ""),
        (add_a_corpus_with_subwords_pinned, "", ""),
        (resave_with_crlf, "", "read"),
        (loosen_a_rule_that_dropped_nothing, "", "clean"),
        (change_a_beam, "", "package translate score"),
        (add_an_unrelated_test, "", "read deduplicate translate score"),
        (swap_in_an_older_file, "", "read deduplicate translate score"),
        (change_the_student, "en-de.student", "package translate score"),
        (add_a_system, "en-de.new", "package translate score"),
        (change_the_ratio, "en-de.teacher en-de.student", None),
        (add_the_reverse_pair, "de-en.teacher de-en.student", None),
        (add_an_overlapping_test, EVERY_MODEL, None),
    ],
)
def test_change_against_what_is_computed(moved, change, trained, others):
    change(config := settings(), moved)
    computed = toy.run(moved, config, "--until", "score")
    assert {name for rule, name in computed if rule == "train"} == set(trained.split())
    if others is not None:
        assert {rule for rule, _ in computed} - {"train"} == set(others.split())


def test_raised_stage_version_reruns_that_stage_alone(moved, monkeypatch):
    monkeypatch.setattr(stages, "subwords", replace(stages.subwords, version=99))
    assert [job.rule for job in toy.build(moved, settings())] == ["subwords"]


def test_changed_noise_model_cleans_again(moved, monkeypatch):
    monkeypatch.setattr(keys, "_resource_sha256", lambda file: "another")
    assert {job.rule for job in toy.build(moved, settings())} == {"clean"}


def test_same_config_gives_the_same_bytes(done, project):
    toy.build(project, settings())
    patterns = ["text.tsv.zst", "spm.model", "*.bin", "*.pt", "translations.*"]
    compared = Counter()
    for pattern in patterns:
        for job in (project / "results/toy/work").glob("*/*"):
            for file in job.glob(pattern):
                assert file.read_bytes() == (done / file.relative_to(project)).read_bytes(), file
                compared[pattern] += 1
    assert set(compared) == set(patterns)


def test_plan_shows_what_runs_and_what_is_reused(done):
    config = settings() | {"name": "not-run-yet"}
    config["systems"]["student"]["training"] = {"minutes": 90}
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(done)
        config["systems"]["student"]["training"]["updates"] = 10**7
        plan = describe_plan(toy.graph_of(done, config), cluster=True)
    rows = {" ".join(words[:-5]): words[-5:] for words in map(str.split, plan.split("\n"))}
    assert rows["train en-de.teacher"][:2] == ["0", "1"]
    assert rows["train en-de.student"][:4] == ["1", "0", "1.50", "1.50"]
    assert rows["total"][0] == "5"  # and its folder, translation, score and robustness


def test_seeds_and_other_languages_add_jobs_and_change_none(project):
    def stored(config):
        jobs = toy.graph_of(project, config).needed
        return {job.path: job.arguments for job in jobs if not job.published}

    before = stored(settings())
    for file in (project / "data").glob("*.de"):
        shutil.copy(file, file.with_suffix(".fr"))
    config = settings() | {"pairs": ["en-fr", "en-de"]}
    config["systems"]["student"]["seeds"] = 2
    after = stored(config)
    assert {path: after[path] for path in before} == before
    seeds = {p.name: a["seed"] for p, a in after.items() if p.match("train/en-de.student*")}
    assert seeds == {"en-de.student": 1, "en-de.student.seed2": 2}
