"""Hugging Face models with random weights, small enough to make on the spot."""

import json
from collections.abc import Iterable
from pathlib import Path

import tokenizers
import torch
import transformers


def _save_tokenizer(folder: Path, words: Iterable[str]) -> int:
    known = list(dict.fromkeys(["<pad>", "</s>", "<unk>", ".", "translate:", *words]))
    numbers = {word: number for number, word in enumerate(known)}
    own = tokenizers.Tokenizer(tokenizers.models.WordLevel(numbers, "<unk>"))
    own.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    own.post_processor = tokenizers.processors.TemplateProcessing("$A </s>", None, [("</s>", 1)])
    special = {"pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
    transformers.PreTrainedTokenizerFast(tokenizer_object=own, **special).save_pretrained(folder)
    return len(known)


def write_bert(folder: Path, words: Iterable[str]) -> Path:
    """An encoder of two layers. With its pooling it is a sentence encoder too."""
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    shape = transformers.BertConfig(vocab_size=_save_tokenizer(folder, words), **sizes)
    transformers.BertModel(shape).save_pretrained(folder)
    modules = [{"type": "Transformer", "path": ""}, {"type": "Pooling", "path": "pooling"}]
    (folder / "modules.json").write_text(json.dumps(modules))
    (folder / "pooling").mkdir()
    (folder / "pooling/config.json").write_text(json.dumps({"pooling_mode": "mean"}))
    return folder


def write_t5(folder: Path, words: Iterable[str]) -> Path:
    """A translator from English to German."""
    torch.manual_seed(0)
    shape = transformers.T5Config(
        vocab_size=_save_tokenizer(folder, words),
        d_model=48,
        d_kv=12,
        d_ff=64,
        num_layers=1,
        num_heads=4,
        dropout_rate=0.0,
        decoder_start_token_id=0,
        task_specific_params={"translation_en_to_de": {"prefix": "translate: "}},
    )
    transformers.T5ForConditionalGeneration(shape).save_pretrained(folder)
    return folder
