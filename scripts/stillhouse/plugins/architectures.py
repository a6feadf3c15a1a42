"""Put a model together from its settings."""

import json
from typing import Any

from fairseq.models import register_model
from torch import nn

from stillhouse.plugins import recurrent
from stillhouse.plugins.features import Features
from stillhouse.plugins.fusion import FusedDecoder
from stillhouse.plugins.model import Decoder, Encoder, Model
from stillhouse.plugins.parallel import PARALLEL
from stillhouse.plugins.settings import ModelConfig
from stillhouse.plugins.stack import Layer, Stack
from stillhouse.subwords.vocabulary import is_language_tag


def _stacks(cfg: ModelConfig, embedding: nn.Embedding, languages: int) -> tuple[Stack, Stack]:
    """The encoder's and the decoder's."""
    if cfg.architecture == "lstm":
        reading = recurrent.RecurrentStack(cfg, embedding, [recurrent.Reader(cfg)])
        return reading, recurrent.RecurrentStack(cfg, embedding, [recurrent.Writer(cfg)])
    if cfg.architecture == "elmo":
        reading = recurrent.RecurrentStack(cfg, embedding, [recurrent.BothWays(cfg)])
        reading.norm = nn.Identity()  # type: ignore[assignment]
        return reading, Stack(cfg, embedding, [])

    def stack(depth: int, decoder: bool) -> Stack:
        return Stack(cfg, embedding, [Layer(cfg, decoder, languages) for _ in range(depth)])

    return stack(cfg.encoder_layers, False), stack(cfg.decoder_layers, True)


def build(cfg: ModelConfig, task: Any) -> Model:
    dictionary = task.target_dictionary
    embedding = nn.Embedding(len(dictionary), cfg.width)
    nn.init.normal_(embedding.weight, std=cfg.width**-0.5)
    embedding.weight.param_group = "embedding"  # type: ignore[attr-defined]
    reading, writing = _stacks(cfg, embedding, sum(map(is_language_tag, dictionary.symbols)))
    encoder, decoder = Encoder(reading, dictionary), Decoder(writing, dictionary)
    if cfg.language_model:
        fused = build(ModelConfig(**json.loads(cfg.language_model)), task).decoder
        decoder = FusedDecoder(writing, dictionary, fused, deep=cfg.fusion == "deep")
    if cfg.features:
        other = ModelConfig(**json.loads(cfg.features))
        width = other.width * (2 if other.architecture == "elmo" else 1)
        encoder.features = Features(cfg, width, build(other, task).encoder, lambda: None)
    elif cfg.hub_width:
        encoder.features = Features(cfg, cfg.hub_width, None, lambda: task.hub_states)
    kind = recurrent.Elmo if cfg.architecture == "elmo" else PARALLEL.get(cfg.parallel, Model)
    return kind(cfg, encoder, decoder)


@register_model("stillhouse_transformer", dataclass=ModelConfig)
class Registered(Model):
    """The one name that fairseq knows all architectures by."""

    @classmethod
    def build_model(cls, cfg: ModelConfig, task: Any) -> Model:
        return build(cfg, task)
