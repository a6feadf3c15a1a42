"""A forward and a backward LSTM language model, whose states are features for a translator."""

import torch
from torch import Tensor, nn

from stillhouse.plugins.architectures.lstm import RecurrentStack, lstm, reverse_lines
from stillhouse.plugins.model import Batch, Model, Prediction
from stillhouse.plugins.settings import ModelConfig
from stillhouse.plugins.stack import Stack
from stillhouse.subwords.vocabulary import PAD


class BidirectionalLstm(nn.Module):
    """Runs a forward and a backward LSTM. Neither sees the states of the other."""

    def __init__(self, cfg: ModelConfig) -> None:
        super().__init__()
        self.ahead, self.behind = (lstm(cfg, cfg.encoder_layers) for _ in range(2))

    def forward(self, states: Tensor, mask: Tensor, *_: object) -> Tensor:
        behind = reverse_lines(self.behind(reverse_lines(states, mask))[0], mask)
        return torch.cat([self.ahead(states)[0], behind], -1)


class Elmo(Model):
    """Predicts each next piece forwards, and each previous one backwards (Peters et al. 2018)."""

    def prediction(self, batch: Batch) -> Prediction:
        """Return both directions' states, and the pieces that they should predict."""
        tokens = batch["target"]
        ahead, behind = self.encoder(tokens)["states"].chunk(2, -1)
        before = tokens[:, :-1].masked_fill(tokens[:, 1:] == PAD, PAD)
        states = self.decoder.stack.norm(torch.cat([ahead[:, :-1], behind[:, 1:]], 1))
        return self.decoder.prediction(states, torch.cat([tokens[:, 1:], before], 1))


MODEL = Elmo


def stacks(cfg: ModelConfig, embedding: nn.Embedding, languages: int) -> tuple[Stack, Stack]:
    """Build the two LSTMs as the encoder, and a decoder that is only an output layer."""
    encoder = RecurrentStack(cfg, embedding, [BidirectionalLstm(cfg)])
    encoder.norm = nn.Identity()  # type: ignore[assignment]
    return encoder, Stack(cfg, embedding, [])
