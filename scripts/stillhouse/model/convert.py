"""Convert a Stillhouse Transformer's weights to a CTranslate2 model, and back."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import torch
from ctranslate2 import specs
from ctranslate2.specs.model_spec import index_spec

from stillhouse.config.recipe import Shape
from stillhouse.model.ctranslate2_file import read_variables

Weights = Mapping[str, torch.Tensor]
# The name of a variable in CTranslate2, and the weights that are stacked to make it.
Layout = Iterator[tuple[str, list[str]]]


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
    spec = specs.TransformerSpec(
        specs.TransformerEncoderSpec(shape.encoder_layers, **options),
        specs.TransformerDecoderSpec(shape.decoder_layers, **options),
    )
    for variable, names in _layout(shape):
        scope, _, attribute = variable.rpartition("/")
        setattr(index_spec(spec, scope), attribute, torch.cat([weights[name] for name in names]))
    spec.config.layer_norm_epsilon = 1e-5
    spec.config.add_source_eos = True
    spec.config.decoder_start_token = "</s>"  # as in fairseq
    spec.register_source_vocabulary(pieces)
    spec.register_target_vocabulary(pieces)
    spec.validate()
    spec.optimize(quantization=quantization)
    spec.save(str(out))


def read_ctranslate2(folder: Path, shape: Shape) -> dict[str, torch.Tensor]:
    """Rebuild the state dict of a converted model, in float32. It keeps the export's rounding."""
    variables = read_variables(folder)
    weights = {
        name: part.clone()
        for variable, names in _layout(shape)
        for name, part in zip(
            names, torch.from_numpy(variables[variable]).chunk(len(names)), strict=True
        )
    }
    return weights | {"decoder.stack.embedding.weight": weights["encoder.stack.embedding.weight"]}


def _layout(shape: Shape) -> Layout:
    for table in ("encoder/embeddings_0", "decoder/embeddings", "decoder/projection"):
        yield f"{table}/weight", ["encoder.stack.embedding.weight"]
    yield "decoder/projection/bias", ["decoder.output_bias"]
    inner = (
        {"linear_0": ["gate"], "linear_0_noact": ["up"]} if shape.gated else {"linear_0": ["up"]}
    )
    self_attention = {"linear_0": ["query", "key", "value"], "linear_1": ["out"]}
    cross_attention = {"linear_0": ["query"], "linear_1": ["key", "value"], "linear_2": ["out"]}
    for side, depth in (("encoder", shape.encoder_layers), ("decoder", shape.decoder_layers)):
        yield from _block(side, f"{side}.stack", {})
        for number in range(depth):
            scope, name = f"{side}/layer_{number}", f"{side}.stack.layers.{number}"
            yield from _block(f"{scope}/self_attention", f"{name}.own", self_attention)
            if side == "decoder":
                yield from _block(f"{scope}/attention", f"{name}.source", cross_attention)
            yield from _block(
                f"{scope}/ffn", f"{name}.feed_forward", inner | {"linear_1": ["down"]}
            )


def _block(scope: str, name: str, linears: Mapping[str, list[str]]) -> Layout:
    """Lay out a block's norm and its linear layers."""
    yield f"{scope}/layer_norm/gamma", [f"{name}.norm.weight"]
    yield f"{scope}/layer_norm/beta", [f"{name}.norm.bias"]
    for linear, parts in linears.items():
        yield f"{scope}/{linear}/weight", [f"{name}.{part}.weight" for part in parts]
