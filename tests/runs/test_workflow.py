"""The workflow through Snakemake itself, faults included."""

import os
import signal
import subprocess

import pandas as pd
import psutil
import pytest
import toy
from toy import checkpoints, final_weights, training_log, wait_for

from stillhouse.cli import workflow
from stillhouse.errors import UserError

LONGER = {**toy.LEARNS, "validate_every": 10, "patience": 100, "dropout": 0.1}


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    toy.write_data(folder)
    toy.build(folder, toy.one_system(LONGER))
    return final_weights(folder)


@pytest.fixture
def training(project):
    """A run, caught once its training has saved a checkpoint."""
    toy.build(project, toy.one_system(LONGER), until="train")
    toy.save_config(project, toy.one_system(LONGER))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(toy.command("run"), cwd=project, **pipes) as head:
        wait_for(lambda: checkpoints(project))
        head.job = psutil.Process(head.pid).children(recursive=True)[-1]
        yield head


def status(folder):
    return toy.stillhouse("status", cwd=folder).stdout


def test_one_command_from_text_to_table_and_then_nothing_to_do(project):
    toy.save_config(project, toy.config(benchmark=True))
    first = toy.stillhouse("run", cwd=project)
    assert first.returncode == 0, first.stderr
    table = pd.read_csv(project / "results/toy/scores.tsv", sep="\t").set_index("system")
    assert list(table.index) == ["copy", "baseline", "teacher", "student"]
    assert table.bleu["student"] > 80 > 5 > table.bleu["copy"]
    assert first.stdout.count("| student ") == 1
    assert "The report is results/toy/report.html" in first.stdout
    assert "en-de: ship <code>student" in (project / "results/toy/report.html").read_text()
    assert list(project.glob("results/toy/tensorboard/en-de.teacher.*/events.out.tfevents.*"))
    assert "train en-de.teacher: update 50: validation" in first.stderr
    assert ("jobs done" in first.stderr, "Finished jobid" in first.stderr) == (True, False)
    counts = pd.read_csv(project / "results/toy/lines.tsv", sep="\t")
    assert counts.query("step == 'clean' and corpus == 'real'").lines.sum() == 1500

    moved = project.rename(project.with_name(f"{project.name} moved"))
    os.utime(moved / "data/train.en")
    again = toy.stillhouse("run", cwd=moved)
    assert "Nothing to be done" in again.stderr
    assert again.stdout.count("| student ") == 1
    assert toy.stillhouse("run", "--rulegraph", cwd=moved).stdout.rstrip().endswith("}")

    assert toy.stillhouse("run", "--report", "run.html", cwd=moved).returncode == 0
    report = (moved / "run.html").read_text()
    assert "scores.tsv" in report
    assert "against the baseline" in report  # its caption

    changed = toy.snakemake("--config", "systems={student: {beam: 2}}", cwd=moved)
    assert changed.returncode == 0, changed.stderr
    assert "(Rule: train)" not in changed.stderr
    assert pd.read_csv(moved / "results/toy/scores.tsv", sep="\t").beam.iloc[-1] == 2
    dotted = toy.stillhouse("run", "--config", "systems.student.beam=2", cwd=moved)
    assert "Nothing to be done" in dotted.stderr


def test_malformed_option_is_one_message(project):
    toy.save_config(project, toy.untrained())
    result = toy.stillhouse("run", "--config", "seed", cwd=project)
    assert (result.returncode, "Traceback" in result.stderr) == (1, False)
    assert "give each setting as KEY=VALUE" in result.stderr


def test_read_only_project_shows_its_table_or_says_why_not(project, monkeypatch, capsys):
    toy.save_config(project, toy.untrained())
    toy.build(project, toy.untrained(), skip=())
    monkeypatch.chdir(project)
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)  # root may write anywhere
    assert workflow.run([]) == 0
    assert "| theirs " in capsys.readouterr().out
    assert not (project / ".snakemake").exists()
    toy.write(project / "data/test.de", ["anders"] * 40)
    with pytest.raises(UserError, match="is read-only, and this run must write"):
        workflow.run([])


def test_failed_job_shows_its_cause_and_its_log(project):
    toy.write(project / "data/train.de", ["zu kurz"])
    toy.save_config(project, toy.one_system())
    result = toy.stillhouse("run", cwd=project)
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    cause, log = result.stderr.partition("error: read real.de-en failed: ")[2].split("\n")[:2]
    assert cause.endswith("data/train.de has 1, data/train.en has 1,500")
    assert cause in (project / log.removeprefix("  log: ")).read_text()


def test_bad_config_is_one_message(project):
    toy.save_config(project, toy.config(sead=2))
    result = toy.stillhouse("run", "config.yaml", cwd=project)
    assert result.returncode == 1
    assert result.stderr.splitlines()[-1].startswith("error: config: sead: unknown key")
    assert not (project / "results").exists()


def test_killed_job_resumes_to_the_same_model(project, training, unbroken):
    training.job.send_signal(signal.SIGKILL)  # as the kernel does when memory runs out
    assert "train en-de.baseline failed: it was killed" in training.communicate()[0]
    assert "failed   train en-de.baseline: it was killed" in status(project)
    assert toy.stillhouse("prune", "--unfinished", cwd=project).returncode == 0
    assert toy.stillhouse("run", cwd=project).returncode == 0
    killed, _, resumed = training_log(project).partition("--- again at")
    assert "update 10: validation" in killed
    assert "resuming at update" in resumed
    assert final_weights(project) == unbroken


def test_restarted_head_waits_for_the_job_that_still_runs(project, training, unbroken):
    training.job.suspend()
    watched = status(project)
    training.kill()
    training.wait()
    outlived = status(project)
    with subprocess.Popen(toy.command("run"), cwd=project, stderr=subprocess.DEVNULL) as second:
        try:
            wait_for(lambda: "waiting for it" in training_log(project))
        finally:
            training.job.resume()
    assert second.returncode == 0
    assert all("running  train en-de.baseline" in each for each in (watched, outlived))
    assert ("left" in watched, "No run is going on" in outlived) == (True, True)
    assert training_log(project).endswith("reused from the store\n")
    assert final_weights(project) == unbroken


def test_full_disk_fails_clearly_and_resumes(project, training, unbroken):
    # A limit on file size makes writes fail part-way, as a full disk does, and needs no mount.
    training.job.rlimit(psutil.RLIMIT_FSIZE, (500_000, 500_000))
    assert "File too large" in training.communicate()[0].rpartition("\nerror: ")[2]
    assert toy.stillhouse("run", cwd=project).returncode == 0
    assert "resuming at update" in training_log(project)
    assert final_weights(project) == unbroken


def test_healthy_job_leaves_no_note_of_a_failure(project, training):
    training.job.suspend()
    notes = sorted(path.name for path in project.glob("results/toy/logs/train/*.log.*"))
    training.job.resume()
    training.communicate()
    assert notes == ["en-de.baseline.log.running"]
    assert not list(project.glob("results/toy/logs/*/*.log.*"))
