"""The state of each job, the time left, and how a run shows them."""

import os
import pty
import subprocess
from contextlib import suppress

import pytest
import toy
from hypothesis import given
from hypothesis import strategies as st

from stillhouse.runtime import progress
from stillhouse.runtime.locks import locked
from stillhouse.status.agenda import Agenda
from stillhouse.status.describe import describe_status
from stillhouse.status.notes import note_failure, note_retry, noted_as_running
from stillhouse.status.states import State, experiment_status

TRAIN = "train en-de.baseline"


@pytest.fixture
def run(project, monkeypatch):
    """A run that has come as far as the first of two trainings. It gives that job's log."""
    config = toy.one_system()
    config["systems"]["tuned"] = toy.system(["real"], init="baseline")
    graph = toy.graph_of(project, config)
    monkeypatch.chdir(project)
    Agenda(config, [], list(map(str, graph.needed)), [], cores=2).write(graph.folder)
    toy.build(project, config, until="train")
    log = graph.folder / "logs/train/en-de.baseline.log"
    toy.write(log, [])
    with locked(graph.lock):
        yield log


def states(status):
    return {str(job): each.state for job, each in status.jobs.items()}


def now():
    return experiment_status(toy.untrained())  # as if the config had been edited during the run


def test_jobs_are_done_queued_or_waiting_and_then_running(run):
    found = states(now())
    assert [found[job] for job in ("subwords de-en", TRAIN, "train en-de.tuned")] == [
        State.DONE,
        State.QUEUED,
        State.WAITING,
    ]
    with noted_as_running(TRAIN, run):
        assert states(now())[TRAIN] == State.RUNNING


def test_time_left_follows_the_progress_of_this_attempt(run):
    earlier = f"1 of 1,000 updates, 9999.0 min left\n{progress.ATTEMPT_BEGINS} noon\n"
    with noted_as_running(TRAIN, run):
        run.write_text(earlier)
        assert now().seconds_left < 600
        run.write_text(f"{earlier}500 of 1,000 updates, 600.0 min left, 9 tokens/s\nother news\n")
        status = now()
    # Ten hours for the rest of this model, and twenty for the one like it that follows.
    assert status.seconds_left == pytest.approx(30 * 3600, rel=0.01)
    assert "500 of 1,000 updates" in describe_status(status)


def test_failed_job_is_queued_once_it_is_tried_again(run):
    note_failure(TRAIN, run, "the disk is full")
    assert f"{TRAIN}: the disk is full" in describe_status(now())
    assert now().seconds_left is None
    note_retry(TRAIN, run.parents[1])
    assert states(now())[TRAIN] == State.QUEUED


def test_status_without_a_run_goes_by_the_config_and_writes_nothing(finished_copy, monkeypatch):
    def files():
        return {path: path.lstat().st_mtime_ns for path in finished_copy.rglob("*")}

    monkeypatch.chdir(finished_copy)
    config, before = toy.config(), files()
    config["systems"]["student"]["training"]["updates"] = 7
    found = states(experiment_status(config))
    assert (found["train en-de.teacher"], found["train en-de.student"]) == ("done", "to do")
    assert files() == before


@given(st.integers(1, 10**9), st.integers(0, 10**9), st.sampled_from(["MB", "pairs of pages"]))
def test_every_progress_line_is_read_back(done, more, unit):
    lines = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(progress.log, "info", lines.append)
        patch.setattr(progress.time, "monotonic", iter([0, 60, 120]).__next__)
        shown = progress.Progress(unit)
        shown.show(done, done + more, ", 5 tokens/s")
        shown.show(done)
    with_total, without = map(progress.read_report, lines)
    assert with_total.seconds_left == pytest.approx(60 * more / done, abs=3.01)
    assert without.seconds_left is None


def test_terminal_shows_the_status_and_a_failure_but_not_the_scroll(project):
    toy.save_config(project, toy.untrained())
    toy.build(project, toy.untrained(), until="import_translation")
    toy.write(project / "short.de", ["rot"])
    options = "--config", "systems.theirs.translations=short.de", "--until", "import_translation"
    screen, terminal = pty.openpty()
    env = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(toy.command("run", *options), cwd=project, stderr=terminal, env=env):
        os.close(terminal)
        shown = ""
        with suppress(OSError):  # Linux reports the end of a terminal as an error
            while part := os.read(screen, 4096):
                shown += part.decode(errors="replace")
    os.close(screen)
    assert "\x1b[2K" in shown  # a line was erased to be drawn again
    at_once, _, last = shown.rpartition("1 of 2 jobs done, 1 failed")
    assert "import_translation en-de.theirs.test: failed: " in at_once
    assert "error: import_translation en-de.theirs.test failed: " in last
    assert "Select jobs" not in shown
    assert "Select jobs" in toy.only(project, ".snakemake/log/*").read_text()
    assert "Select jobs" in toy.stillhouse("run", "--scroll", *options, cwd=project).stderr
