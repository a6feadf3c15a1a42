"""Prepare a Hugging Face encoder for giving features."""

from pathlib import Path

from stillhouse.errors import UserError


def trim_encoder(out: Path, model: Path, layer: int | None) -> None:
    """Save an encoder's layers up to the one that is read, in half precision."""
    from transformers import AutoConfig, AutoModel, AutoTokenizer

    try:
        config, tokenizer = AutoConfig.from_pretrained(model), AutoTokenizer.from_pretrained(model)
        if config.is_encoder_decoder:
            raise ValueError("it is an encoder-decoder model")
        if (layer or 0) > config.num_hidden_layers:
            raise ValueError(f"it has only {config.num_hidden_layers} layers")
        config.num_hidden_layers = layer or config.num_hidden_layers
        AutoModel.from_pretrained(model, config=config).half().save_pretrained(out)
    except (OSError, ValueError) as error:
        raise UserError(f"{model} cannot be used as an encoder: {error}") from None
    tokenizer.save_pretrained(out)
