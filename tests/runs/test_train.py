import json
import math
from contextlib import chdir

import pytest
import torch
import toy
from hypothesis import given
from hypothesis import strategies as st
from training import Killed, run_of

from stillhouse.config.recipe import Training
from stillhouse.errors import UserError
from stillhouse.plugins.batches import Batcher
from stillhouse.runtime import hardware
from stillhouse.runtime.hardware import Compute
from stillhouse.subwords.vocabulary import PAD
from stillhouse.train import checkpoints, launch, loop
from stillhouse.train.options import fairseq_config, split_update
from stillhouse.train.schedule import Schedule

NOISY = {**toy.BRIEF, "updates": 40, "validate_every": 8, "dropout": 0.1, "softmax_sample": 100}


def weights(folder, system="baseline"):
    return torch.load(folder / f"results/toy/en-de/models/{system}/checkpoint.pt")["model"]


def record(folder, system="baseline"):
    info = folder / f"results/toy/en-de/models/{system}/model.json"
    return json.loads(info.read_text())["training"][0]


def same(first, second):
    return all(first[name].equal(second[name]) for name in first)


def build_until(folder, settings, update, monkeypatch):
    """Stop a run dead, just after it has saved `update`."""
    save = checkpoints.save_checkpoint

    def save_and_die(work, done, state):
        save(work, done, state)
        if done == update:
            raise Killed

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(checkpoints, "save_checkpoint", save_and_die)
        toy.build(folder, settings)


def test_training_learns_and_its_checkpoint_loads_safely(finished):
    assert record(finished)["validation"][-1]["bleu"] > 90
    assert weights(finished)["decoder.output_bias"].dtype == torch.float32


def test_other_pickles_are_still_refused(tmp_path):
    torch.save({"model": Killed()}, tmp_path / "foreign.pt")
    with pytest.raises(Exception, match="Weights only load failed"):
        torch.load(tmp_path / "foreign.pt")


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_resuming_past_a_damaged_checkpoint_equals_an_unbroken_run(
    folder, monkeypatch, caplog, precision
):
    unbroken, broken = folder("unbroken"), folder("broken")
    settings = toy.one_system({**NOISY, "precision": precision})
    for each in (unbroken, broken):
        toy.write_data(each)
    toy.build(unbroken, settings)
    build_until(broken, settings, 32, monkeypatch)
    older, newest = sorted(broken.glob("results/.store/train/*.work/update*.pt"))
    newest.write_bytes(newest.read_bytes()[:5000])
    with caplog.at_level("INFO", "stillhouse"):
        toy.build(broken, settings)
    assert "resuming at update 24" in caplog.text
    assert same(weights(unbroken), weights(broken))
    assert record(broken)["compute"]["precision"] == precision
    assert not older.exists()


def test_changed_setting_starts_afresh(project, monkeypatch, caplog):
    build_until(project, toy.one_system(toy.BRIEF), 3, monkeypatch)
    with caplog.at_level("INFO", "stillhouse"):
        toy.build(project, toy.one_system({**toy.BRIEF, "rate": 0.001}))
    assert "update 3: validation" in caplog.text
    assert "resuming" not in caplog.text


def test_lowering_device_tokens_keeps_the_checkpoints(project, monkeypatch, caplog):
    build_until(project, toy.one_system(toy.BRIEF), 3, monkeypatch)
    with caplog.at_level("INFO", "stillhouse"):
        toy.build(project, toy.one_system({**toy.BRIEF, "device_tokens": 256}))
    assert "resuming at update 3" in caplog.text
    assert record(project)["training"]["device_tokens"] == 256
    assert not toy.build(project, toy.one_system(toy.BRIEF))


def test_patience_survives_a_restart(project, monkeypatch):
    monkeypatch.setattr(loop, "validation_loss", lambda *_: 1.0)
    monkeypatch.setattr(loop.GreedyBleu, "score", lambda *_: 1.0)
    settings = toy.one_system({**toy.BRIEF, "updates": 1000, "validate_every": 4, "patience": 3})
    build_until(project, settings, 12, monkeypatch)  # one good validation and two bad ones
    toy.build(project, settings)
    assert record(project)["compute"]["updates"] == 16 + 4  # the third, then the cool-down


@given(st.integers(1, 300), st.integers(0, 100), st.floats(0.05, 1), st.integers(1, 300))
def test_rate_stays_positive_and_ends_low(updates, warmup, cooldown, stall_from):
    settings, schedule = Training(warmup=warmup, cooldown=cooldown, patience=2), Schedule(updates)
    factors = []
    while not schedule.finished(len(factors)):
        factors.append(schedule.factor(len(factors), settings))
        done = len(factors)
        schedule.record(done, -min(done, stall_from), 0, settings)
    assert all(0 < factor <= 1 for factor in factors)
    assert len(factors) <= updates
    assert factors[-1] <= 1 / max(1, int(min(cooldown, 0.19) * len(factors)))


@pytest.mark.parametrize(
    ("asked", "updates", "pretrained", "wanted"),
    [
        ("auto", 1000, False, 0.3),
        ("auto", 10, False, 0.5),
        ("auto", 10**6, False, 0.1),
        ("auto", None, False, 0.1),
        ("auto", 1000, True, 0.1),
        (0.02, 1000, False, 0.02),
    ],
)
def test_automatic_weight_decay_follows_the_budget(asked, updates, pretrained, wanted):
    settings = Training(rate=0.01, weight_decay=asked)
    assert Schedule(updates).weight_decay(settings, pretrained) == pytest.approx(wanted)


def test_weight_decay_shrinks_the_matrices_and_not_the_norms(folder):
    found = []
    for decay in (0, 10):
        toy.write_data(project := folder(str(decay)))
        toy.build(project, toy.one_system({**toy.BRIEF, "weight_decay": decay}))
        found.append(weights(project))
    names = ("layers.0.own.query.weight", "embedding.weight", "norm.weight")
    kept = [
        found[1][f"encoder.stack.{n}"].norm() / found[0][f"encoder.stack.{n}"].norm() for n in names
    ]
    assert max(kept[:2]) < 0.9 < 0.99 < kept[2]


def test_time_budget_becomes_updates_once():
    settings, schedule = Training(minutes=10), Schedule(None)
    schedule.fit_time(100, 30, settings)
    assert schedule.end is None
    schedule.fit_time(300, 100, settings)
    schedule.fit_time(310, 500, settings)
    assert schedule.end == 1800


def test_time_budget_ends_a_run(project):
    toy.build(project, toy.one_system({"minutes": 0.02, "batch_tokens": 512}))
    assert record(project)["validation"][-1]["update"] == record(project)["compute"]["updates"] > 1


def test_precision_follows_the_gpu_and_never_sets_tpu(project, monkeypatch):
    run = run_of(project, toy.one_system(), monkeypatch, Compute(gpu=True))
    common = fairseq_config(run, "bf16", 1).common
    assert (common.bf16, common.tpu, common.cpu) == (True, False, False)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "An old card")
    for native, expected in ((True, "bf16"), (False, "fp16")):
        monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda native=native, **_: native)
        assert hardware.choose_precision("auto", gpu=True) == expected
    with pytest.raises(UserError, match="An old card has no bf16"):
        hardware.choose_precision("bf16", gpu=True)


def test_fp16_that_keeps_overflowing_goes_on_in_fp32(project):
    flags = {"fp16_init_scale": 2**30, "min_loss_scale": 2**29}
    toy.build(project, toy.one_system({**toy.BRIEF, "precision": "fp16", "fairseq": flags}))
    assert record(project)["compute"]["precision"] == "fp32"
    assert math.isfinite(record(project)["validation"][-1]["loss"])


def test_diverged_model_is_never_done(project):
    with pytest.raises(UserError, match="training diverged"):
        toy.build(project, toy.one_system({**toy.BRIEF, "embedding_rate": 1e30}))
    assert not list(project.glob("results/toy/work/train/*"))


@pytest.mark.parametrize("flag", ["clip-nrom", "wandb_project", "ddp_backend"])
def test_fairseq_flag_that_training_would_not_follow_is_refused_with_the_config(project, flag):
    with pytest.raises(UserError, match="is not an option; choose from clip_norm"):
        toy.graph_of(project, toy.one_system({**toy.BRIEF, "fairseq": {flag: 1}}))


def test_fairseq_flags_reach_the_batches_and_the_update(project, monkeypatch):
    flags = {"batch_size": 7, "required_batch_size_multiple": 2, "clip_norm": 1e-4}
    run = run_of(project, toy.one_system({**toy.BRIEF, "fairseq": flags}), monkeypatch)
    with chdir(project):
        made = loop.Loop(run, fairseq_config(run, "fp32", 1))
    (passes,) = made.loader.read(made.loader.epoch(1)[:1])
    assert len(passes[0].batches[0]["target"]) == 6
    made.trainer.optimizer.step = lambda _: None
    assert made.trainer.update(passes, 1.0)[2] > 0.1
    clipped = torch.nn.utils.get_total_norm(made.weights.take_gradients())
    assert clipped == pytest.approx(1e-4, rel=0.01)


@given(st.integers(4096, 10**6), st.integers(256, 30_000), st.integers(1, 16))
def test_tokens_per_update_do_not_depend_on_the_devices(batch, most, world):
    tokens, passes = split_update(batch, most, world)
    assert tokens <= most
    assert abs(tokens * passes * world - batch) <= max(passes, 256) * world


def test_one_launcher_a_node_with_a_worker_for_each_gpu():
    command = launch.launch_command(Compute(2, True, nodes=2, processes=4), "n1:4242", "run.json")
    assert command[:4] == ["srun", "--nodes=2", "--ntasks=2", "--ntasks-per-node=1"]
    assert {"--nnodes=2", "--nproc-per-node=4", "--rdzv-endpoint=n1:4242"} <= set(command)


def test_two_ranks_stay_identical_and_learn(project, caplog):
    with caplog.at_level("INFO", "stillhouse"):
        toy.build(project, toy.one_system(), Compute(processes=2))
    assert "2 ranks ended with the same weights" in caplog.text
    compute = record(project)["compute"]
    assert 400 < compute["target_tokens"] / compute["updates"] <= 512
    assert record(project)["validation"][-1]["bleu"] > 90


def test_backtranslation_is_tagged_and_drawn_at_its_ratio(finished_copy, monkeypatch):
    settings = toy.config()
    settings["systems"]["teacher"]["data"][1]["ratio"] = 0.5
    run = run_of(finished_copy, settings, monkeypatch)
    with chdir(finished_copy):
        task = loop.build_trainer(run, fairseq_config(run, "fp32", 1)).task
    batcher, words = Batcher(task.datasets["train"], 512), task.target_dictionary
    drawn = [
        (words[source[0]], words.string(target[target != PAD], "sentencepiece"))
        for cut in batcher.plan_epoch(1)
        for batch in batcher.read(cut)
        for source, target in zip(batch["net_input"]["src_tokens"], batch["target"], strict=True)
    ]
    tagged = [target for first, target in drawn if first == "<bt>"]
    assert len(tagged) == round((len(drawn) - len(tagged)) / 2)
    assert set(tagged) <= set((finished_copy / "data/mono.de").read_text().splitlines())


def test_init_starts_from_another_systems_weights(finished_copy):
    settings = toy.config()
    settings["systems"]["tuned"] = toy.system(
        ["real"], {**toy.BRIEF, "rate": 1e-4, "embedding_rate": 1e-4}, init="baseline"
    )
    toy.build(finished_copy, settings)
    assert record(finished_copy, "tuned")["validation"][0]["bleu"] > 90
