"""Transformer layers, and a stack of them for either side."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from stillhouse.plugins.blocks import (
    Attention,
    AverageAttention,
    Cache,
    Dropout,
    FeedForward,
    SimpleRecurrence,
    sinusoids,
)
from stillhouse.plugins.settings import ModelConfig

# The source's "states", the "mask" that hides their padding, and each line's target "language".
Encoded = dict[str, Tensor]
Caches = dict[str, Cache]

_IN_PLACE_OF_ATTENTION: dict[str, Callable[[int], nn.Module]] = {
    "average": AverageAttention,
    "sru": partial(SimpleRecurrence, reset=True),
    "ssru": partial(SimpleRecurrence, reset=False),
}


class Adapters(nn.ModuleList):
    """Adds a bottleneck layer's output: one for all lines, or one for each language."""

    def forward(self, states: Tensor, encoded: Encoded) -> Tensor:
        if len(self) == 1:
            return states + self[0](states)  # type: ignore[no-any-return]
        for language in encoded["language"].unique().tolist():
            lines = encoded["language"].eq(language).nonzero().squeeze(1)
            states = states.index_add(0, lines, self[language](states[lines]))
        return states


class Layer(nn.Module):
    """Applies one pre-norm Transformer layer of the encoder or the decoder."""

    def __init__(self, cfg: ModelConfig, decoder: bool, languages: int) -> None:
        super().__init__()
        other = _IN_PLACE_OF_ATTENTION.get(cfg.self_attention) if decoder else None
        # Checkpoints have the self-attention as `own`, and the cross-attention as `source`.
        self.own = other(cfg.width) if other else Attention(cfg.width, cfg.heads)
        self.source = Attention(cfg.width, cfg.heads) if decoder else None
        self.feed_forward = FeedForward(cfg.width, cfg.feed_forward, cfg.gated)
        count = bool(cfg.adapters) * (languages if cfg.adapters_per_language else 1)
        self.adapters = Adapters(FeedForward(cfg.width, cfg.adapters, False) for _ in range(count))
        self.dropout = Dropout(cfg.dropout)

    def forward(
        self,
        states: Tensor,
        mask: Tensor | None,
        encoded: Encoded | None,
        caches: tuple[Cache | None, Cache | None],
    ) -> Tensor:
        states = self.dropout(self.own(states, mask, cache=caches[0]), states)
        if self.source is not None and encoded is not None:
            read = self.source(states, encoded["mask"], encoded["states"], caches[1])
            states = self.dropout(read, states)
        states = self.dropout(self.feed_forward(states), states)
        return self.adapters(states, encoded) if self.adapters else states  # type: ignore[no-any-return]


class Stack(nn.Module):
    """Holds one side's embeddings, layers and last norm.

    Without a mask or a cache, attention is causal.
    """

    def __init__(self, cfg: ModelConfig, embedding: nn.Embedding, layers: list[nn.Module]) -> None:
        super().__init__()
        self.embedding = embedding
        self.dropout = Dropout(cfg.dropout)
        self.layers = nn.ModuleList(layers)
        self.norm = nn.LayerNorm(cfg.width)

    def prepare_input(self, vectors: Tensor, start: int = 0) -> Tensor:
        """Make the first layer's input: scale the embeddings, add positions and drop out."""
        width = vectors.size(2)
        positions = sinusoids(width, vectors.device, vectors.dtype)[start : start + vectors.size(1)]
        return self.dropout(torch.add(positions, vectors, alpha=width**0.5))  # type: ignore[no-any-return]

    def forward(
        self,
        states: Tensor,
        mask: Tensor | None = None,
        encoded: Encoded | None = None,
        caches: Caches | None = None,
    ) -> Tensor:
        for number, layer in enumerate(self.layers):
            names = (f"own{number}", f"source{number}")
            kept = tuple(None if caches is None else caches.setdefault(name, {}) for name in names)
            states = layer(states, mask, encoded, kept)
        return self.norm(states)  # type: ignore[no-any-return]
