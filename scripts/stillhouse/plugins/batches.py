"""Cut a mixture into padded batches of few shapes.

Lengths are rounded up to a ladder, and all batches on one rung have the same lines and widths.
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


class Cut(NamedTuple):
    """A batch before it is read: its lines, and the least widths of source and target."""

    lines: Numbers
    widths: tuple[int, int]
    epoch: int


class Batcher:
    """Without `few_shapes`, a batch is padded only as far as its longest lines need."""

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

    def cuts(self, epoch: int) -> list[Cut]:
        """The epoch's batches in random order. Each has lines of about one length."""
        random = np.random.default_rng([self.data.seed, epoch])
        lines = random.permutation(self.data.drawn(epoch))
        sides = self.data.source_sizes[lines], self.data.target_sizes[lines]
        rungs = np.maximum(*map(_rungs_for, sides, self._shares))
        order = np.lexsort((sides[0] - sides[1], -rungs))
        lines, rungs = lines[order], rungs[order]
        cuts, start = [], 0
        while start < len(lines):  # a rung's last batch is filled from the rung below
            rung = int(rungs[start])
            count = max(1, min(self._tokens // rung, self._most_lines))
            count = count - count % self._lines_multiple or count
            source, target = (math.ceil(rung * share) for share in self._shares)
            cuts.append(Cut(lines[start : start + count], (source, target), epoch))
            start += count
        return [cuts[number] for number in random.permutation(len(cuts))]

    def read(self, cut: Cut) -> list[Batch]:
        """A batch for each objective among the cut's lines."""
        groups = self.data.examples(cut.lines, cut.epoch)
        return [self._padded(objective, sides, cut) for objective, sides in groups.items()]

    def _padded(self, objective: str, sides: Sides, cut: Cut) -> Batch:
        widths = [int(sides[name].sizes.max()) for name in ("source", "target")]
        if self._few_shapes:  # noise can make a line longer than was planned
            each = zip(widths, cut.widths, strict=True)
            widths = [planned if own <= planned else rounded_up(own) for own, planned in each]
        if objective == "masked":  # its target lies over its source
            widths = [max(widths)] * 2
        target = _table(sides["target"], widths[1], PAD)
        before = target.roll(1, 1).masked_fill_(target == PAD, PAD)
        before[:, 0] = EOS
        source = _table(sides["source"], widths[0], PAD)
        batch = {
            "objective": objective,
            "net_input": {"src_tokens": source, "prev_output_tokens": before},
            "target": target,
            "ntokens": int((sides["target"].values != PAD).sum()),
        }
        if "fertilities" in sides:
            batch["fertilities"] = _table(sides["fertilities"], widths[0], 0)
        return batch


def _rungs_for(sizes: Numbers, share: float) -> Numbers:
    """For each size, the lowest rung at which a side with that share of the width holds it."""
    ladder = np.unique([rounded_up(length) for length in range(1, _LONGEST + 1)])
    places = np.searchsorted(np.ceil(ladder * share), np.arange(sizes.max() + 1))
    return ladder[places].astype(np.int16)[sizes]


def _table(lines: Ragged, width: int, padding: int) -> Tensor:
    table = np.full((len(lines.sizes), width), padding, np.int64)
    table[np.arange(width) < lines.sizes[:, None]] = lines.values
    return torch.from_numpy(table)
