"""What GPUs and several ranks need of every architecture and objective, tried on CPUs."""

import json
import subprocess
import sys
from contextlib import chdir

import pytest
import torch
import toy
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from benchmarks.variants import SYSTEMS
from stillhouse.plugins import blocks
from stillhouse.runtime.hardware import Compute, child_environment
from stillhouse.train import worker
from stillhouse.train.loop import Loop
from stillhouse.train.options import fairseq_config

ON_TWO_RANKS = """
import sys, torch
from stillhouse.train.run import Run
from stillhouse.train.worker import train_here
torch.distributed.init_process_group("gloo")
for text in sys.argv[1:]:
    train_here(Run.model_validate_json(text), torch.distributed.get_rank(), 2)
"""


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """Each variant's run as the workflow makes it, with new folders to write to."""
    folder, made = tmp_path_factory.mktemp("variants"), []
    toy.write_data(folder)
    train = worker.train_here
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(worker, "train_here", lambda run: made.append(run) or train(run))
        steps = toy.build(folder, toy.config(systems=SYSTEMS), skip=toy.AFTER_TRAINING)
    names = [job.name.removeprefix("en-de.") for job in steps if job.rule == "train"]
    assert set(names) == set(SYSTEMS)

    def again(name, purpose, **training):
        run, out = made[names.index(name)], folder / purpose / name
        out.mkdir(parents=True)
        settings = run.training.model_copy(update=training)
        return run.model_copy(update={"out": out, "work": out, "training": settings})

    with chdir(folder):
        yield again


@pytest.fixture(scope="module")
def on_two_ranks(runs):
    """Trains them all under one torchrun, which fails if the ranks end with different weights."""
    each = {
        name: runs(name, "ranks", precision=("fp32", "bf16")[number % 2])
        for number, name in enumerate(SYSTEMS)
    }
    texts = [
        run.model_copy(update={"compute": Compute(processes=2)}).model_dump_json()
        for run in each.values()
    ]
    command = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    command += ["--rdzv-backend=c10d", "--rdzv-endpoint=localhost:0", "--no-python"]
    command += [sys.executable, "-c", ON_TWO_RANKS, *texts]
    return each, subprocess.run(command, env=child_environment(), capture_output=True, text=True)


@pytest.mark.parametrize("name", SYSTEMS)
def test_pytorchs_ddp_trains_it_on_two_ranks(on_two_ranks, name):
    each, done = on_two_ranks
    assert (each[name].out / "model.json").exists(), done.stderr[-5000:]
    compute = json.loads((each[name].out / "model.json").read_text())["training"][0]["compute"]
    assert (compute["processes"], compute["updates"]) == (2, 3)


class OneDevice(TorchDispatchMode):
    """Refuses what a GPU would: an operation on tensors of two devices."""

    def __torch_dispatch__(self, function, types, arguments=(), named=None):
        tensors = [each for each in tree_leaves((arguments, named)) if torch.is_tensor(each)]
        assert len({each.device for each in tensors}) < 2, f"{function} mixes devices"
        return function(*arguments, **named or {})


def use_on_another_device(run):
    """The model and its data are on the CPU, and a tensor made without a device is not."""
    loop = Loop(run, fairseq_config(run, "fp32", 1))
    trainer, valid = loop.trainer, loop.loader.validation()
    (passes,) = loop.loader.read(loop.loader.epoch(1)[:1])
    blocks.sinusoids.cache_clear()
    with torch.device("meta"), OneDevice():
        figures = trainer.update(passes, 1.0)
        trainer.mean_loss(valid)
        with torch.no_grad():
            if run.translates:
                trainer.model.decode_greedily(valid[0].batches[0]["net_input"]["src_tokens"], 5, 2)
    return figures


@pytest.mark.parametrize("name", SYSTEMS)
def test_it_makes_every_tensor_on_the_models_device(runs, name):
    assert use_on_another_device(runs(name, "meta")).isfinite().all()


def test_tensor_on_the_wrong_device_is_caught(runs, monkeypatch):
    monkeypatch.setattr(blocks.Dropout, "forward", lambda _, states, *__: states * torch.ones(1))
    with pytest.raises(AssertionError, match="mixes devices"):
        use_on_another_device(runs("plain", "planted"))
