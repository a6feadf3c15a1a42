"""Read the flags of `fairseq-train` as a paper gives them, and refuse those that a run must own."""

import re
import shlex
from collections.abc import Mapping
from typing import Any

_DATA = "the text comes from the system's `data` and the experiment's `valid`"
_HARDWARE = "the devices come from `hardware`"
_OWNED = {
    "-s|-t|--(source|target)-lang": "the languages come from `pairs`",
    "--finetune-from-model|--restore-file|--continue-once|--reset-.*": (
        "a run resumes by itself, and `init` starts it from another model"
    ),
    "--save-dir|--checkpoint-(suffix|shard-count)|--no-save-optimizer-state": (
        "checkpoints are kept in the store, so that a run can resume"
    ),
    "--tensorboard-logdir|--log-file": "logs and TensorBoard's files go to the results folder",
    "--user-dir": "the model folder must translate without your code",
    "--(train|valid)-subset|--combine-val.*|--dataset-impl|--(num-shards|shard-id)": _DATA,
    "--load-alignments|--upsample-primary": _DATA,
    "--bpe|--tokenizer|--sentencepiece-.*": "text is cut as `subwords` says",
    "--cpu|--tpu|--device-id|--local_rank|--nprocs-per-node|--distributed-(?!world-size).*": (
        _HARDWARE
    ),
    "--model-parallel-size|--pipeline-.*|--zero-sharding|--use-bmuf|--base-layers": (
        "every device holds the whole model, and they average their gradients"
    ),
    "--.*-path|--pretrained.*": "a file that only a flag names could change unnoticed",
    "-h|--help": "`stillhouse fairseq train --help` lists the flags",
}
_BUDGETS = "--max-update --max-epoch --stop-time-hours --stop-min-lr --patience"
_RATE_TIMES_WIDTH = 0.1  # a wider model needs a lower rate
# Each applies unless one of the flags in its key is given.
_FOR_FINE_TUNING = {
    "--optimizer": "--optimizer adam --adam-betas (0.9,0.98)",
    "--lr --learning-rate": "--lr {rate:.2g}",
    "--lr-scheduler": "--lr-scheduler inverse_sqrt --warmup-updates 20",
    "--criterion": "--criterion label_smoothed_cross_entropy --label-smoothing 0.1",
    "--max-tokens --batch-size --max-sentences": "--max-tokens 2048",
    _BUDGETS: "--max-epoch 4",
}


def read_flags(given: object, start: Mapping[str, Any]) -> list[str]:
    """Split a pasted command, or spell out a mapping, into fairseq's arguments.

    A run with no budget gets one. One that starts from a model with the settings `start` also gets
    an optimiser, a rate, a loss and a batch size.
    """
    words = _words(given)
    names = [word.partition("=")[0] for word in words if re.match("--?[a-z]", word)]
    if words and not words[0].startswith("-"):
        raise ValueError(f"remove {words[0]}, as {_DATA}")
    for name in names:
        for pattern, reason in _OWNED.items():
            if re.fullmatch(pattern, name):
                raise ValueError(f"remove {name}, as {reason}")
    defaults = _FOR_FINE_TUNING if start else {_BUDGETS: "--patience 10"}
    if "apply_bert_init" in start:  # which only the non-autoregressive models have
        defaults = defaults | {
            "--criterion": "--criterion nat_loss",
            "--task": "--task translation_lev",
        }
    missing = [flags for key, flags in defaults.items() if not set(key.split()) & set(names)]
    rate = _RATE_TIMES_WIDTH / (start.get("encoder_embed_dim") or 512)
    return [*" ".join(missing).format(rate=rate).split(), *words]


def _words(given: object) -> list[str]:
    if isinstance(given, Mapping):
        return [word for name, value in given.items() for word in _spelled(str(name), value)]
    if not isinstance(given, str):
        raise ValueError("give the flags as one string, or as a mapping from each to its value")
    try:
        words = shlex.split(re.sub(r"\\(\s|$)", " ", given), comments=True)
    except ValueError:
        raise ValueError("a quotation mark is not closed") from None
    return words[words.index("fairseq-train") + 1 :] if "fairseq-train" in words else words


def _spelled(name: str, value: object) -> list[str]:
    flag = "--" + name.lstrip("-").replace("_", "-")
    if isinstance(value, bool | None):
        return [flag] * (value is not False)
    return [flag, ",".join(map(str, value)) if isinstance(value, list) else str(value)]
