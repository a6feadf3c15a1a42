"""LSTMs, as layers of a stack. fairseq's own decoder steps through time in Python."""

import torch
from torch import Tensor, nn

from stillhouse.plugins.blocks import Attention, Cache, Dropout
from stillhouse.plugins.model import Batch, Guess, Model
from stillhouse.plugins.settings import ModelConfig
from stillhouse.plugins.stack import Encoded, Stack
from stillhouse.subwords.vocabulary import PAD


def backwards(states: Tensor, mask: Tensor) -> Tensor:
    """Each line in reverse order, with its padding still at the end."""
    places = torch.arange(states.size(1), device=states.device)
    order = (mask.flatten(1).sum(1, keepdim=True) - 1 - places) % len(places)
    return states.gather(1, order[..., None].expand_as(states))


def _lstm(cfg: ModelConfig, depth: int, width: int) -> nn.LSTM:
    return nn.LSTM(cfg.width, width, depth, batch_first=True, dropout=cfg.dropout * (depth > 1))


class RecurrentStack(Stack):
    def placed(self, vectors: Tensor, start: int = 0) -> Tensor:
        return self.dropout(vectors * vectors.size(2) ** 0.5)  # type: ignore[no-any-return]


class Reader(nn.Module):
    def __init__(self, cfg: ModelConfig) -> None:
        super().__init__()
        self.lstm, self.reverse = _lstm(cfg, cfg.encoder_layers, cfg.width), cfg.reverse_source

    def forward(self, states: Tensor, mask: Tensor, *_: object) -> Tensor:
        return self.lstm(backwards(states, mask) if self.reverse else states)[0]  # type: ignore[no-any-return]


class Writer(nn.Module):
    """Starts from the reader's last state (Sutskever et al. 2014), and may attend to the rest."""

    def __init__(self, cfg: ModelConfig) -> None:
        super().__init__()
        self.lstm = _lstm(cfg, cfg.decoder_layers, cfg.width)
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


class BothWays(nn.Module):
    """A forward and a backward LSTM. Each has half of a state and never sees the other's."""

    def __init__(self, cfg: ModelConfig) -> None:
        super().__init__()
        self.ahead, self.behind = (_lstm(cfg, cfg.encoder_layers, cfg.width) for _ in range(2))

    def forward(self, states: Tensor, mask: Tensor, *_: object) -> Tensor:
        behind = backwards(self.behind(backwards(states, mask))[0], mask)
        return torch.cat([self.ahead(states)[0], behind], -1)


class Elmo(Model):
    """The two directions each predict their next piece (Peters et al. 2018)."""

    def guess(self, batch: Batch) -> Guess:
        tokens = batch["target"]
        ahead, behind = self.encoder(tokens)["states"].chunk(2, -1)
        before = tokens[:, :-1].masked_fill(tokens[:, 1:] == PAD, PAD)
        states = self.decoder.stack.norm(torch.cat([ahead[:, :-1], behind[:, 1:]], 1))
        return self.decoder.guess(states, torch.cat([tokens[:, 1:], before], 1))
