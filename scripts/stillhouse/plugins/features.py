"""Another model's states for each source piece: as the encoder's input, or as its target."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from stillhouse.plugins.blocks import Dropout, linear
from stillhouse.plugins.model import Encoder
from stillhouse.plugins.settings import ModelConfig
from stillhouse.subwords.vocabulary import PAD


class Features(nn.Module):
    """Projects another encoder's states.

    That encoder is `borrowed`, which the checkpoint holds, or else the one that `hub` loads.
    """

    def __init__(
        self, cfg: ModelConfig, width: int, borrowed: Encoder | None, hub: Callable[[], Any]
    ) -> None:
        super().__init__()
        self.borrowed, self._hub, self.imitation = borrowed, hub, cfg.imitation
        if borrowed is not None:
            borrowed.requires_grad_(False)
        self.project = linear(cfg.width, width) if cfg.imitation else linear(width, cfg.width, True)
        self.dropout = Dropout(cfg.dropout)

    @torch.no_grad()
    def _states(self, tokens: Tensor) -> Tensor:
        states = self._hub()(tokens) if self.borrowed is None else self.borrowed(tokens)["states"]
        return functional.layer_norm(states.to(self.project.weight), states.shape[2:])

    def forward(self, tokens: Tensor) -> Tensor:
        """Return the vectors that are added to the source's embeddings."""
        vectors = self.project(self.dropout(self._states(tokens)))
        return vectors * vectors.size(2) ** -0.5  # type: ignore[no-any-return]

    def distance(self, tokens: Tensor, states: Tensor) -> Tensor:
        """Return the weighted squared error between these states and the other encoder's."""
        errors = (self.project(states) - self._states(tokens)).float().square().mean(2)
        return self.imitation * errors[tokens.ne(PAD)].sum()  # type: ignore[no-any-return]
