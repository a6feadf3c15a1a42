"""What limits the large presets on GPUs, counted without one: launches, waiting and shapes."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import distributed
from torch.overrides import TorchFunctionMode
from torch.testing._internal.distributed.fake_pg import FakeStore
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.common import Row, fresh_folder, news, row
from benchmarks.direct import build
from stillhouse.config.presets import presets
from stillhouse.config.recipe import MAX_PIECES, Part, Shape, Training
from stillhouse.plugins.batches import Batcher
from stillhouse.runtime.hardware import Compute, keep_freed_memory
from stillhouse.text.lines import write_lines
from stillhouse.train import checkpoints
from stillhouse.train.loop import Loop
from stillhouse.train.muon import Muon
from stillhouse.train.options import fairseq_config
from stillhouse.train.run import Run
from stillhouse.train.trainer import Trainer

PRESETS, RANKS, EPOCHS = ("large-student", "big"), 8, 20
aten = torch.ops.aten
# Their result or its size is needed on the host.
_WAITING = {aten._local_scalar_dense, aten.nonzero, aten._unique2, aten.masked_select, aten.equal}


class Counter(TorchDispatchMode):
    """Counts the operations outside forward and backward, and the host's waits anywhere."""

    def __init__(self) -> None:
        super().__init__()
        self.operations = self.waits = 0
        self.inside = False
        self._drawn_on_host: object = None  # dropout's place in its noise, on CPUs only

    def __torch_dispatch__(
        self, function: Any, types: Any, arguments: Any = (), named: Any = None
    ) -> Any:
        result, kind = function(*arguments, **named or {}), function.overloadpacket
        self.operations += not self.inside
        masks = kind is aten.index and any(
            getattr(i, "dtype", 0) is torch.bool for i in arguments[1]
        )
        self.waits += masks or (kind in _WAITING and arguments[0] is not self._drawn_on_host)
        if kind is aten.randint or (arguments and arguments[0] is self._drawn_on_host):
            self._drawn_on_host = result
        return result


class _Reads(TorchFunctionMode):
    """Copies to the host, which on a CPU are no operation."""

    def __init__(self, counter: Counter) -> None:
        self._counter = counter

    def __torch_function__(
        self, function: Any, types: Any, arguments: Any = (), named: Any = None
    ) -> Any:
        self._counter.waits += function.__name__ in ("tolist", "numpy", "cpu")
        return function(*arguments, **named or {})


@contextmanager
def counted(trainer: Trainer) -> Iterator[Counter]:
    counter, passing = Counter(), trainer.forward_and_backward

    def marked(*arguments: Any) -> Any:
        counter.inside = True
        result = passing(*arguments)
        counter.inside = False
        return result

    trainer.forward_and_backward = marked  # type: ignore[assignment]
    with _Reads(counter), counter:
        yield counter
    del trainer.forward_and_backward


@contextmanager
def pretending(ranks: int) -> Iterator[None]:
    """Be the first of several ranks, with exchanges that do nothing."""
    distributed.init_process_group("fake", rank=0, world_size=ranks, store=FakeStore())
    yield
    distributed.destroy_process_group()


def muon_flops(shapes: list[torch.Size], settings: Training) -> int:
    """This rank's arithmetic in one step."""
    matrices = [torch.empty(shape, device="meta") for shape in shapes]
    for matrix in matrices:
        matrix.grad = torch.empty_like(matrix)
    with FlopCounterMode(display=False) as flops:
        Muon(matrices, settings, torch.bfloat16).step(1.0)
    return int(flops.get_total_flops())


def _run_on_news(preset: str) -> Run:
    """The preset with the smallest batch, which changes none of the counts."""
    folder, pairs = fresh_folder("launches"), {"path": "news.{lang}"}
    for lang, code in (("en", "eng"), ("de", "deu")):
        write_lines(folder / f"news.{lang}", news(code)[10:])
        write_lines(folder / f"valid.{lang}", news(code)[:10])
    config = {
        "name": "launches",
        "pairs": ["en-de"],
        "corpora": {"news": pairs},
        "valid": {"path": "valid.{lang}"},
        "tests": {"test": {"path": "valid.{lang}"}},
        "clean": {"language_id": "none"},
        "subwords": {"size": 32_000},
        "systems": {"model": {"model": preset, "data": ["news"]}},
    }
    made, settings = build(folder, config, last="binarise"), presets()[preset]
    return Run(
        **dict.fromkeys(("out", "work", "board"), folder),
        source="en",
        target="de",
        parts=[Part(folder=made["binarise"])],
        valid_text=[made["deduplicate"]],
        valid_ids=[made["binarise"]],
        subwords=made["subwords"],
        shape=Shape(**settings["model"]),
        training=Training(**settings["training"] | {"batch_tokens": MAX_PIECES}),
        seed=1,
        compute=Compute(),
    )


def _shapes(batcher: Batcher) -> tuple[int, float]:
    """How many shapes the batches of some epochs have, and the share of them that is padding."""
    batches = [
        b for n in range(EPOCHS) for cut in batcher.plan_epoch(n + 1) for b in batcher.read(cut)
    ]
    shapes = {(b["net_input"]["src_tokens"].shape, b["target"].shape) for b in batches}
    filled = sum(b["ntokens"] for b in batches) / sum(b["target"].numel() for b in batches)
    return len(shapes), 100 * (1 - filled)


def _checkpoint_seconds(loop: Loop, work: Path) -> tuple[float, float]:
    """How long training waits for a checkpoint, and how long writing one takes."""
    with checkpoints.CheckpointWriter(work) as saver:
        loop.save(saver)  # the first copy also has to get its memory
    with checkpoints.CheckpointWriter(work) as saver:
        started = time.perf_counter()
        loop.save(saver)
        copied = time.perf_counter()
    return copied - started, time.perf_counter() - copied


def _counts(preset: str) -> Iterator[Row]:
    run = _run_on_news(preset)
    # In half precision, as on a GPU, there are two copies of the weights to keep in step.
    loop = Loop(run, fairseq_config(run, "bf16", 1))
    trainer, data = loop.trainer, loop.trainer.task.datasets["train"]
    first, second = loop.loader.read(loop.loader.epoch(1)[:2])
    trainer.update(first, 1.0)
    with counted(trainer) as counter:
        trainer.update(second, 1.0)
    yield row("Operations outside forward and backward", "an update", counter.operations)
    yield row("Waits for the device", "an update", counter.waits)

    tokens = presets()[preset]["training"]["device_tokens"]
    few, tight = (_shapes(Batcher(data, tokens, few_shapes)) for few_shapes in (True, False))
    yield row("Batch shapes, against tight padding", "shapes", few[0], tight[0])
    yield row("Padding in the targets, against tight padding", "%", few[1], tight[1])

    shapes = [matrix.shape for matrix in trainer.optimizer.adamw.param_groups[0]["params"]]
    with pretending(RANKS):
        shared = muon_flops(shapes, run.training)
    alone = muon_flops(shapes, run.training)
    yield row(f"Muon on one of {RANKS} ranks, against alone", "GFLOP", shared / 1e9, alone / 1e9)
    waited = _checkpoint_seconds(loop, run.work)
    yield row("Wait for a checkpoint, against writing it", "s", *waited)


def measure() -> list[Row]:
    keep_freed_memory()
    return [{"preset": preset, **found} for preset in PRESETS for found in _counts(preset)]
