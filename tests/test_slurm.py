"""On a real Slurm with partitions `cpu` and `gpu`, when STILLHOUSE_TEST_SLURM is set."""

import contextlib
import json
import os
import subprocess

import pandas as pd
import pytest
import toy
from conftest import ROOT
from ruamel.yaml import YAML
from toy import checkpoints, training_log, wait_for

from stillhouse.config.yaml_file import read_yaml
from stillhouse.hardware import Compute
from stillhouse.workflow.costs import Cost, Costs
from stillhouse.workflow.requeue import seconds_in
from stillhouse.workflow.resources import compute_for, compute_from, resources_for

needs_slurm = pytest.mark.skipif(
    not os.environ.get("STILLHOUSE_TEST_SLURM"), reason="no test Slurm"
)
PARTITIONS = {"slurm_partition": "cpu", "gpu_partition": "gpu"}
RUN = ("run", "--profile", "slurm")


def set_up(folder, config, **changes):
    """The shipped profile, polling quickly and without the accounting database."""
    profile = read_yaml(ROOT / "slurm/config.yaml") | {
        "slurm-no-account": True,
        "slurm-status-command": "squeue",
        "slurm-init-seconds-before-status-checks": 1,
        "seconds-between-status-checks": 1,
        "retries": 0,
    }
    (folder / "slurm").mkdir()
    YAML().dump(profile | changes, folder / "slurm/config.yaml")
    toy.save_config(folder, config)


def jobs(folder, rule, states="all", fields="%i|%P|%b"):
    """By default the id, partition and GPUs of each of the folder's jobs of a rule."""
    command = ["squeue", "-h", "-t", states, "-o", f"%k|%Z|{fields}"]
    rows = [row.split("|") for row in subprocess.check_output(command, text=True).splitlines()]
    return [row[2:] for row in rows if row[0].startswith(f"rule_{rule}") and row[1] == str(folder)]


def test_only_training_and_decoding_ask_for_gpus(project):
    steps = toy.graph_of(project, toy.config()).all_steps
    asking = {(step.rule, "student" in step.label) for step in steps if compute_for(step, True).gpu}
    assert asking == {("train", False), ("train", True), ("decode", False), ("test", False)}
    on_cpus = toy.graph_of(project, toy.config(hardware={"device": "cpu"})).all_steps
    assert not any(compute_for(step, True).gpu for step in on_cpus)


def test_requests_grow_with_the_input_and_with_each_retry(project, monkeypatch):
    monkeypatch.chdir(project)

    def request(rule, attempt=1):
        step = next(s for s in toy.graph_of(project, toy.config()).all_steps if s.rule == rule)
        return resources_for(Costs(500).of(step, Compute()), Compute(), attempt, PARTITIONS)

    small = request("gather")
    assert request("gather", 2)["mem_mb"] == pytest.approx(2 * small["mem_mb"], abs=1)
    os.truncate(project / "data/train.en", 300_000_000)
    assert all(request("gather")[name] > small[name] for name in ("mem_mb", "runtime"))


def test_holdout_is_sized_by_its_corpus(project, monkeypatch):
    monkeypatch.chdir(project)
    steps = toy.graph_of(project, toy.config(valid={"holdout": "real"})).all_steps
    step = next(step for step in steps if step.stage == "hold_out")
    megabytes = sum(file.stat().st_size for file in project.glob("data/train.*")) / 1e6
    assert Costs(500).text_read(step) == pytest.approx(megabytes)


def test_p31_p46_gpus_are_counted_by_node():
    compute = Compute(1, True, nodes=2, processes=4)
    asked = resources_for(Cost(1, 1, 1), compute, 1, PARTITIONS)
    assert "gpu" not in asked
    assert (asked["gres"], asked["nodes"], asked["tasks"], asked["mpi"]) == ("gpu:4", 2, 2, "srun")
    assert compute_from(asked) == compute


def test_slurm_durations():
    assert [seconds_in(text) for text in ("0:59\n", "1:02:03", "2-00:00:01")] == [59, 3723, 172801]
    assert seconds_in("UNLIMITED") is seconds_in("") is None


@needs_slurm
def test_whole_workflow_with_a_cancelled_and_resumed_training(project):
    config = toy.config(hardware={"device": "cpu", "threads": 1}, benchmark=True)
    del config["systems"]["teacher"]
    config["systems"]["student"]["data"][0] |= {"with": "baseline"}
    config["systems"]["baseline"]["training"] |= {"validate_every": 10, "patience": 100}
    set_up(project, config, **{"default-resources": PARTITIONS | {"slurm_extra": "'--nice=7'"}})
    with subprocess.Popen(toy.command(*RUN), cwd=project, stderr=subprocess.DEVNULL) as head:
        wait_for(lambda: checkpoints(project), 300)
        subprocess.run(["scancel", jobs(project, "train", "R")[0][0]], check=True)
    assert head.returncode == 1
    result = toy.stillhouse(*RUN, cwd=project)
    assert result.returncode == 0, result.stderr
    assert (
        "resuming at update"
        in toy.only(project, "results/toy/logs/train/*baseline*.log").read_text()
    )
    assert pd.read_csv(project / "results/toy/scores.tsv", sep="\t").bleu.iloc[-1] > 80
    assert [job[1:] for job in jobs(project, "decode")] == [["cpu", "N/A"]] * 2
    assert not jobs(project, "clean") + jobs(project, "score")
    # The site's own options reach every job, and only the timing takes a whole node.
    assert jobs(project, "decode", fields="%y|%h") == [["7", "OK"]] * 2
    assert jobs(project, "measure", fields="%y|%h") == [["7", "NO"]]


@needs_slurm
def test_p46_gpu_job_starts_once_and_says_that_it_sees_none(project):
    toy.build(project, toy.one_system(), until="train")
    set_up(project, toy.one_system(hardware={"devices": 2}))
    result = toy.stillhouse(*RUN, cwd=project)
    assert "failed: this job asked for a GPU and sees none" in result.stderr
    assert training_log(project).count("failed: this job asked") == 1
    assert [job[1:] for job in jobs(project, "train")] == [["gpu", "gres:gpu:2"]]


@needs_slurm
def test_training_longer_than_the_time_limit_needs_no_help(project):
    training = {"minutes": 0.9, "batch_tokens": 512, "validate_every": 50, "patience": 10_000}
    config = toy.one_system(training, hardware={"device": "cpu", "devices": 2})
    toy.build(project, config, until="train")
    set_up(project, config, resources={"runtime": 1})
    with subprocess.Popen(toy.command(*RUN, "--until", "train"), cwd=project) as head:
        while head.poll() is None:
            # Slurm holds a requeued job for two minutes; the test need not wait.
            for job, *_ in jobs(project, "train", "PD"):
                subprocess.run(["scontrol", "update", f"job={job}", "starttime=now"], check=False)
            with contextlib.suppress(subprocess.TimeoutExpired):
                head.wait(2)
    assert head.returncode == 0  # and with no retries, so it queued itself again
    log = training_log(project)
    assert "resuming at update" in log
    assert "2 ranks ended with the same weights" in log
    about = json.loads(toy.only(project, "results/toy/work/train/*/model.json").read_text())
    assert about["training"][0]["compute"]["processes"] == 2
