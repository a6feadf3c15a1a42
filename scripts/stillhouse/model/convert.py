"""Write a Stillhouse Transformer's weights as a CTranslate2 model."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from ctranslate2 import specs

from stillhouse.config.recipe import Shape

Weights = Mapping[str, torch.Tensor]


def write_ctranslate2(
    out: Path,
    weights: Weights,
    shape: Shape,
    pieces: list[str],
    quantization: str,
) -> None:
    """Convert a state dict, and save it with its vocabulary in `out`."""
    options = {
        "num_heads": shape.heads,
        "ffn_glu": shape.gated,
        "activation": specs.Activation.SWISH if shape.gated else specs.Activation.RELU,
    }
    encoder = specs.TransformerEncoderSpec(shape.encoder_layers, **options)
    decoder = specs.TransformerDecoderSpec(shape.decoder_layers, **options)
    for stack, name in ((encoder, "encoder.stack"), (decoder, "decoder.stack")):
        _set_norm(stack.layer_norm, weights, name)
        for number, layer in enumerate(stack.layer):
            _set_layer(layer, weights, f"{name}.layers.{number}")
    for table in (encoder.embeddings[0], decoder.embeddings, decoder.projection):
        table.weight = weights["encoder.stack.embedding.weight"]
    decoder.projection.bias = weights["decoder.output_bias"]

    spec = specs.TransformerSpec(encoder, decoder)
    spec.config.layer_norm_epsilon = 1e-5
    spec.config.add_source_eos = True
    spec.config.decoder_start_token = "</s>"  # as in fairseq
    spec.register_source_vocabulary(pieces)
    spec.register_target_vocabulary(pieces)
    spec.validate()
    spec.optimize(quantization=quantization)
    spec.save(str(out))


def _set_layer(layer: Any, weights: Weights, name: str) -> None:
    self_attention, source, forward = f"{name}.own", f"{name}.source", f"{name}.feed_forward"
    _set_attention(
        layer.self_attention, weights, self_attention, [["query", "key", "value"], ["out"]]
    )
    if hasattr(layer, "attention"):
        _set_attention(layer.attention, weights, source, [["query"], ["key", "value"], ["out"]])
    _set_norm(layer.ffn.layer_norm, weights, forward)
    if hasattr(layer.ffn, "linear_0_noact"):
        layer.ffn.linear_0.weight = weights[f"{forward}.gate.weight"]
        layer.ffn.linear_0_noact.weight = weights[f"{forward}.up.weight"]
    else:
        layer.ffn.linear_0.weight = weights[f"{forward}.up.weight"]
    layer.ffn.linear_1.weight = weights[f"{forward}.down.weight"]


def _set_attention(spec: Any, weights: Weights, name: str, fused: list[list[str]]) -> None:
    _set_norm(spec.layer_norm, weights, name)
    for linear, parts in zip(spec.linear, fused, strict=True):
        linear.weight = torch.cat([weights[f"{name}.{part}.weight"] for part in parts])


def _set_norm(spec: Any, weights: Weights, name: str) -> None:
    spec.gamma, spec.beta = weights[f"{name}.norm.weight"], weights[f"{name}.norm.bias"]
