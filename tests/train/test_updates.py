"""What one update does and costs: the optimiser, the host's waits, loaders and checkpoints."""

import gc
import multiprocessing
import threading
from contextlib import chdir

import pytest
import torch
import toy
from training import run_of

from benchmarks.launches import counted, muon_flops, pretending
from stillhouse.config.presets import presets
from stillhouse.config.recipe import Training
from stillhouse.train import checkpoints, loop
from stillhouse.train.muon import Muon, orthogonalise
from stillhouse.train.options import fairseq_config


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def loop_for(project, monkeypatch):
    """Makes the loop of a toy system, in a new work folder each time."""

    def make(training, precision="fp32", **settings):
        run = run_of(project, toy.one_system(training, **settings), monkeypatch)
        return loop.Loop(run, fairseq_config(run, precision, 1))

    with chdir(project):
        yield make


@pytest.mark.parametrize(
    ("steps", "dtype", "error"),
    [
        (3, torch.float, 0.2),
        (4, torch.float, 0.2),
        (5, torch.float, 0.01),
        (5, torch.half, 0.02),
        (5, torch.bfloat16, 0.06),
    ],
)
def test_orthogonalising_gives_the_polar_factor(steps, dtype, error):
    matrices = torch.randn(3, 32, 96) * torch.tensor([1e-6, 1, 1e3])[:, None, None]
    left, _, right = torch.linalg.svd(matrices, full_matrices=False)
    difference = orthogonalise(matrices, steps, dtype) - left @ right
    assert torch.linalg.matrix_norm(difference, 2).max() < error


@pytest.mark.parametrize("dtype", [torch.float, torch.half, torch.bfloat16])
def test_orthogonalising_is_stable_on_low_rank_and_zero(dtype):
    matrices = torch.stack([torch.randn(32, 1) @ torch.randn(1, 64), torch.zeros(32, 64)])
    assert torch.linalg.matrix_norm(orthogonalise(matrices, 5, dtype).float(), 2).max() < 1.1


@pytest.mark.parametrize("steps", [2, 3, 4, 5])
def test_orthogonalising_in_bf16_never_overshoots(steps):
    spectra = torch.arange(1, 33.0) ** -torch.linspace(0, 3, 200)[:, None]
    matrices = torch.randn(200, 32, 32) * spectra[:, None] @ torch.randn(200, 32, 96)
    found = orthogonalise(matrices, steps, torch.bfloat16).float()
    assert torch.linalg.matrix_norm(found, 2).max() < 1.2


def test_each_matrix_moves_by_the_polar_factor_of_its_own_gradient():
    matrices = [torch.zeros(shape) for shape in ((32, 8), (8, 32), (8, 32), (32, 8), (32, 8))]
    gradients = [torch.randn_like(matrix) for matrix in matrices[:-1]]
    for matrix, gradient in zip(matrices, gradients, strict=False):
        matrix.grad = gradient.clone()
    Muon(matrices, Training(rate=1), torch.float).step(0.5)
    for matrix, gradient in zip(matrices, gradients, strict=False):
        left, _, right = torch.linalg.svd(gradient, full_matrices=False)
        torch.testing.assert_close(matrix, -0.1 * 32**0.5 * left @ right, atol=0.01, rtol=0)
    assert not matrices[-1].any()  # it had no gradient


def test_ranks_share_muons_work():
    shapes = [torch.Size(shape) for shape in [(64, 64)] * 16 + [(64, 256), (256, 64)] * 4]
    with pretending(8):
        shared = muon_flops(shapes, Training())
    assert 8 * shared == muon_flops(shapes, Training()) > 0


@pytest.mark.parametrize("preset", ["large-student", "big"])
def test_large_presets_update_in_few_operations_and_without_waiting(loop_for, preset):
    """At the preset's depth but not its width, which changes no count."""
    narrow = {"preset": preset, "width": 32, "feed_forward": 64}
    made = loop_for({"batch_tokens": 512, "device_tokens": 256}, "bf16", model=narrow)
    assert made.run.shape.decoder_layers == presets()[preset]["model"]["decoder_layers"]
    first, second = made.loader.read(made.loader.epoch(1)[:2])
    made.trainer.update(first, 1.0)
    with counted(made.trainer) as counter:
        made.trainer.update(second, 1.0)
    assert 50 < counter.operations <= 150
    assert counter.waits == 0


def test_loop_waits_no_more_often_for_more_updates(loop_for, monkeypatch):
    monkeypatch.setattr(loop, "_CHART_SECONDS", 1000)
    waits = []
    for updates in (2, 12):
        made = loop_for({**toy.LEARNS, "updates": updates, "softmax_sample": 0})
        with counted(made.trainer) as counter:
            made.train()
        waits.append(counter.waits)
    assert waits[0] == waits[1] > 0


def test_passes_add_up_to_one_update(loop_for):
    """A repeated pass that does not count changes nothing."""
    found = []
    for filler in (False, True):
        made = loop_for({**toy.BRIEF, "softmax_sample": 0, "patience": 1 + filler})
        ((one,),) = made.loader.read(made.loader.epoch(1)[:1])
        figures = made.trainer.update([one, one._replace(counts=False) if filler else one], 1.0)
        found.append((figures[0] / figures[1], figures[2], made.weights.masters))
    torch.testing.assert_close(*found)


def test_epochs_leave_no_loader_behind(loop_for):
    made = loop_for({"epochs": 3.5, "batch_tokens": 4096, "fairseq": {"num_workers": 2}})
    update, children = made.trainer.update, []

    def noting(*arguments):
        children.append(len(multiprocessing.active_children()))
        return update(*arguments)

    made.trainer.update = noting
    gc.disable()  # which would end a forgotten loader sooner or later
    try:
        made.train()
    finally:
        gc.enable()
    assert (made.position.epoch, max(children)) == (4, 2)
    assert not multiprocessing.active_children()


def test_checkpoint_is_written_while_training_goes_on_and_holds_its_own_moment(
    tmp_path, monkeypatch
):
    write, free, weight = checkpoints.write, threading.Event(), torch.zeros(3)
    monkeypatch.setattr(checkpoints, "write", lambda *given: free.wait(30) and write(*given))
    with checkpoints.CheckpointWriter(tmp_path) as saver:
        saver.save(1, {"masters": [weight]}, {})
        weight += 1
        assert not list(tmp_path.iterdir())
        free.set()
    assert not checkpoints.newest_checkpoint(tmp_path)["masters"][0].any()


def test_diverged_weights_are_never_saved(loop_for, monkeypatch):
    monkeypatch.setattr(loop, "SAVE_SECONDS", -1)
    made = loop_for({**toy.LEARNS, "embedding_rate": 1e30})
    with pytest.raises(FloatingPointError):
        made.train()
    saved = checkpoints.newest_checkpoint(made.run.work)
    assert all(weight.isfinite().all() for weight in saved["masters"])
