"""Put a model together from its settings."""

import json
from importlib import import_module
from typing import Any

from fairseq.models import register_model
from torch import nn

from stillhouse.plugins.features import Features
from stillhouse.plugins.fusion import FusedDecoder
from stillhouse.plugins.model import Decoder, Encoder, Model
from stillhouse.plugins.parallel import PARALLEL
from stillhouse.plugins.settings import ModelConfig
from stillhouse.subwords.vocabulary import is_language_tag


def build(cfg: ModelConfig, task: Any) -> Model:
    dictionary = task.target_dictionary
    embedding = nn.Embedding(len(dictionary), cfg.width)
    nn.init.normal_(embedding.weight, std=cfg.width**-0.5)
    embedding.weight.param_group = "embedding"  # type: ignore[attr-defined]
    architecture = import_module(f"stillhouse.plugins.architectures.{cfg.architecture}")
    reading, writing = architecture.stacks(
        cfg, embedding, sum(map(is_language_tag, dictionary.symbols))
    )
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
    kind: type[Model] = getattr(architecture, "MODEL", PARALLEL.get(cfg.parallel, Model))
    return kind(cfg, encoder, decoder)


@register_model("stillhouse_transformer", dataclass=ModelConfig)
class Registered(Model):
    """The one name that fairseq knows all architectures by."""

    @classmethod
    def build_model(cls, cfg: ModelConfig, task: Any) -> Model:
        return build(cfg, task)
