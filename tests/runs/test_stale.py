"""Whatever was done to a project, a run leaves the results of its own config and data."""

import os
import random
import shutil
import subprocess

import pandas as pd
import pytest
import toy

from stillhouse.decode.translator import Translator

SEED, ROUNDS = int(os.environ.get("STILLHOUSE_TEST_SEED", 1)), 6


def results(folder):
    """All that a user takes away, but for the timings."""
    top = folder / "results/toy"
    scores = pd.read_csv(top / "scores.tsv", sep="\t").drop(columns="words_per_second")
    patterns = "lines.tsv", "lengths.*", "en-de/translations/*/*", "en-de/models/*/[!mR]*"
    files = [file for each in (*patterns, "en-de/models/*/model.bin") for file in top.glob(each)]
    kept = (file for file in files if not file.name.startswith("."))
    return scores.to_csv(), {str(file.relative_to(top)): file.read_bytes() for file in kept}


class Project:
    """A project, and the things that happen to one. Each public method is one of them."""

    def __init__(self, folder, draw):
        self.folder, self._draw, self.options = folder, draw, []
        self.config = toy.one_system(toy.BRIEF)
        self._system = self.config["systems"]["baseline"]
        self._earlier = []

    def _any(self, pattern):
        return self._draw.choice(sorted(self.folder.glob(pattern)) or [self.folder / "absent"])

    def edit_training(self):
        self._system["training"]["rate"] = self._draw.choice([0.002, 0.004, 0.008])

    def edit_decoding(self):
        self._system["export"] = None if self._system.get("export") else "float16"

    def edit_cleaning(self):
        self.config["clean"]["max_length"] = self._draw.choice([30, 35, 1000])

    def rename_the_system(self):
        self.config["systems"] = {self._draw.choice(["baseline", "other"]): self._system}

    def edit_data_and_keep_its_date(self):
        name, seed = self._draw.choice(["train", "test"]), self._draw.randrange(100)
        lines = toy.sentences({"train": 1500, "test": 40}[name], seed)
        for lang, text in {"en": lines, "de": map(toy.in_german, lines)}.items():
            os.utime(toy.write(self.folder / f"data/{name}.{lang}", text), (1, 1))

    def delete_snakemakes_records(self):
        shutil.rmtree(self.folder / ".snakemake", ignore_errors=True)

    def delete_a_store_entry(self):
        shutil.rmtree(self._any("results/toy/work/[!.]*/*").resolve(), ignore_errors=True)

    def damage_a_store_entry(self):
        self._any("results/toy/work/[!.]*/*/[!.]*").write_text("damaged")

    def delete_a_link(self):
        self._any("results/toy/work/[!.]*/*").unlink(missing_ok=True)

    def delete_a_result(self):
        pattern = self._draw.choice(["*.tsv", "*/models/*/*.bin", "*/translations/*/*"])
        self._any(f"results/toy/{pattern}").unlink(missing_ok=True)

    def copy_with_new_dates(self):
        copy = self.folder.with_name(f"{self.folder.name}+")
        self.folder = shutil.copytree(self.folder, copy, symlinks=True, copy_function=shutil.copy)

    def bring_back_an_earlier_table(self):
        file = self.folder / "results/toy/scores.tsv"
        self._earlier.append(file.read_text() if file.exists() else "")
        file.write_text(self._earlier[0])

    def force_a_rule(self):
        self.options = ["--forcerun", self._draw.choice(["read", "subwords", "train", "score"])]


def test_after_any_events_the_results_are_those_of_a_run_from_nothing(tmp_path):
    project = Project(tmp_path / "project", draw := random.Random(SEED))
    toy.write_data(project.folder)
    toy.build(project.folder, project.config)
    events = [name for name in vars(Project) if not name.startswith("_")] * 2
    draw.shuffle(events)
    for number in range(ROUNDS):
        project.options = []
        for event in events[number::ROUNDS]:
            getattr(project, event)()
        toy.run(project.folder, project.config, *project.options)
        fresh = tmp_path / f"fresh{number}"
        shutil.copytree(project.folder / "data", fresh / "data")
        toy.build(fresh, project.config)
        assert results(project.folder) == results(fresh), events[number::ROUNDS]


def scored(folder):
    return list(pd.read_csv(folder / "results/toy/scores.tsv", sep="\t").system)


def named(system):
    return toy.config(systems={system: {"translations": "data/test.de"}})


def test_table_of_another_config_with_the_same_name_is_not_kept(project):
    for system in "ab":
        toy.build(project, named(system), skip=())
    toy.run(project, named("a"))
    assert scored(project) == ["copy", "a"]


def test_two_configs_with_one_name_at_once_each_print_their_own_table(project):
    for system in ("first", "second"):
        toy.save_config(project, named(system))
        (project / "config.yaml").rename(project / f"{system}.yaml")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "cwd": project}
    runs = {
        s: subprocess.Popen(toy.command("run", f"{s}.yaml"), **pipes) for s in ("first", "second")
    }
    printed = {system: run.communicate() for system, run in runs.items()}
    assert [f"| {system} " in table for system, (table, _) in printed.items()] == [True, True]
    assert sum("waiting for it to end" in messages for _, messages in printed.values()) == 1


def test_users_files_outlive_a_run_and_an_old_system_does_not_look_current(finished_copy):
    top, config = finished_copy / "results/toy", toy.config()
    models = top / "en-de/models"
    note = toy.write(models / "baseline/notes.txt", ["mine"])
    card = toy.write(models / "baseline/README.md", ["my own card"])
    (models / "teacher/model.bin").unlink()
    config["systems"]["small"] = config["systems"].pop("student")
    computed = toy.run(finished_copy, config, "--until", "publish_model")
    assert not computed
    assert sorted(path.name for path in models.iterdir()) == ["baseline", "small", "teacher"]
    assert (note.read_text(), "my own" in card.read_text()) == ("mine\n", False)
    assert (top / "outdated/en-de/models/baseline/README.md").read_text() == "my own card\n"
    for model in (models / "teacher", top / "outdated/en-de/models/student"):
        assert Translator(model).translate(["red dog runs ."]) == ["rot hund läuft ."]


def test_model_folder_of_a_release_is_kept_when_it_is_replaced(finished_copy):
    top = finished_copy / "results/toy"
    shutil.rmtree(top / "work/.published")
    weights = (top / "en-de/models/student/model.bin").read_bytes()
    config = toy.config()
    config["systems"]["student"]["export"] = "float16"
    toy.build(finished_copy, config)
    assert (top / "en-de/models/student/model.bin").read_bytes() != weights
    assert (top / "outdated/en-de/models/student/model.bin").read_bytes() == weights


def test_earlier_results_can_be_inputs_where_they_lie(finished_copy):
    top = finished_copy / "results/toy"
    pairs = [f"{toy.in_german(line)}\t{line}" for line in toy.sentences(5, 3)]
    toy.write(top / "held-out/test.until-then.tsv", pairs)
    tests = {"old": {"path": "results/toy/held-out/test.until-then.tsv", "langs": ["de", "en"]}}
    systems = {"kept": {"pretrained": "results/toy/en-de/models/student"}}
    computed = toy.run(
        finished_copy, toy.config(tests=tests, systems=systems), "--until", "translate"
    )
    assert ("translate", "en-de.kept.old") in computed
    assert [path.name for path in (top / "en-de/models").iterdir()] == ["student"]


def test_damaged_model_in_the_store_is_made_again(finished_copy, models):
    (finished_copy / "results/toy/work/package/en-de.student/model.bin").write_bytes(b"cut")
    computed = toy.run(finished_copy, toy.config(), "--until", "publish_model")
    assert computed == {("package", "en-de.student")}
    published = finished_copy / "results/toy/en-de/models/student/model.bin"
    assert published.read_bytes() == (models / "student/model.bin").read_bytes()


@pytest.mark.parametrize("replaced", [False, True])
def test_held_out_set_that_changes_is_announced_and_the_earlier_one_kept(project, replaced):
    toy.write(project / "theirs.de", ["rot"] * 50)
    tests = {"held": {"holdout": "real", "size": 50}}
    config = toy.config(tests=tests, systems={"theirs": {"translations": "theirs.de"}})
    config["clean"] = {"language_id": "none"}
    toy.build(project, config, skip=())
    earlier = (project / "results/toy/held-out/tests.held.de-en.tsv").read_text()
    lines = toy.sentences(500, 7) + ([] if replaced else toy.sentences(1500, 0)[::-1])
    toy.write(project / "data/train.en", lines)
    toy.write(project / "data/train.de", map(toy.in_german, lines))
    toy.save_config(project, config)
    printed = toy.stillhouse("run", cwd=project).stdout
    assert ("Note: the held-out set tests.held.de-en has changed" in printed) == replaced
    kept = [file.read_text() for file in project.glob("results/toy/held-out/*.until-*")]
    assert kept == [earlier] * replaced


def test_counts_of_a_corpus_that_several_jobs_read_are_not_added_up(finished):
    table = pd.read_csv(finished / "results/toy/lines.tsv", sep="\t")
    read = table.query("corpus == 'real' and step == 'deduplicate'").groupby("job").lines.sum()
    assert list(read) == [1500, 1500]
