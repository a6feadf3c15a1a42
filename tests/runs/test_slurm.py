"""What jobs ask of a cluster, and the shipped profile on a real Slurm.

With STILLHOUSE_TEST_SLURM set, there are two nodes, in the partitions `cpu` and `gpu`.
"""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest
import toy
from conftest import ROOT
from toy import checkpoints, training_log, wait_for

from stillhouse.cluster import slurm
from stillhouse.cluster.requeue import requeued_before_time_limit, seconds_in
from stillhouse.cluster.resources import compute_for, compute_from, is_cluster, resources_for
from stillhouse.errors import UserError
from stillhouse.plan.costs import Cost, Costs
from stillhouse.runtime.hardware import Compute
from stillhouse.status.notes import note_failure

pytestmark = pytest.mark.xdist_group("cluster")
needs_slurm = pytest.mark.skipif(
    not os.environ.get("STILLHOUSE_TEST_SLURM"), reason="no test Slurm"
)
PARTITIONS = {"slurm_partition": "cpu", "gpu_partition": "gpu"}
RUN = ("run", "--profile", ROOT / "slurm")
OTHER_EXECUTOR = """
import json
from snakemake_interface_executor_plugins.executors.base import SubmittedJobInfo
from snakemake_interface_executor_plugins.executors.remote import RemoteExecutor
from snakemake_interface_executor_plugins.settings import CommonSettings

common_settings = CommonSettings(
    non_local_exec=True, implies_no_shared_fs=False, job_deploy_sources=False
)

class Executor(RemoteExecutor):
    def run_job(self, job):
        with open("asked.json", "w") as file:
            json.dump(dict(job.resources.items()), file)
        self.report_job_error(SubmittedJobInfo(job))

    async def check_active_jobs(self, jobs):
        for job in jobs:
            yield job

    def cancel_jobs(self, jobs):
        pass
"""


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Puts a shell script first on the path."""
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    return lambda name, script: toy.write(tmp_path / "bin" / name, ["#!/bin/sh", script]).chmod(
        0o755
    )


@pytest.fixture
def needing_conf(command, tmp_path):
    """The options of a site whose commands fail without SLURM_CONF, on its nodes too."""
    for name in ("sacct", "sbatch", "scontrol", "sinfo", "squeue", "srun"):
        command(name, f'[ -n "$SLURM_CONF" ] && exec {shutil.which(name)} "$@"')
    return "--precommand", f"export PATH={tmp_path / 'bin'}:/usr/bin:/bin"


@contextlib.contextmanager
def running(folder, config, *options, env=None):
    """A head process, whose messages go to `head.txt`. A failed test leaves no job behind."""
    toy.save_config(folder, config)
    with (folder / "head.txt").open("w") as messages:
        head = subprocess.Popen(toy.command(*RUN, *options), cwd=folder, stderr=messages, env=env)
    try:
        yield head
    finally:
        head.kill()
        head.wait()
        for job, *_ in jobs(folder, "", "PD,R"):
            subprocess.run(["scancel", job], check=False)


def messages(folder):
    return (folder / "head.txt").read_text()


def status(folder):
    return toy.stillhouse("status", cwd=folder).stdout


def compute_used(folder):
    info = json.loads(toy.only(folder, "results/toy/work/train/*/model.json").read_text())
    return info["training"][0]["compute"]


def jobs(folder, rule, states="all", fields="%i|%P|%b"):
    """By default the id, partition and GPUs of each of the folder's jobs of a rule."""
    command = ["squeue", "-h", "-t", states, "-o", f"%k|%Z|{fields}"]
    rows = [row.split("|") for row in subprocess.check_output(command, text=True).splitlines()]
    return [row[2:] for row in rows if row[0].startswith(f"rule_{rule}") and row[1] == str(folder)]


def test_only_training_and_decoding_ask_for_gpus(project):
    steps = toy.graph_of(project, toy.config()).needed
    asking = {(job.rule, "student" in job.name) for job in steps if compute_for(job, True).gpu}
    assert asking == {("train", False), ("train", True), ("decode", False), ("translate", False)}
    on_cpus = toy.graph_of(project, toy.config(hardware={"device": "cpu"})).needed
    assert not any(compute_for(job, True).gpu for job in on_cpus)


def test_requests_grow_with_the_input_and_with_each_retry(project, monkeypatch):
    monkeypatch.chdir(project)

    def request(rule, attempt=1):
        graph = toy.graph_of(project, toy.config())
        job = next(job for job in graph.needed if job.rule == rule)
        return resources_for(Costs(graph).of(job, Compute()), Compute(), attempt, "slurm", {})

    small = request("deduplicate")
    assert request("deduplicate", 2)["mem_mb"] == pytest.approx(2 * small["mem_mb"], abs=1)
    os.truncate(project / "data/train.en", 300_000_000)
    assert all(request("deduplicate")[name] > small[name] for name in ("mem_mb", "runtime"))


def test_holdout_is_sized_by_its_corpus(project, monkeypatch):
    monkeypatch.chdir(project)
    graph = toy.graph_of(project, toy.config(valid={"holdout": "real"}))
    job = next(job for job in graph.needed if job.rule == "hold_out")
    megabytes = sum(file.stat().st_size for file in project.glob("data/train.*")) / 1e6
    assert Costs(graph).text_read(job) == pytest.approx(megabytes)


def test_gpus_are_counted_by_node():
    compute = Compute(1, True, nodes=2, processes=4)
    asked = resources_for(Cost(1, 1, 1), compute, 1, "slurm", PARTITIONS)
    assert asked["gpu"] is None
    assert (asked["gres"], asked["nodes"], asked["tasks"], asked["mpi"]) == ("gpu:4", 2, 2, "srun")
    assert compute_from(asked) == compute


def test_slurm_durations():
    assert [seconds_in(text) for text in ("0:59\n", "1:02:03", "2-00:00:01")] == [59, 3723, 172801]
    assert seconds_in("UNLIMITED") is seconds_in("") is None


def test_the_executor_says_whether_this_is_a_cluster():
    assert [is_cluster(name) for name in (None, "local", "slurm")] == [False, False, True]


def test_another_executor_is_asked_for_gpus_and_refused_several_nodes(project):
    toy.write(project / "snakemake_executor_plugin_other/__init__.py", [OTHER_EXECUTOR])
    toy.build(project, toy.one_system(), until="train")
    options = "run", "--executor", "other", "--jobs", 2, "--seconds-between-status-checks", 1
    toy.save_config(project, toy.one_system(hardware={"devices": 2}))
    toy.stillhouse(*options, cwd=project)
    asked = json.loads((project / "asked.json").read_text())
    assert (asked["gpu"], compute_from(asked)) == (2, Compute(1, gpu=True, processes=2))
    toy.save_config(project, toy.one_system(hardware={"nodes": 2}))
    refused = toy.stillhouse(*options, cwd=project)
    assert "the other executor cannot start a job on several nodes" in refused.stderr


@pytest.mark.parametrize(("options", "gpus"), [((), None), (("--forcerun", "train"), 1)])
def test_job_that_only_links_a_stored_model_asks_for_no_gpu(project, options, gpus):
    toy.write(project / "snakemake_executor_plugin_other/__init__.py", [OTHER_EXECUTOR])
    toy.build(project, config := toy.one_system(toy.BRIEF), until="package")
    toy.save_config(project, config)
    (project / "results/toy/work/train/en-de.baseline").unlink()
    other = "--executor", "other", "--jobs", 2, "--seconds-between-status-checks", 1
    toy.stillhouse("run", *other, "--until", "train", *options, cwd=project)
    assert json.loads((project / "asked.json").read_text()).get("gpu") == gpus


@pytest.mark.parametrize(("sacct", "chosen"), [("exit 0", "sacct"), ("exit 1", "squeue")])
def test_profile_asks_sacct_only_where_it_has_a_database(command, sacct, chosen):
    from snakemake.profiles import ProfileConfigFileParser

    command("sacct", sacct)
    with (ROOT / "slurm/config.yaml").open() as profile:
        assert ProfileConfigFileParser().parse(profile)["slurm-status-command"] == chosen


def test_run_that_would_never_see_a_job_end_is_refused(command):
    command("sacct", "exit 1")
    command("scontrol", "echo MinJobAge = 300 sec")
    slurm.check_status_command("squeue")
    with pytest.raises(UserError, match="slurm-status-command: squeue"):
        slurm.check_status_command("sacct")
    command("scontrol", "echo MinJobAge = 30 sec")
    with pytest.raises(UserError, match="forgets a job 30 s after"):
        slurm.check_status_command("squeue")


@pytest.mark.parametrize(
    ("submitted", "saved", "array", "expected"),
    [
        (True, "update000000010.pt", {}, "requeue 7\n"),
        (True, "trainer/checkpoint-9/trainer_state.json", {}, "requeue 7\n"),
        (True, "update000000010.pt", {"JOB_ID": "7", "TASK_ID": "3"}, "requeue 7_3\n"),
        (True, "trainer/checkpoint-9/model.safetensors", {}, ""),
        (False, "update000000010.pt", {}, ""),  # the job is the user's, around the whole run
    ],
)
def test_only_a_submitted_job_is_requeued_and_only_after_progress(
    command, tmp_path, monkeypatch, submitted, saved, array, expected
):
    asked = toy.write(tmp_path / "asked", [])
    command("squeue", "echo 0:01")
    command("scontrol", f'echo "$@" >> {asked}')
    for name, value in {"JOB_ID": "7", **{f"ARRAY_{k}": v for k, v in array.items()}}.items():
        monkeypatch.setenv(f"SLURM_{name}", value)
    if submitted:
        monkeypatch.setenv(slurm.SUBMITTED_VARIABLE, "1")
    with requeued_before_time_limit(tmp_path):
        toy.write(tmp_path / saved, [])
        time.sleep(1)
    assert wait_for(lambda: asked.read_text() == expected, 5)


@pytest.mark.alone
def test_fine_tuning_saves_by_the_clock_and_so_can_be_requeued(project, command, monkeypatch):
    import transformers

    from benchmarks.hub_models import write_t5
    from stillhouse.train import finetune

    write_t5(project / "t5", toy.ENGLISH + toy.GERMAN)
    command("squeue", "echo 0:04")
    command("scontrol", f"touch {project}/requeued")
    monkeypatch.setenv("SLURM_JOB_ID", "7")
    monkeypatch.setenv(slurm.SUBMITTED_VARIABLE, "1")
    monkeypatch.setattr(finetune, "_SAVE_SECONDS", 0)
    update = transformers.Seq2SeqTrainer.training_step

    def slow_second_update(trainer, *arguments):
        if trainer.state.global_step == 1:
            wait_for((project / "requeued").exists, 10)
        return update(trainer, *arguments)

    monkeypatch.setattr(transformers.Seq2SeqTrainer, "training_step", slow_second_update)
    systems = {"tuned": {"pretrained": "./t5", "finetune": {"data": "real", "updates": 2}}}
    toy.build(project, toy.config(systems=systems), until="import_model")
    assert (project / "requeued").exists()


def test_job_without_slurms_commands_still_runs(tmp_path, monkeypatch, caplog):
    for name, value in {"SLURM_JOB_ID": "7", slurm.SUBMITTED_VARIABLE: "1", "PATH": ""}.items():
        monkeypatch.setenv(name, value)
    with requeued_before_time_limit(tmp_path):
        assert "cannot queue itself again" in caplog.text


def test_launcher_that_fails_loses_no_finished_model(project, command):
    two_nodes = Compute(nodes=2)
    command("srun", "exit 1")
    with pytest.raises(UserError, match="a training rank died"):
        toy.build(project, toy.one_system(toy.BRIEF), two_nodes, until="package")
    command("srun", 'while [ -z "${1##--*}" ]; do shift; done; "$@" & "$@"; wait; exit 1')
    toy.build(project, toy.one_system(toy.BRIEF), two_nodes, until="package")
    assert compute_used(project)["updates"] == toy.BRIEF["updates"]


@pytest.mark.parametrize("large", [False, True])
def test_packaging_and_scoring_queue_only_when_they_are_heavy(project, large):
    config = toy.one_system(model="big" if large else "tiny")
    toy.save_config(project, config)
    if large:
        os.truncate(project / "data/test.en", 5_000_000)
    lines = [f'include: "{ROOT}/Snakefile"', "print(*sorted(workflow._localrules))"]
    plain = [sys.executable, "-m", "snakemake", "--list-target-rules"]
    toy.write(project / "Snakefile", lines)
    local = subprocess.check_output(plain, cwd=project, text=True).splitlines()[0].split()
    assert "fetch" in local
    assert {"package", "score"} & set(local) == (set() if large else {"package", "score"})


@needs_slurm
def test_whole_workflow_with_a_cancelled_and_resumed_training(project, needing_conf):
    config = toy.config(hardware={"device": "cpu", "threads": 1}, benchmark=True)
    del config["systems"]["teacher"]
    config["systems"]["student"]["data"][0] |= {"with": "baseline"}
    config["systems"]["baseline"]["training"] |= {"validate_every": 10, "patience": 100}
    site = "--default-resources", "slurm_partition=cpu", "slurm_extra='--nice=7'"
    with running(project, config, *needing_conf, *site) as head:
        wait_for(lambda: checkpoints(project) or head.poll(), 300)
        assert head.poll() is None, messages(project)
        # Neither edit reaches a run that has begun.
        toy.write(project / "data/train.de", ["one line, and nothing to align it with"])
        toy.save_config(project, config | {"systems": {}})
        subprocess.run(["scancel", jobs(project, "train", "R")[0][0]], check=True)
        assert head.wait(600) == 0, messages(project)
    log = toy.only(project, "results/toy/logs/train/*baseline*.log").read_text()
    assert "update 10: validation" in log.partition("--- again at")[0]
    assert "resuming at update" in log
    assert pd.read_csv(project / "results/toy/scores.tsv", sep="\t").bleu.iloc[-1] > 80
    assert [job[1:] for job in jobs(project, "decode")] == [["cpu", "N/A"]] * 2
    assert not jobs(project, "clean") + jobs(project, "package") + jobs(project, "score")
    # The site's own options reach every job, and only the timing takes a whole node.
    assert jobs(project, "decode", fields="%y|%h") == [["7", "OK"]] * 2
    assert jobs(project, "measure", fields="%y|%h") == [["7", "NO"]]


@needs_slurm
def test_long_gpu_jobs_all_queue_from_a_head_in_a_job_with_no_partition_named(
    project, needing_conf
):
    config = toy.one_system(seeds=8)
    toy.build(project, toy.one_system(), until="train")
    site = "--default-resources", "slurm_extra='--hold'", "--set-resources", "train:runtime=600"
    with running(project, config, *site, env=os.environ | {"SLURM_JOB_ID": "0"}):
        wait_for(lambda: len(jobs(project, "train")) == 8, 60)
        assert jobs(project, "train", fields="%l|%b") == [["10:00:00", "gres:gpu:1"]] * 8
        assert "queued   train en-de.baseline" in status(project)
        log = toy.write(project / "results/toy/logs/train/en-de.baseline.log", [])
        note_failure("train en-de.baseline", log, "as its first attempt would have noted")
        assert "failed   train en-de.baseline" in status(project)
        subprocess.run(["scancel", *(job for job, *_ in jobs(project, "train"))], check=True)
        wait_for(lambda: len(jobs(project, "train", "PD")) == 8)
        assert "queued   train en-de.baseline, to be tried again" in status(project)


@needs_slurm
def test_gpu_job_starts_once_and_says_that_it_sees_none(project):
    toy.build(project, toy.one_system(), until="train")
    with running(project, toy.one_system(hardware={"devices": 2})) as head:
        wait_for(lambda: "has been submitted" in messages(project))
        head.send_signal(signal.SIGTERM)  # it waits for the job, and tries no other
        assert head.wait(300) == 1
    assert "failed: this job asked for a GPU" in messages(project)
    assert training_log(project).count("failed: this job asked") == 1
    assert [job[1:] for job in jobs(project, "train")] == [["gpu", "gres:gpu:2"]]


@needs_slurm
def test_two_nodes_train_together_on_fewer_cores_than_they_want(project, needing_conf):
    config = toy.one_system(hardware={"device": "cpu", "nodes": 2, "threads": 4})
    toy.build(project, config, until="train")
    with running(project, config, *needing_conf, "--max-threads", 1, "--until", "train") as head:
        assert head.wait(300) == 0, messages(project) + training_log(project)
    assert jobs(project, "train", fields="%D|%C") == [["2", "2"]], training_log(project)
    assert "2 ranks ended with the same weights" in training_log(project)
    assert (compute_used(project)["processes"], compute_used(project)["threads"]) == (2, 1)


@needs_slurm
@pytest.mark.alone
def test_training_longer_than_the_time_limit_needs_no_help(project):
    training = {"minutes": 0.9, "batch_tokens": 512, "validate_every": 50, "patience": 10_000}
    config = toy.one_system(training, hardware={"device": "cpu", "devices": 2})
    toy.build(project, config, until="train")
    with running(project, config, "--resources", "runtime=1", "--until", "train") as head:
        seen = {}
        while head.poll() is None:
            for state, shown in {"R": "running", "PD": "queued"}.items():
                if not seen.get(shown) and checkpoints(project) and jobs(project, "train", state):
                    seen[shown] = f"{shown:<7}  train en-de.baseline" in status(project)
            # Slurm holds a requeued job for two minutes; the test need not wait.
            for job, *_ in jobs(project, "train", "PD"):
                subprocess.run(["scontrol", "update", f"job={job}", "starttime=now"], check=False)
            with contextlib.suppress(subprocess.TimeoutExpired):
                head.wait(2)
    assert head.returncode == 0, messages(project)
    assert seen == {"running": True, "queued": True}
    assert len(jobs(project, "train")) == 1  # so it queued itself again, and used no retry
    assert "resuming at update" in training_log(project)
    assert "2 ranks ended with the same weights" in training_log(project)
    assert compute_used(project)["processes"] == 2
