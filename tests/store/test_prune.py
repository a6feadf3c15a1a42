"""`stillhouse prune` frees what no experiment needs, and nothing that one does."""

import json
import os
import re
import shutil
from contextlib import chdir
from itertools import count

import pytest
import toy

from stillhouse.cli.main import main
from stillhouse.runtime.digests import file_sha256, json_sha256
from stillhouse.runtime.locks import locked
from stillhouse.store.claims import claiming
from stillhouse.store.entries import Store
from stillhouse.store.prune import Pruner
from stillhouse.store.survey import survey
from stillhouse.train import launch

KEY, WEIGHTS = "0123456789abcdef" * 2, 200_000


@pytest.fixture(autouse=True)
def instant_training(monkeypatch):
    def train(out, **_):
        (out / "checkpoint.pt").write_bytes(os.urandom(WEIGHTS))

    monkeypatch.setattr(launch, "train_model", train)


@pytest.fixture
def prune(capsys):
    def call(folder, *options):
        with chdir(folder):
            main(["prune", *map(str, options)])
        return capsys.readouterr().out

    return call


def trained(folder, rate=0.001, **changes):
    """Run a project up to its one model, and give that model's entry."""
    if not (folder / "data").exists():
        toy.write_data(folder)
    config = toy.one_system(toy.BRIEF | {"rate": rate}) | changes
    toy.save_config(folder, config)
    toy.build(folder, config, skip=toy.AFTER_TRAINING)
    return (folder / "results" / config["name"] / "work/train/en-de.baseline").resolve()


def files(folder):
    return {path: path.lstat().st_mtime_ns for path in folder.rglob("*")}


def freed(printed):
    number, unit = re.search(r"Freed ([\d.]+) (.)B", printed).groups()
    return float(number) * {"k": 1e3, "M": 1e6}[unit]


def disk(folder):
    return sum(path.lstat().st_blocks * 512 for path in folder.rglob("*") if path.is_file())


def test_system_that_left_is_freed_and_a_rerun_has_nothing_to_do(finished_copy, prune):
    config, store = toy.config(), finished_copy / "results/.store"
    del config["systems"]["student"]
    student = (finished_copy / "results/toy/work/train/en-de.student").resolve()
    toy.save_config(finished_copy, config)
    prune(finished_copy)
    assert student.exists()  # the tables still have it
    toy.build(finished_copy, config)
    before, size = files(finished_copy), disk(store)
    shown = prune(finished_copy, "--dry-run")
    assert (f"train {student.name[:8]}" in shown, files(finished_copy)) == (True, before)
    assert freed(prune(finished_copy)) == pytest.approx(size - disk(store), rel=0.1)
    assert not list(student.parent.glob(f"{student.name}*"))
    assert all(link.exists() for link in finished_copy.glob("results/toy/work/*/*"))
    assert not toy.build(finished_copy, config)
    assert "Nothing is unused" in prune(finished_copy)


def test_other_experiments_keep_their_models_until_their_folder_is_deleted(project, prune):
    other, old, new = trained(project, 0.1, name="other"), trained(project), trained(project, 0.2)
    prune(project)
    assert [each.exists() for each in (other, old, new)] == [True, False, True]
    shutil.rmtree(project / "results/other")
    prune(project)
    assert [each.exists() for each in (other, new)] == [False, True]


def test_model_that_the_config_has_gone_back_to_is_kept(project, prune):
    first = trained(project)
    config = (project / "config.yaml").read_text()
    second = trained(project, 0.2)
    (project / "config.yaml").write_text(config)
    prune(project)
    assert (first.exists(), second.exists()) == (True, True)


def test_project_that_has_moved_keeps_its_model_until_it_is_forgotten(tmp_path, prune):
    store = str(tmp_path / "store")
    theirs = trained(tmp_path / "theirs", 0.1, store=store)
    trained(ours := tmp_path / "ours", store=store)
    with pytest.raises(SystemExit, match="misses no experiment in that folder"):
        prune(ours, "--forget", tmp_path / "theirs")
    (tmp_path / "theirs").rename(tmp_path / "elsewhere")
    assert f"{tmp_path}/theirs/results/toy is out of reach" in prune(ours, "--yes")
    assert theirs.exists()
    prune(ours, "--yes", "--forget", tmp_path / "theirs")
    assert not theirs.exists()
    assert "out of reach" not in prune(ours)


def test_shared_store_loses_a_model_only_after_a_yes(tmp_path, prune):
    store = str(tmp_path / "store")
    old = trained(ours := tmp_path / "ours", store=store)
    shutil.copytree(ours, tmp_path / "unknown copy", symlinks=True)
    trained(ours, 0.2, store=store)
    assert ("`--yes` deletes them" in prune(ours), old.exists()) == (True, True)
    prune(ours, "--yes")
    assert not old.exists()


def test_copy_of_a_project_prunes_its_own_store(tmp_path, prune):
    original = trained(tmp_path / "first")
    copy = shutil.copytree(tmp_path / "first", tmp_path / "second", symlinks=True)
    new = trained(copy, 0.2)
    assert "first" not in prune(copy)
    assert (original.exists(), new.with_name(original.name).exists()) == (True, False)


def test_checkpoints_stay_and_other_leftovers_go(project, prune):
    entry = trained(project)
    overtaken = toy.write(entry.with_suffix(".work") / "update1.pt", ["old"])
    os.utime(overtaken, (1, 1))
    partial = toy.write(entry.parents[1] / f"clean/{KEY}.work/out.1234/text", ["half"])
    replaced = shutil.copytree(entry, entry.with_suffix(".old"))
    given_up = toy.write(entry.with_name(f"{KEY}.work") / "update1.pt", ["weights"])
    assert "`--unfinished` deletes it" in prune(project)
    assert [path.exists() for path in (overtaken, partial, replaced)] == [False] * 3
    assert given_up.exists()
    shutil.rmtree(entry)
    resumed = toy.write(overtaken, ["new"])
    prune(project, "--unfinished")
    assert (given_up.exists(), resumed.exists()) == (False, True)


def test_running_job_and_one_that_claims_an_entry_meanwhile_are_safe(project):
    old, new = trained(project), trained(project, 0.2)
    writing = toy.write(new.with_name(f"{KEY}.work") / "out.1234/checkpoint.pt", ["half"])
    graph = toy.graph_of(project, toy.one_system(toy.BRIEF | {"rate": 0.2}))
    with chdir(project), locked(new.with_name(f"{KEY}.lock")):
        pruner = Pruner(graph, unfinished=True)
        unused = pruner.find().folders
        assert [folder.resolve() for folder in unused] == [old]
        with claiming(Store(graph.experiment.store), graph.folder) as claims:
            claims.want(graph.folder / "work/train/queued", old)
        assert pruner.delete(unused) == 0
    assert (old.exists(), writing.exists()) == (True, True)


def test_run_that_was_stopped_loses_nothing_that_it_would_reuse(finished_copy, prune):
    config = toy.config()
    config["clean"]["max_length"] = 900  # drops no line, so no model is trained again
    toy.run(finished_copy, config, "--until", "read")
    assert not (finished_copy / "results/toy/work/train/en-de.student").exists()
    prune(finished_copy)
    assert {job.rule for job in toy.build(finished_copy, config)} == {"clean"}


def test_pair_that_has_left_the_config_keeps_its_models(finished_copy, prune):
    student = (finished_copy / "results/toy/work/train/en-de.student").resolve()
    toy.save_config(finished_copy, toy.config())
    prune(finished_copy)
    config = toy.config(pairs=["de-en"], systems={"theirs": {"translations": "data/test.en"}})
    toy.save_config(finished_copy, config)
    toy.build(finished_copy, config)
    graph = toy.graph_of(finished_copy, config)
    with chdir(finished_copy), claiming(Store(graph.experiment.store), graph.folder) as claims:
        assert claims.follow(graph, survey(graph))  # as a run does at its end
    prune(finished_copy)
    assert student.exists()
    shutil.rmtree(finished_copy / "results/toy/en-de")
    prune(finished_copy)
    assert not student.exists()


def test_files_of_the_user_stay(project, prune):
    rates = (number / 100 for number in count(1))
    noted, named, linked = (trained(project, next(rates)) for _ in range(3))
    mine = [toy.write(noted / "notes.txt", ["mine"])]
    for name in ("notes/today.txt", "train/mine/notes.txt", f"train/{KEY}/notes.txt"):
        mine.append(toy.write(noted.parents[1] / name, ["mine"]))
    os.link(linked / "checkpoint.pt", project / "kept.pt")
    trained(project, next(rates))
    text = toy.write(named / "text.de", ["rot"])
    (named / ".manifest.json").write_text(
        json.dumps({"files": {"text.de": "", "checkpoint.pt": ""}})
    )
    shown = prune(project, "--config", f"systems.theirs.translations={text}")
    assert all(path.exists() for path in (*mine, text))
    assert (linked.exists(), (project / "kept.pt").stat().st_size) == (False, WEIGHTS)
    assert freed(shown) < WEIGHTS


def test_entries_of_the_first_release_are_freed_once_no_link_needs_them(project, prune):
    entries = [project / "results/.store/train" / digit.ljust(32, "0") for digit in "12"]
    for entry in entries:
        file = toy.write(entry / "checkpoint.pt", ["weights"])
        (entry / ".sha256").write_text(json_sha256({file.name: file_sha256(file)}))
    link = project / "results/toy/work/train/en-de.baseline.0123456789"
    link.parent.mkdir(parents=True)
    link.symlink_to(f"../../../.store/train/{entries[0].name}")
    toy.save_config(project, toy.untrained())
    prune(project)
    assert [entry.exists() for entry in entries] == [True, False]
    toy.build(project, toy.untrained())
    prune(project)
    assert (entries[0].exists(), link.is_symlink()) == (False, False)
