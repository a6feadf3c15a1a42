"""An LSTM encoder-decoder. fairseq's own decoder steps through time in Python."""

import torch
from torch import Tensor, nn

from stillhouse.plugins.blocks import Attention, Cache, Dropout
from stillhouse.plugins.settings import ModelConfig
from stillhouse.plugins.stack import Encoded, Stack


def backwards(states: Tensor, mask: Tensor) -> Tensor:
    """Each line in reverse order, with its padding still at the end."""
    places = torch.arange(states.size(1), device=states.device)
    order = (mask.flatten(1).sum(1, keepdim=True) - 1 - places) % len(places)
    return states.gather(1, order[..., None].expand_as(states))


def lstm(cfg: ModelConfig, depth: int) -> nn.LSTM:
    return nn.LSTM(cfg.width, cfg.width, depth, batch_first=True, dropout=cfg.dropout * (depth > 1))


class RecurrentStack(Stack):
    def placed(self, vectors: Tensor, start: int = 0) -> Tensor:
        return self.dropout(vectors * vectors.size(2) ** 0.5)  # type: ignore[no-any-return]


class Reader(nn.Module):
    def __init__(self, cfg: ModelConfig) -> None:
        super().__init__()
        self.lstm, self.reverse = lstm(cfg, cfg.encoder_layers), cfg.reverse_source

    def forward(self, states: Tensor, mask: Tensor, *_: object) -> Tensor:
        return self.lstm(backwards(states, mask) if self.reverse else states)[0]  # type: ignore[no-any-return]


class Writer(nn.Module):
    """Starts from the reader's last state (Sutskever et al. 2014), and may attend to the rest."""

    def __init__(self, cfg: ModelConfig) -> None:
        super().__init__()
        self.lstm = lstm(cfg, cfg.decoder_layers)
        self.source = Attention(cfg.width, 1) if cfg.attention else None
        self.dropout = Dropout(cfg.dropout)

    def forward(
        self,
        states: Tensor,
        mask: None,
        encoded: Encoded | None,
        caches: tuple[Cache | None, Cache | None],
    ) -> Tensor:
        cache, start = caches[0], None
        if cache:
            start = tuple(cache[name].transpose(0, 1).contiguous() for name in ("hidden", "cell"))
        elif encoded is not None:
            sentence = backwards(encoded["states"], encoded["mask"])[:, 0]
            start = (sentence.repeat(self.lstm.num_layers, 1, 1),) * 2
        states, (hidden, cell) = self.lstm(states, start)
        if cache is not None:
            cache.update(hidden=hidden.transpose(0, 1), cell=cell.transpose(0, 1))
        if self.source is not None and encoded is not None:
            states = states + self.source(states, encoded["mask"], encoded["states"], caches[1])
        return self.dropout(states)  # type: ignore[no-any-return]


def stacks(cfg: ModelConfig, embedding: nn.Embedding, languages: int) -> tuple[Stack, Stack]:
    return RecurrentStack(cfg, embedding, [Reader(cfg)]), RecurrentStack(
        cfg, embedding, [Writer(cfg)]
    )
