"""Put a model together from its settings."""

from importlib import import_module
from typing import Any

from fairseq.models import register_model, register_model_architecture
from omegaconf import DictConfig, OmegaConf
from torch import nn

from stillhouse.plugins.features import Features
from stillhouse.plugins.fusion import FusedDecoder
from stillhouse.plugins.model import Decoder, Encoder, Model
from stillhouse.plugins.parallel import PARALLEL
from stillhouse.plugins.settings import ModelConfig
from stillhouse.subwords.vocabulary import is_language_tag

MODEL_NAME = "stillhouse_transformer"  # the one name that fairseq knows all architectures by


def build(cfg: ModelConfig, task: Any) -> Model:
    """Build a model with random weights, for the task's dictionary."""
    dictionary = task.target_dictionary
    embedding = nn.Embedding(len(dictionary), cfg.width)
    nn.init.normal_(embedding.weight, std=cfg.width**-0.5)
    embedding.weight.param_group = "embedding"  # type: ignore[attr-defined]
    architecture = import_module(f"stillhouse.plugins.architectures.{cfg.architecture}")
    encoder_stack, decoder_stack = architecture.stacks(
        cfg, embedding, sum(map(is_language_tag, dictionary.symbols))
    )
    encoder, decoder = Encoder(encoder_stack, dictionary), Decoder(decoder_stack, dictionary)
    if cfg.language_model:
        fused = build(cfg.language_model, task).decoder
        decoder = FusedDecoder(decoder_stack, dictionary, fused, deep=cfg.fusion == "deep")
    if other := cfg.features:
        width = other.width * (2 if other.architecture == "elmo" else 1)
        encoder.features = Features(cfg, width, build(other, task).encoder, lambda: None)
    elif cfg.hub_width:
        encoder.features = Features(cfg, cfg.hub_width, None, lambda: task.hub_states)
    kind: type[Model] = getattr(architecture, "MODEL", PARALLEL.get(cfg.parallel, Model))
    return kind(cfg, encoder, decoder)


@register_model(MODEL_NAME)
class Registered(Model):
    """Builds our models for fairseq's checkpoint loader and command-line tools."""

    @classmethod
    def build_model(cls, cfg: DictConfig, task: Any) -> Model:
        """Check the settings that a checkpoint stores, and build their model."""
        stored = OmegaConf.to_container(cfg)
        assert isinstance(stored, dict)
        return build(ModelConfig.stored(stored), task)


@register_model_architecture(MODEL_NAME, MODEL_NAME)
def _add_no_defaults(_: DictConfig) -> None:
    """Leave the settings as they are. fairseq finds a model only through such a function."""
