"""A pre-norm Transformer that trains quickly on a CPU and that CTranslate2 can run."""

from dataclasses import dataclass
from typing import Any

import torch
from fairseq.data import Dictionary
from fairseq.dataclass import FairseqDataclass
from fairseq.models import (
    FairseqEncoder,
    FairseqEncoderDecoderModel,
    FairseqIncrementalDecoder,
    register_model,
)
from fairseq.utils import convert_padding_direction
from torch import Tensor, nn
from torch.nn import functional

from stillhouse.plugins.blocks import (
    MAX_POSITIONS,
    Attention,
    Cache,
    Dropout,
    FeedForward,
    sinusoids,
)

Encoded = dict[str, Tensor]  # "states", and the "mask" that hides their padding


@dataclass
class TransformerConfig(FairseqDataclass):
    encoder_layers: int = 6
    decoder_layers: int = 6
    width: int = 512
    feed_forward: int = 2048
    heads: int = 8
    gated: bool = False
    dropout: float = 0.1


class Layer(nn.Module):
    def __init__(self, cfg: TransformerConfig, reads_source: bool) -> None:
        super().__init__()
        self.own = Attention(cfg.width, cfg.heads)
        self.source = Attention(cfg.width, cfg.heads) if reads_source else None
        self.feed_forward = FeedForward(cfg.width, cfg.feed_forward, cfg.gated)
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
        return self.dropout(self.feed_forward(states), states)  # type: ignore[no-any-return]


class Stack(nn.Module):
    """Embeddings, layers and a last norm. Without a mask, attention is causal."""

    def __init__(self, cfg: TransformerConfig, embedding: nn.Embedding, decoder: bool) -> None:
        super().__init__()
        depth = cfg.decoder_layers if decoder else cfg.encoder_layers
        self.embedding = embedding
        self.dropout = Dropout(cfg.dropout)
        self.layers = nn.ModuleList(Layer(cfg, decoder) for _ in range(depth))
        self.norm = nn.LayerNorm(cfg.width)

    def forward(
        self,
        tokens: Tensor,
        mask: Tensor | None = None,
        encoded: Encoded | None = None,
        caches: dict[str, Cache] | None = None,
    ) -> Tensor:
        start = 0 if caches is None else tokens.size(1) - 1
        width = self.embedding.embedding_dim
        positions = sinusoids(width, tokens.device)[start : tokens.size(1)]
        states = self.embedding(tokens[:, start:])
        states = self.dropout(torch.add(positions.to(states.dtype), states, alpha=width**0.5))
        for number, layer in enumerate(self.layers):
            names = (f"own{number}", f"source{number}")
            kept = tuple(None if caches is None else caches.setdefault(name, {}) for name in names)
            states = layer(states, mask, encoded, kept)
        return self.norm(states)  # type: ignore[no-any-return]


class Encoder(FairseqEncoder):
    def __init__(self, stack: Stack, dictionary: Dictionary) -> None:
        super().__init__(dictionary)
        self.stack = stack

    def forward(self, src_tokens: Tensor, src_lengths: Tensor | None = None) -> Encoded:
        if not self.training:  # fairseq-generate pads on the left, which would shift the positions
            src_tokens = convert_padding_direction(
                src_tokens, self.dictionary.pad(), left_to_right=True
            )
        mask = src_tokens.ne(self.dictionary.pad())[:, None, None, :]
        return {"states": self.stack(src_tokens, mask), "mask": mask}

    def reorder_encoder_out(self, encoder_out: Encoded, new_order: Tensor) -> Encoded:
        return {name: value.index_select(0, new_order) for name, value in encoder_out.items()}

    def max_positions(self) -> int:
        return MAX_POSITIONS


class Decoder(FairseqIncrementalDecoder):
    def __init__(self, stack: Stack, dictionary: Dictionary) -> None:
        super().__init__(dictionary)
        self.stack = stack
        self.output_bias = nn.Parameter(torch.zeros(len(dictionary)))

    def extract_features(
        self,
        prev_output_tokens: Tensor,
        encoder_out: Encoded,
        incremental_state: dict[str, Cache] | None = None,
    ) -> Tensor:
        return self.stack(prev_output_tokens, None, encoder_out, incremental_state)  # type: ignore[no-any-return]

    def forward(self, *inputs: Any, **named: Any) -> tuple[Tensor, None]:
        states = self.extract_features(*inputs, **named)
        return functional.linear(states, self.stack.embedding.weight, self.output_bias), None

    def reorder_incremental_state(self, caches: dict[str, Cache], new_order: Tensor) -> None:
        for cache in caches.values():
            cache.update({name: kept.index_select(0, new_order) for name, kept in cache.items()})

    def max_positions(self) -> int:
        return MAX_POSITIONS


@register_model("stillhouse_transformer", dataclass=TransformerConfig)
class Transformer(FairseqEncoderDecoderModel):
    @classmethod
    def build_model(cls, cfg: TransformerConfig, task: Any) -> "Transformer":
        dictionary = task.target_dictionary
        embedding = nn.Embedding(len(dictionary), cfg.width)
        nn.init.normal_(embedding.weight, std=cfg.width**-0.5)
        embedding.weight.param_group = "embedding"  # type: ignore[attr-defined]
        return cls(
            Encoder(Stack(cfg, embedding, decoder=False), dictionary),
            Decoder(Stack(cfg, embedding, decoder=True), dictionary),
        )

    def forward(
        self,
        src_tokens: Tensor,
        src_lengths: Tensor,
        prev_output_tokens: Tensor,
        features_only: bool = False,
    ) -> Any:
        decode = self.decoder.extract_features if features_only else self.decoder
        return decode(prev_output_tokens, self.encoder(src_tokens))
