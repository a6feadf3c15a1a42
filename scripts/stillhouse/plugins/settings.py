"""The model's settings as a checkpoint stores them. `config.recipe.Shape` explains most."""

from dataclasses import dataclass

from fairseq.dataclass import FairseqDataclass


@dataclass
class ModelConfig(FairseqDataclass):
    encoder_layers: int = 6
    decoder_layers: int = 6
    width: int = 512
    feed_forward: int = 2048
    heads: int = 8
    gated: bool = False
    dropout: float = 0.1
    architecture: str = "transformer"
    self_attention: str = "attention"
    group: int = 1
    parallel: str | None = None
    adapters: int = 0
    adapters_per_language: bool = False
    attention: bool = True
    reverse_source: bool = False
    glancing: float = 0.0
    curriculum: bool = False
    # A model inside this one is described by its own settings, as JSON.
    fusion: str | None = None
    language_model: str | None = None
    features: str | None = None
    hub_width: int = 0  # of a Hugging Face encoder that gives the features instead
    imitation: float = 0.0  # if not 0, the features are a target with this weight, not an input
