"""Group a mixture's lines into padded batches of few shapes.

Lengths are rounded up into buckets, and all batches of a bucket have the same lines and widths.
"""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from stillhouse.plugins.mixture import Mixture, Ragged, Sides
from stillhouse.plugins.model import Batch
from stillhouse.plugins.shapes import rounded_up
from stillhouse.subwords.ids import Numbers
from stillhouse.subwords.vocabulary import EOS, PAD

_LEAST_SHARE = 0.5  # of the longer side's width, that the shorter side gets
_LONGEST = 1024


class BatchPlan(NamedTuple):
    """Names a batch before it is read: its lines, and the least widths of source and target."""

    lines: Numbers
    widths: tuple[int, int]
    epoch: int


class Batcher:
    """Groups lines by length, and reads them as tensors.

    Without `few_shapes`, a batch is padded only as far as its longest lines need.
    """

    def __init__(
        self,
        data: Mixture,
        tokens: int,
        few_shapes: bool = False,
        most_lines: int | None = None,
        lines_multiple: int = 1,
    ) -> None:
        self.data, self._tokens, self._few_shapes = data, tokens, few_shapes
        self._most_lines, self._lines_multiple = most_lines or tokens, lines_multiple
        means = np.array([data.source_sizes.mean(), data.target_sizes.mean()])
        # A language that takes fewer pieces gets a narrower side.
        self._shares = (means / means.max()).round(1).clip(_LEAST_SHARE).tolist()

    def plan_epoch(self, epoch: int) -> list[BatchPlan]:
        """Plan an epoch's batches, in random order. Each has lines of about one length."""
        random = np.random.default_rng([self.data.seed, epoch])
        lines = random.permutation(self.data.drawn(epoch))
        sides = self.data.source_sizes[lines], self.data.target_sizes[lines]
        buckets = np.maximum(*map(_buckets_for, sides, self._shares))
        order = np.lexsort((sides[0] - sides[1], -buckets))
        lines, buckets = lines[order], buckets[order]
        plans, start = [], 0
        while start < len(lines):  # a bucket's last batch is filled from the next smaller
            bucket = int(buckets[start])
            count = max(1, min(self._tokens // bucket, self._most_lines))
            count = count - count % self._lines_multiple or count
            source, target = (math.ceil(bucket * share) for share in self._shares)
            plans.append(BatchPlan(lines[start : start + count], (source, target), epoch))
            start += count
        return [plans[number] for number in random.permutation(len(plans))]

    def read(self, plan: BatchPlan) -> list[Batch]:
        """Read a planned batch, as one padded batch for each objective among its lines."""
        groups = self.data.examples(plan.lines, plan.epoch)
        return [self._padded(objective, sides, plan) for objective, sides in groups.items()]

    def _padded(self, objective: str, sides: Sides, plan: BatchPlan) -> Batch:
        widths = [int(sides[name].sizes.max()) for name in ("source", "target")]
        if self._few_shapes:  # noise can make a line longer than was planned
            each = zip(widths, plan.widths, strict=True)
            widths = [
                planned if needed <= planned else rounded_up(needed) for needed, planned in each
            ]
        if objective == "masked":  # its target lies over its source
            widths = [max(widths)] * 2
        target = _table(sides["target"], widths[1], PAD)
        shifted = target.roll(1, 1).masked_fill_(target == PAD, PAD)
        shifted[:, 0] = EOS
        source = _table(sides["source"], widths[0], PAD)
        batch = {
            "objective": objective,
            "net_input": {"src_tokens": source, "prev_output_tokens": shifted},
            "target": target,
            "ntokens": int((sides["target"].values != PAD).sum()),
        }
        if "fertilities" in sides:
            batch["fertilities"] = _table(sides["fertilities"], widths[0], 0)
        return batch


def _buckets_for(sizes: Numbers, share: float) -> Numbers:
    """Find, for each size, the smallest bucket in which a side with that share of it fits."""
    widths = np.unique([rounded_up(length) for length in range(1, _LONGEST + 1)])
    places = np.searchsorted(np.ceil(widths * share), np.arange(sizes.max() + 1))
    return widths[places].astype(np.int16)[sizes]


def _table(lines: Ragged, width: int, padding: int) -> Tensor:
    table = np.full((len(lines.sizes), width), padding, np.int64)
    table[np.arange(width) < lines.sizes[:, None]] = lines.values
    return torch.from_numpy(table)
