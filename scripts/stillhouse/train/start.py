"""Initialise a model's weights from its data, or from another model."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from stillhouse.plugins.mixture import Sides
from stillhouse.subwords.vectors import VECTORS_FILE

_KEPT_NOISE = 0.4  # of a weight's random start, or pieces that always co-occur would be equal
_VALUE_GAIN, _OUT_GAIN = 0.7, 1.2


@torch.no_grad()
def start_from_counts(model: Any, counts: Tensor) -> None:
    """Set the output bias so that each piece is predicted about as often as it occurs."""
    logs = (counts + 0.1).log()
    model.decoder.output_bias.copy_(logs - logs.mean())
    # With tied embeddings and all gains at one, a new model would predict its own last piece.
    model.decoder.stack.norm.weight[::2] = -1


@torch.no_grad()
def start_aligned(model: Any, pairs: Sides) -> None:
    """Make the model a rough word-for-word translator.

    Each pair gets a random direction and each piece the sum of those that it occurs in, so a
    word starts near its translation. Attention looks at the source near the last word and its
    position. It hands what it reads to the output layer, which favours the pieces near that.
    """
    decoder = model.decoder.stack
    table = decoder.embedding.weight
    count = len(pairs["target"].sizes)
    pieces = np.concatenate([side.values for side in pairs.values()])
    owners = np.concatenate([np.arange(count).repeat(side.sizes) for side in pairs.values()])
    places = torch.from_numpy(np.stack([pieces, owners]))
    occurs = torch.sparse_coo_tensor(
        places, torch.ones(len(owners)), (len(table), count), check_invariants=False
    )
    sums = torch.sparse.mm(occurs, torch.randn(count, table.size(1)))
    table.copy_(functional.normalize(functional.normalize(sums) + _KEPT_NOISE * table))
    for layer in (layer for layer in decoder.layers if layer.source):
        for weight in (layer.source.query.weight, layer.source.key.weight):
            weight.mul_(_KEPT_NOISE).add_(torch.eye(table.size(1)))
        layer.source.value.weight.copy_(torch.eye(table.size(1)) * _VALUE_GAIN)
        layer.source.out.weight.copy_(torch.diag(decoder.norm.weight) * _OUT_GAIN)


@torch.no_grad()
def start_from_vectors(model: Any, folder: Path, keep: bool) -> None:
    """Put static embeddings in place of the table or, with `keep`, add them to it."""
    table, vectors = (
        model.decoder.stack.embedding.weight,
        torch.tensor(np.load(folder / VECTORS_FILE)),
    )
    share = 1 if keep else ~vectors.any(1, keepdim=True)
    table.copy_(functional.normalize(vectors + share * table))


@torch.no_grad()
def start_from_weights(model: Any, weights: Mapping[str, Tensor]) -> None:
    """Copy another model's weights into this one, where their names match.

    A shallower model takes the first layers. A narrower one takes evenly spaced rows and columns
    (Xu et al. 2024), which keeps the heads and the positions' frequencies in their places.
    """
    for name, weight in model.state_dict().items():
        if name in weights:
            selected = weights[name]
            for axis, size in enumerate(weight.shape):
                selected = selected.index_select(
                    axis, torch.arange(size) * selected.size(axis) // size
                )
            weight.copy_(selected)
