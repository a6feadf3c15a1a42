"""Deal the batches of an epoch to the ranks, and read them ahead of a GPU."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import torch
from torch.utils.data import DataLoader

from stillhouse.plugins.batches import Batcher, Cut
from stillhouse.train.trainer import Pass, Trainer


class Feed:
    """One rank's share of the training and the validation data."""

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

    def epoch(self, number: int) -> list[list[Cut]]:
        """The batches of each update, on all ranks."""
        cuts, size = self._train.cuts(number), self._world * self._passes
        return [cuts[n * size : (n + 1) * size] for n in range(math.ceil(len(cuts) / size))]

    def read(self, updates: Sequence[list[Cut]]) -> Iterator[list[Pass]]:
        """This rank's passes for each update. Closing the iterator ends its workers."""
        ahead: dict[str, Any] = {"prefetch_factor": self._ahead, "multiprocessing_context": "fork"}
        yield from DataLoader(
            updates,  # type: ignore[arg-type]
            batch_size=None,
            collate_fn=self._own_passes,
            num_workers=self._workers,
            pin_memory=self._gpu,
            **(ahead if self._workers else {}),
        )

    def _own_passes(self, cuts: list[Cut]) -> list[Pass]:
        own = cuts[self._rank :: self._world]
        return [Pass(self._train.read(cut), bool(own)) for cut in own or cuts[:1]]

    def validation(self) -> list[Pass]:
        cuts = self._valid.cuts(1)[self._rank :: self._world]
        return [Pass(self._valid.read(cut)) for cut in cuts]
