"""`stillhouse check`: whole on this machine and on a real Slurm, and the faults that it names."""

import contextlib
import os
import re
import shutil
import subprocess
import sys

import pytest
import torch
import toy
from conftest import ROOT

from stillhouse.check import lock, text, timing, trial
from stillhouse.check.findings import Findings
from stillhouse.check.job import check_hardware
from stillhouse.check.jobs import check_graph
from stillhouse.check.models import ctranslate2_explained
from stillhouse.check.site import nodes_refused
from stillhouse.cluster.resources import is_cluster
from stillhouse.config.load import read_settings
from stillhouse.config.presets import presets
from stillhouse.config.recipe import Shape, Training
from stillhouse.errors import UserError
from stillhouse.plan.speeds import UPDATE_LIMIT_SECONDS, Speeds
from stillhouse.plan.workload import Workload
from stillhouse.runtime.hardware import Compute

pytestmark = pytest.mark.xdist_group("cluster")
needs_slurm = pytest.mark.skipif(
    not os.environ.get("STILLHOUSE_TEST_SLURM"), reason="no test Slurm"
)


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    text.write_texts(folder := tmp_path_factory.mktemp("texts"), 500, 512)
    return folder


def workload(preset="tiny", vocabulary=500, objective="translate", training=(), **shape):
    usual = presets()[preset]
    settings = Shape(**usual["model"] | shape), Training(**usual["training"] | dict(training))
    return Workload.of(*settings, vocabulary, [objective])


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.alone
def test_check_passes_here_and_plan_uses_its_speeds(project, monkeypatch):
    config = toy.one_system({"updates": 10**6, "batch_tokens": 512})
    toy.build(project, config, until="train")
    toy.save_config(project, config)
    before = contents(project / "results")
    result = toy.stillhouse("check", cwd=project)
    assert result.returncode == 0, result.stderr
    assert re.search(r"trained in \w+, stopped at update \d+0 and resumed", result.stdout)
    assert "lock holds between two processes on" in result.stdout
    assert f"torch {torch.__version__}" in result.stdout
    after = contents(project / "results")
    assert {path: data for path, data in after.items() if ".check" not in path.parts} == before

    monkeypatch.chdir(project)
    (speed,) = Speeds().all
    row = re.search(r"^baseline +1 CPU thread +\w+ +([\d,]+) +[\d,]+ +[\d,]+", result.stdout, re.M)
    assert row[1] == f"{speed.update_tokens / speed.update_seconds:,.0f}"
    plan = toy.stillhouse("plan", cwd=project).stdout
    assert f"`stillhouse check` measured on {speed.device}" in plan
    hours = float(re.search(r"train en-de.baseline +1 +0 +([\d.]+)", plan)[1])
    assert hours == pytest.approx(10**6 * speed.update_seconds / 3600, rel=0.1)


@needs_slurm
def test_check_passes_on_two_nodes_with_the_shipped_profile(tmp_path):
    shutil.copytree(ROOT / "slurm", tmp_path / "slurm")
    config = toy.one_system({"batch_tokens": 512}, hardware={"device": "cpu", "nodes": 2})
    toy.save_config(tmp_path, config)  # its data is absent, and not needed
    squeue = ["squeue", "--noheader", "--states=all", "--format=%i %Z %D"]
    earlier = set(subprocess.check_output(squeue, text=True).splitlines())
    result = toy.stillhouse("check", "--profile", "slurm", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert "resumed from its checkpoint" in result.stdout
    assert re.search(r"baseline +2 nodes × 1 CPU thread", result.stdout)
    assert (
        len(set(re.search(r"lock holds between nodes (\S+) and (\S+)", result.stdout).groups()))
        == 2
    )
    jobs = set(subprocess.check_output(squeue, text=True).splitlines()) - earlier
    assert [job.split()[-1] for job in jobs if f" {tmp_path} " in job] == ["2", "2"]


@needs_slurm
def test_more_nodes_than_the_site_has_are_refused_and_not_queued_for(tmp_path):
    shutil.copytree(ROOT / "slurm", tmp_path / "slurm")
    toy.save_config(tmp_path, toy.one_system(hardware={"nodes": 5000}))
    result = toy.stillhouse("check", "--profile", "slurm", cwd=tmp_path)
    assert result.returncode == 1
    assert re.search("will not run a job on 5000 nodes.*Lower `hardware.nodes`", result.stderr)


@needs_slurm
def test_job_that_slurm_refuses_fails_the_check(tmp_path):
    profile = (ROOT / "slurm/config.yaml").read_text()
    toy.write(tmp_path / "slurm/config.yaml", [profile.replace("partition: ", "partition: no-")])
    toy.save_config(tmp_path, toy.one_system())
    result = toy.stillhouse("check", "--profile", "slurm", cwd=tmp_path)
    assert result.returncode == 1
    assert len(re.findall("FAILED +a job did not start.*partition", result.stdout)) == 1


def test_site_with_one_node_is_told_from_one_that_refuses_all_jobs(tmp_path, monkeypatch):
    script = 'case "$*" in *--nodes=1*--partition=one*) ;; *) echo "a: no" >&2; exit 1; esac'
    toy.write(tmp_path / "sbatch", ["#!/bin/sh", script]).chmod(0o755)
    assert is_cluster("slurm")  # loads the executor, which needs the usual programs
    monkeypatch.setenv("PATH", str(tmp_path))
    assert nodes_refused(Compute(nodes=2), {"slurm_partition": "one"}) == "no"
    assert nodes_refused(Compute(nodes=2), {"slurm_partition": "unknown"}) is None
    (tmp_path / "sbatch").unlink()
    with pytest.raises(UserError, match="sbatch is not installed here; run the check on a login"):
        nodes_refused(Compute(nodes=2), {})


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_missing_gpu_fails_each_check_with_its_remedy(tmp_path):
    toy.save_config(tmp_path, toy.one_system(hardware={"device": "gpu"}))
    for runs in (1, 2):
        result = toy.stillhouse("check", "--retries", 3, cwd=tmp_path)
        assert result.returncode == 1
        assert re.search("FAILED .*asked for a GPU and sees none.*`gpu_partition`", result.stdout)
        assert "lock holds" in result.stdout
        logs = list(tmp_path.glob("results/.check/*/logs/train/*.log"))
        assert sum(log.read_text().count("locking the store") for log in logs) == runs
        assert sum(log.read_text().count("sees none") for log in logs) == runs
    assert not (tmp_path / "results/.check/speeds.json").exists()


def test_lock_that_keeps_nobody_out_fails(tmp_path, monkeypatch):
    monkeypatch.setattr(lock, "locked", contextlib.nullcontext)
    with pytest.raises(UserError, match=r"took a lock that was held\. Set `store`.*`flock`"):
        lock.check_lock(tmp_path, tmp_path, Compute())


def test_lock_that_is_never_freed_fails(tmp_path, monkeypatch):
    locked = lock.locked
    with contextlib.ExitStack() as kept:
        monkeypatch.setattr(lock, "PATIENCE_SECONDS", 4)
        monkeypatch.setattr(
            lock, "locked", lambda path: contextlib.nullcontext(kept.enter_context(locked(path)))
        )
        with pytest.raises(UserError, match="never got a freed lock"):
            lock.check_lock(tmp_path, tmp_path, Compute())


def test_srun_that_starts_nothing_fails(tmp_path, monkeypatch):
    toy.write(tmp_path / "srun", ["#!/bin/sh", "exit 1"]).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UserError, match=r"no process started on a second node.*`srun` must work"):
        lock.check_lock(tmp_path, tmp_path, Compute(nodes=2))


def test_ranks_that_never_meet_are_ended_and_named(texts, tmp_path, monkeypatch):
    waits = f"echo $$ > {tmp_path}/pid; exec sleep 600"
    toy.write(tmp_path / "srun", ["#!/bin/sh", waits]).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setattr(trial, "START_SECONDS", 5)
    with pytest.raises(UserError, match=r"2 nodes.*no checkpoint in 5 s.*GLOO_SOCKET_IFNAME"):
        trial.try_training(tmp_path, Compute(nodes=2), text.easy_text(texts), "auto")
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)


def test_training_that_starts_again_is_not_taken_for_resumed(texts, tmp_path, monkeypatch):
    def leave_damaged(folder, *_):
        (folder / "update000000010.pt").write_text("half a checkpoint")

    monkeypatch.setattr(trial, "_train_and_stop", leave_damaged)
    with pytest.raises(UserError, match=r"resuming.*began again from the start.*Set `store`"):
        trial.try_training(tmp_path, Compute(), text.easy_text(texts), "fp32")


def test_model_that_learns_nothing_fails(texts, tmp_path):
    easy = text.easy_text(texts)
    other_words = easy._replace(valid=text.varied_text(texts).valid)
    with pytest.raises(UserError, match=r"translating: .* BLEU 0 .*`training.precision: fp32`"):
        trial.try_training(tmp_path, Compute(), other_words, "fp32")


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_error_of_ctranslate2_gets_its_cause():
    import ctranslate2

    with pytest.raises(UserError, match="sees none"), ctranslate2_explained(Compute(gpu=True)):
        ctranslate2.get_supported_compute_types("cuda")


@pytest.mark.parametrize("preset", presets())
def test_every_preset_is_timed_on_something_that_a_core_can_train(preset):
    whole = workload(preset, 32_000)
    small = whole.stand_in(Compute(), UPDATE_LIMIT_SECONDS)
    assert small.update_seconds(Compute()) <= UPDATE_LIMIT_SECONDS
    assert small.parameters < 30e6
    assert Shape(**small.shape.model_dump()).width >= min(512, whole.shape.width)
    assert whole.stand_in(Compute(gpu=True), UPDATE_LIMIT_SECONDS) == whole


@pytest.mark.parametrize(
    ("kind", "beams"),
    [
        ({"architecture": "lstm"}, [1, 4]),
        ({"parallel": "fertility"}, [1]),
        ({"architecture": "elmo", "objective": "causal"}, []),
    ],
    ids=["lstm", "fertility", "language model"],
)
def test_other_kinds_of_model_are_timed(texts, tmp_path, monkeypatch, kind, beams):
    monkeypatch.setattr(timing, "_MOST_UPDATES", 4)
    monkeypatch.setattr(timing, "_DECODING_SECONDS", 0.01)
    model = workload(width=32, feed_forward=32, training={"batch_tokens": 512}, **kind)
    speed = timing.time_workload(tmp_path, Compute(), text.varied_text(texts), model)
    assert list(speed.piece_seconds) == beams
    directions = 2 if model.shape.architecture == "elmo" else 1
    assert 256 < speed.update_tokens / directions <= 512


def test_models_past_the_time_limit_are_named_and_not_timed(texts, folder, monkeypatch):
    monkeypatch.setattr(timing, "_MOST_UPDATES", 4)
    models = [(workload(), [name]) for name in "ab"]
    out = folder("out")
    check_hardware(out, folder("work"), Compute(), texts, Training(), models, False, seconds=0)
    found = Findings.read(out)
    assert ([systems for systems, _ in found.speeds], found.untimed) == ([["a"]], ["b"])


def test_one_job_for_each_hardware_and_the_trial_on_the_largest(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = {"cluster": True, "lock_nodes": 2}
    config = read_settings([ROOT / "resources/experiments/wmt-en-de.yaml"], {"check": run})
    jobs = [
        (
            job.hardware.nodes,
            job.settings["trial"],
            [systems for _, systems in job.settings["models"]],
        )
        for job in check_graph(config).needed
        if job.stage.name == "check_hardware"
    ]
    assert jobs == [(2, True, [["teacher"]]), (1, False, [["baseline"], ["student"]])]


def test_head_process_imports_neither_torch_nor_fairseq(tmp_path):
    toy.save_config(tmp_path, toy.one_system())
    code = """
import sys
from stillhouse.cli.workflow import check
assert check(["--dry-run"]) == 0
assert not {"torch", "fairseq"} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
