"""How a run shares one machine's GPUs, cores and file system. The GPUs are stand-ins."""

import errno
import fcntl
import json
import os

import pytest
import toy

from stillhouse.cluster.gpus import visible_gpus
from stillhouse.cluster.resources import compute_for
from stillhouse.errors import UserError
from stillhouse.runtime.locks import locked
from stillhouse.runtime.paths import user_cache
from stillhouse.store.entries import Store

# In place of training: note what the job was given, and wait for the jobs that should be beside it.
TRAINER = """
import dataclasses, json, os, pathlib, sys, time, types

def train_model(out, compute, seed, **_):
    gpus, deadline = os.environ.get("CUDA_VISIBLE_DEVICES"), time.time() + 60
    given = dataclasses.asdict(compute) | {"gpus": gpus}
    pathlib.Path(f"given.{compute.processes}.{seed}").write_text(json.dumps(given))
    while compute.processes == 1 and len(list(pathlib.Path().glob("given.1.*"))) < BESIDE:
        assert time.time() < deadline, "the other jobs never started"
        time.sleep(0.1)

sys.modules["stillhouse.train.launch"] = types.SimpleNamespace(train_model=train_model)
"""


@pytest.fixture
def eight_gpus(tmp_path, monkeypatch):
    lines = [f"echo 'GPU {n}: NVIDIA A100-SXM4-80GB (UUID: GPU-{n})'" for n in range(8)]
    toy.write(tmp_path / "bin/nvidia-smi", ["#!/bin/sh", *lines]).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)


def with_start_up(project, lines):
    """The environment in which every Python process first runs these lines."""
    toy.write(project / "site/sitecustomize.py", lines)
    return {"PYTHONPATH": f"{project / 'site'}:{os.environ.get('PYTHONPATH', '')}"}


def given_to_training(project, config, *options, beside=1):
    toy.build(project, toy.one_system(), until="train")
    toy.save_config(project, config)
    env = with_start_up(project, [TRAINER.replace("BESIDE", str(beside))])
    result = toy.stillhouse("run", *options, "--until", "train", cwd=project, env=env)
    assert result.returncode == 0, result.stderr
    return [json.loads(file.read_text()) for file in sorted(project.glob("given.*"))]


def small_and_large(seeds):
    config = toy.one_system(seeds=seeds)
    config["systems"]["large"] = {"model": "base", "data": ["real"]}
    del config["hardware"]
    return config


def test_small_models_take_a_gpu_each_and_a_large_one_takes_all(project, eight_gpus):
    *small, large = given_to_training(project, small_and_large(8), "--cores", 8, beside=8)
    assert sorted(job["gpus"] for job in small) == list("01234567")
    assert (large["gpus"], large["processes"]) == ("0,1,2,3,4,5,6,7", 8)
    assert all(job["gpu"] for job in [*small, large])


def test_users_choice_and_count_of_gpus_are_kept(project, eight_gpus, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "6,3,5")
    options = "--cores", 8, "--resources", "local_gpus=2"
    *small, large = given_to_training(project, small_and_large(3), *options, beside=2)
    assert {job["gpus"] for job in small} == {"6", "3"}
    assert (large["gpus"], large["processes"]) == ("6,3", 2)


@pytest.mark.parametrize(
    ("variable", "expected"),
    [("", []), ("-1", []), ("2, 0,9,1", ["2", "0"]), ("GPU-8f,MIG-a1", ["GPU-8f", "MIG-a1"])],
)
def test_visible_gpus_are_read_as_cuda_reads_them(eight_gpus, monkeypatch, variable, expected):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", variable)
    assert visible_gpus() == expected


@pytest.mark.parametrize(
    ("hardware", "cluster", "expected"),
    [
        ({}, False, (True, 1, 8)),
        ({}, True, (True, 1, 1)),
        ({"devices": 1}, False, (True, 1, 1)),
        ({"devices": 16}, False, (True, 1, 8)),
        ({"devices": 4, "nodes": 2}, False, (True, 1, 8)),
        ({"devices": 4, "nodes": 2}, True, (True, 2, 4)),
        ({"device": "cpu"}, False, (False, 1, 1)),
    ],
)
def test_devices_of_a_large_model(project, eight_gpus, hardware, cluster, expected):
    config = toy.one_system({}, model="big", hardware=hardware)
    job = next(job for job in toy.graph_of(project, config).needed if job.rule == "train")
    compute = compute_for(job, cluster)
    assert (compute.gpu, compute.nodes, compute.processes) == expected


@pytest.mark.parametrize(
    ("data", "cluster", "expected"),
    [({}, False, [4, 4]), ({"shards": 9}, False, [1] * 9), ({}, True, [1, 1])],
)
def test_shards_of_a_corpus_share_all_gpus(project, eight_gpus, data, cluster, expected):
    config = toy.config()
    config["systems"]["student"]["data"] = [{"distill": "real", "with": "baseline", **data}]
    del config["systems"]["teacher"]
    steps = [job for job in toy.graph_of(project, config).needed if job.rule == "decode"]
    assert [compute_for(job, cluster).processes for job in steps] == expected


@pytest.mark.parametrize(
    ("threads", "options", "expected"),
    [
        (1, ["--cores", 2, "--set-threads", "train=2"], 2),
        (2, ["--cores", 2, "--max-threads", 1], 1),
        (2, ["--cores", 1], 2),
    ],
)
def test_job_uses_the_threads_that_it_is_given(project, threads, options, expected):
    config = toy.one_system(hardware={"device": "cpu", "threads": threads})
    assert given_to_training(project, config, *options)[0]["threads"] == expected


def test_downloads_on_a_machine_without_gpus_installs_what_gpu_jobs_need(project):
    toy.save_config(project, toy.one_system())
    noting = "lambda gpu=False, **_: gpu and open('installed for GPUs', 'w').close()"
    stand_in = [
        "import stillhouse.runtime.install",
        f"stillhouse.runtime.install.ensure_installed = {noting}",
    ]
    env = with_start_up(project, stand_in) | {"CUDA_VISIBLE_DEVICES": ""}
    assert toy.stillhouse("run", "downloads", cwd=project, env=env).returncode == 0
    assert (project / "installed for GPUs").exists()


@pytest.fixture(params=[errno.ENOSYS, errno.ENOLCK])
def no_flock(request, monkeypatch):
    def flock(*_):
        raise OSError(request.param, os.strerror(request.param))

    monkeypatch.setattr(fcntl, "flock", flock)


def test_store_without_flock_is_refused(tmp_path, no_flock):
    store = Store(tmp_path)
    with pytest.raises(UserError, match="has no flock; set `store`"):
        store.make(store.entry("stage", "key"), lambda out, work: None)


def test_run_without_flock_stops_before_its_first_job(project):
    toy.save_config(project, toy.one_system())
    lines = [
        "import fcntl",
        f"def flock(*_): raise OSError({errno.ENOSYS}, '')",
        "fcntl.flock = flock",
    ]
    result = toy.stillhouse("run", cwd=project, env=with_start_up(project, lines))
    assert "has no flock" in result.stderr.splitlines()[-1]
    assert not (project / "results/toy/logs").exists()


def test_cache_without_flock_takes_a_lease_that_expires(tmp_path, no_flock, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with locked(user_cache() / "site.lock"):
        assert "lease" in (user_cache() / "site.lock.lease").read_text()
    assert not (user_cache() / "site.lock.lease").exists()
