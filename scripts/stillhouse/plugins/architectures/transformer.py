"""A pre-norm Transformer that trains quickly on a CPU and that CTranslate2 can run."""

from torch import nn

from stillhouse.plugins.settings import ModelConfig
from stillhouse.plugins.stack import Layer, Stack


def stacks(cfg: ModelConfig, embedding: nn.Embedding, languages: int) -> tuple[Stack, Stack]:
    """Build the encoder's and the decoder's stack."""

    def stack(depth: int, decoder: bool) -> Stack:
        return Stack(cfg, embedding, [Layer(cfg, decoder, languages) for _ in range(depth)])

    return stack(cfg.encoder_layers, False), stack(cfg.decoder_layers, True)
