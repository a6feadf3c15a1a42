"""Convert a Transformer's weights to a CTranslate2 model, and back."""

import re
from argparse import Namespace
from collections.abc import Iterator, Mapping
from pathlib import Path

import torch
from ctranslate2 import specs
from ctranslate2.specs.model_spec import index_spec
from torch.nn import functional

from stillhouse.config.recipe import Shape
from stillhouse.model.ctranslate2_file import read_variables

Weights = Mapping[str, torch.Tensor]
# The name of a variable in CTranslate2, and the weights that are stacked to make it.
Layout = Iterator[tuple[str, list[str]]]
_STOCK_POSITIONS = 1024  # unless a flag says otherwise
# From CTranslate2's names to fairseq's, in this order. Braces hold weights that were stacked.
_STOCK_NAMES = {
    r"/layer_(\d+)": r".layers.\1",
    "/self_attention/linear_0": ".self_attn.{q,k,v}_proj",
    "/self_attention/linear_1": ".self_attn.out_proj",
    "/self_attention/layer_norm": ".self_attn_layer_norm",
    "/attention/linear_0": ".encoder_attn.q_proj",
    "/attention/linear_1": ".encoder_attn.{k,v}_proj",
    "/attention/linear_2": ".encoder_attn.out_proj",
    "/attention/layer_norm": ".encoder_attn_layer_norm",
    "/ffn/linear_0": ".fc1",
    "/ffn/linear_1": ".fc2",
    "/ffn/layer_norm": ".final_layer_norm",
    "/embeddings(_0)?": ".embed_tokens",
    "/projection": ".output_projection",
    "/(project_in|project_out)": r".\1_dim",
    "/(layer_norm|layernorm_embedding)": r".\1",
    "/(weight|gamma)$": ".weight",
    "/(bias|beta)$": ".bias",
}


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


def read_stock_ctranslate2(folder: Path, settings: Namespace) -> dict[str, torch.Tensor]:
    """Rebuild the state dict of a fairseq Transformer that CTranslate2's converter wrote."""
    variables = {name: torch.from_numpy(each) for name, each in read_variables(folder).items()}
    weights: dict[str, torch.Tensor] = {}
    for variable, values in variables.items():
        name = variable
        for pattern, replacement in _STOCK_NAMES.items():
            name = re.sub(pattern, replacement, name)
        scope, _, rest = name.partition("{")
        if "/" not in name and name.endswith((".weight", ".bias")):
            parts, _, suffix = rest.partition("}")
            names = [scope + part + suffix for part in parts.split(",")]
            weights |= zip(names, (part.clone() for part in values.chunk(len(names))), strict=True)
    for side, limit in (("encoder", "max_source_positions"), ("decoder", "max_target_positions")):
        weights[f"{side}.version"] = torch.tensor([3.0])
        if getattr(settings, f"{side}_learned_pos"):  # fairseq's first two rows are for padding
            rows = getattr(settings, limit, None) or _STOCK_POSITIONS
            table = variables[f"{side}/position_encodings/encodings"][:rows]
            weights[f"{side}.embed_positions.weight"] = functional.pad(table, (0, 0, 2, 0))
        else:
            weights[f"{side}.embed_positions._float_tensor"] = torch.zeros(1)
    return weights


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
