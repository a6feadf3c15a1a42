"""An LSTM encoder-decoder. fairseq's own decoder steps through time in Python."""

import torch
from torch import Tensor, nn

from stillhouse.plugins.blocks import Attention, Cache, Dropout
from stillhouse.plugins.settings import ModelConfig
from stillhouse.plugins.stack import Encoded, Stack


def reverse_lines(states: Tensor, mask: Tensor) -> Tensor:
    """Reverse each line's states, and keep its padding at the end."""
    places = torch.arange(states.size(1), device=states.device)
    order = (mask.flatten(1).sum(1, keepdim=True) - 1 - places) % len(places)
    return states.gather(1, order[..., None].expand_as(states))


def lstm(cfg: ModelConfig, depth: int) -> nn.LSTM:
    """Make an LSTM of the model's width with this many layers."""
    return nn.LSTM(cfg.width, cfg.width, depth, batch_first=True, dropout=cfg.dropout * (depth > 1))


class RecurrentStack(Stack):
    """Stacks recurrent layers, which need no positional encodings."""

    def prepare_input(self, vectors: Tensor, start: int = 0) -> Tensor:
        """Make the first layer's input: scale the embeddings and drop out."""
        return self.dropout(vectors * vectors.size(2) ** 0.5)  # type: ignore[no-any-return]


class LstmEncoder(nn.Module):
    """Encodes the source with an LSTM, backwards if the settings say so."""

    def __init__(self, cfg: ModelConfig) -> None:
        super().__init__()
        self.lstm, self.reverse = lstm(cfg, cfg.encoder_layers), cfg.reverse_source

    def forward(self, states: Tensor, mask: Tensor, *_: object) -> Tensor:
        return self.lstm(reverse_lines(states, mask) if self.reverse else states)[0]  # type: ignore[no-any-return]


class LstmDecoder(nn.Module):
    """Decodes from the encoder's last state (Sutskever et al. 2014), with optional attention."""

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
            sentence = reverse_lines(encoded["states"], encoded["mask"])[:, 0]
            start = (sentence.repeat(self.lstm.num_layers, 1, 1),) * 2
        states, (hidden, cell) = self.lstm(states, start)
        if cache is not None:
            cache.update(hidden=hidden.transpose(0, 1), cell=cell.transpose(0, 1))
        if self.source is not None and encoded is not None:
            states = states + self.source(states, encoded["mask"], encoded["states"], caches[1])
        return self.dropout(states)  # type: ignore[no-any-return]


def stacks(cfg: ModelConfig, embedding: nn.Embedding, languages: int) -> tuple[Stack, Stack]:
    """Build the encoder's and the decoder's stack."""
    return RecurrentStack(cfg, embedding, [LstmEncoder(cfg)]), RecurrentStack(
        cfg, embedding, [LstmDecoder(cfg)]
    )
