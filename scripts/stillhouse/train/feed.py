"""Deal the batches of an epoch to the ranks, and read them ahead of a GPU."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import torch
from torch.utils.data import DataLoader

from stillhouse.plugins.batches import Batcher, BatchPlan
from stillhouse.train.trainer import MicroBatch, Trainer


class BatchLoader:
    """Loads one rank's share of the training and the validation data."""

    def __init__(self, trainer: Trainer) -> None:
        options, self._gpu = trainer.cfg.dataset, trainer.device.type == "cuda"
        self._rank, self._world = trainer.rank, trainer.world
        self._passes: int = trainer.cfg.optimization.update_freq[0]
        self._workers, self._ahead = options.num_workers, max(1, options.data_buffer_size)
        few_shapes = self._gpu or trainer.dtype != torch.float  # MKL takes any shape at no cost
        data, multiple = trainer.task.datasets, options.required_batch_size_multiple
        batcher = partial(Batcher, few_shapes=few_shapes, lines_multiple=multiple)
        self._train = batcher(data["train"], options.max_tokens, most_lines=options.batch_size)
        self._valid = batcher(
            data["valid"], options.max_tokens_valid, most_lines=options.batch_size_valid
        )

    def epoch(self, number: int) -> list[list[BatchPlan]]:
        """Plan an epoch: for each update, the batches of all ranks."""
        plans, size = self._train.plan_epoch(number), self._world * self._passes
        return [plans[n * size : (n + 1) * size] for n in range(math.ceil(len(plans) / size))]

    def read(self, updates: Sequence[list[BatchPlan]]) -> Iterator[list[MicroBatch]]:
        """Yield this rank's micro-batches for each update.

        Closing the iterator ends its workers.
        """
        ahead: dict[str, Any] = {"prefetch_factor": self._ahead, "multiprocessing_context": "fork"}
        yield from DataLoader(
            updates,  # type: ignore[arg-type]
            batch_size=None,
            collate_fn=self._read_share,
            num_workers=self._workers,
            pin_memory=self._gpu,
            **(ahead if self._workers else {}),
        )

    def _read_share(self, plans: list[BatchPlan]) -> list[MicroBatch]:
        share = plans[self._rank :: self._world]
        return [MicroBatch(self._train.read(plan), bool(share)) for plan in share or plans[:1]]

    def validation(self) -> list[MicroBatch]:
        """Read this rank's share of the validation set."""
        plans = self._valid.plan_epoch(1)[self._rank :: self._world]
        return [MicroBatch(self._valid.read(plan)) for plan in plans]
