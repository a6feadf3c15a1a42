"""Check a recipe with fairseq's own parser and model code. Importing this takes seconds."""

import argparse
import difflib
import importlib.util
import logging
import math
import re
import warnings
from argparse import Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn
from unittest import mock

import stillhouse.fairseq_compat  # noqa: F401

# isort: split
import torch
from fairseq import models, optim, options, tasks
from fairseq.data import Dictionary
from fairseq.dataclass.utils import convert_namespace_to_omegaconf
from fairseq.optim.lr_scheduler import build_lr_scheduler
from omegaconf import DictConfig

from stillhouse.fairseq_checkpoint import load_checkpoint, refuse_code

_STEPWISE = "transformer transformer_align bart lstm fconv fconv_self_att lightconv".split()
_PARALLEL = """nonautoregressive_transformer iterative_nonautoregressive_transformer
    nacrf_transformer cmlm_transformer levenshtein_transformer insertion_transformer""".split()
_NEED_LIBNAT = ("levenshtein_transformer", "insertion_transformer")
_OF_THE_TASK = ("max_source_positions", "max_target_positions", "left_pad_source", "noise")
# CTranslate2's converter refuses the first, and would pass over the others.
_BEYOND_CTRANSLATE2 = """no_token_positional_embeddings adaptive_softmax_cutoff no_cross_attention
    cross_self_attention no_decoder_final_norm scale_attn scale_fc scale_heads
    scale_resids""".split()
_CRITERIA = ["label_smoothed_cross_entropy", "cross_entropy", "adaptive_loss"]
_RANGES = {
    ".*dropout(_in|_out)?|.*layerdrop|label_smoothing": (0, 1),
    "max_tokens(_valid)?": (32, math.inf),
    "batch_size(_valid)?|update_freq|distributed_world_size": (1, math.inf),
    "(validate|save|log)_interval": (1, math.inf),
    "lr|max_update|max_epoch|stop_time_hours|warmup_updates": (0, math.inf),
    "seed": (0, 2**31 - 1),
}
_TRIAL_PIECES = 16


def parse(flags: Sequence[str], start: Mapping[str, Any]) -> Namespace:
    """Parse flags as `fairseq-train` does. `start` has the model settings of a starting point."""

    refuse_code(start, "the starting point")

    def set_defaults(parser: argparse.ArgumentParser) -> None:
        parser.set_defaults(**start)
        parser.set_defaults(distributed_world_size=1)  # not the GPUs of the machine that checks

    def refuse(message: str) -> NoReturn:
        raise ValueError(re.sub(r" \(choose from (.{400,})\)", _closest_choice, message))

    with mock.patch("sys.argv", ["fairseq-train"]):  # fairseq looks for --user-dir there
        parser = options.get_training_parser()
    parser.error = refuse
    parser.add_argument("--joined-dictionary", action="store_true")  # of fairseq-preprocess
    if not (start or any(re.match("(-a|--arch)(=|$)", flag) for flag in flags)):
        raise ValueError("name the architecture with --arch")
    args: Namespace
    args, unknown = options.parse_args_and_arch(parser, [".", *flags], True, False, set_defaults)
    if unknown:
        raise ValueError(_unknown(unknown[0], list(parser._option_string_actions)))
    args.tpu = False  # which --bf16 switches on
    args.eval_bleu = False  # the run scores validation BLEU itself, on whole text
    args.joined_dictionary |= getattr(args, "share_all_embeddings", False)
    return args


def _closest_choice(match: re.Match[str]) -> str:
    wrong = re.findall("invalid choice: '(.*?)'", match.string)[0]
    close = difflib.get_close_matches(wrong, re.findall("'(.*?)'", match[1]), 3, 0.4)
    return f" (did you mean {' or '.join(close)}?)" if close else ""


def _unknown(word: str, known: list[str]) -> str:
    if not word.startswith("-"):
        return f"{word} follows no flag that takes it; quote a value that has spaces"
    flag = word.partition("=")[0]
    close = ["--stop-min-lr"] if flag == "--min-lr" else difflib.get_close_matches(flag, known, 1)
    hint = f" (did you mean {close[0]}?)" if close else ""
    return f"{flag} is not a flag of this architecture, criterion, optimiser or scheduler{hint}"


def as_config(args: Namespace) -> DictConfig:
    """Turn parsed flags into the config that fairseq's loop takes."""
    logging.getLogger("fairseq.dataclass.utils").disabled = True  # an error would list all flags
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # about Hydra's version
        return convert_namespace_to_omegaconf(args)  # type: ignore[no-any-return]


def model_settings(args: Namespace) -> dict[str, Any]:
    """Pick the settings that define a model from all of a run's."""
    parser = argparse.ArgumentParser(argument_default=argparse.SUPPRESS)
    models.ARCH_MODEL_REGISTRY[args.arch].add_args(parser)
    defaults = Namespace()
    models.ARCH_CONFIG_REGISTRY[args.arch](defaults)
    names = {"arch", *_OF_THE_TASK, *vars(defaults), *(action.dest for action in parser._actions)}
    return {name: value for name, value in sorted(vars(args).items()) if name in names}


def checkpoint_settings(path: Path) -> dict[str, Any]:
    """Read the settings of the model in a checkpoint."""
    model = load_checkpoint(path)["cfg"].model
    if not isinstance(model, Namespace) or model.arch not in models.ARCH_MODEL_REGISTRY:
        raise ValueError(
            f"{path} was not trained by fairseq-train with one of its own architectures; "
            "for a Stillhouse model, give its folder"
        )
    return model_settings(model)


def beyond_ctranslate2(args: Namespace) -> str | None:
    """Name the first thing in a model that CTranslate2 cannot run, or return None."""
    if models.ARCH_MODEL_NAME_REGISTRY[args.arch] not in _STEPWISE[:3]:
        return f"--arch {args.arch}"
    obstacles = {
        f"--{name.replace('_', '-')}": getattr(args, name, None) for name in _BEYOND_CTRANSLATE2
    }
    for name in ("attention_heads", "normalize_before"):
        differ = getattr(args, f"encoder_{name}") != getattr(args, f"decoder_{name}")
        obstacles[f"an encoder and a decoder that differ in {name}"] = differ
    activation = getattr(args, "activation_fn", "relu")
    obstacles[f"--activation-fn {activation}"] = not re.match("relu$|gelu|swish", activation)
    return next((name for name, present in obstacles.items() if present), None)


def inspect(flags: Sequence[str], start: Mapping[str, Any]) -> dict[str, Any]:
    """Build all that a recipe trains with, without weights, and return what was learnt of it."""
    args = parse(flags, start)
    family = models.ARCH_MODEL_NAME_REGISTRY[args.arch]
    _check_ranges(args)
    _check_run(args, family)
    try:
        parameters = _build(as_config(Namespace(**vars(args))))
    except Exception as error:  # fairseq checks its flags with any kind of exception
        cause = str(error).partition("\n")[0] or type(error).__name__
        if missing := re.search(r"override \w+\.(\w+)=null", cause):
            cause = f"they need --{missing[1].replace('_', '-')}"
        raise ValueError(f"fairseq cannot train with these flags: {cause}") from None
    lines = args.batch_size and args.batch_size * 30
    return {
        "model": model_settings(args),
        "family": family,
        "stepwise": family in _STEPWISE,
        "beyond_ctranslate2": beyond_ctranslate2(args),
        "parameters": parameters,
        "seed": args.seed if any(re.match("--seed(=|$)", flag) for flag in flags) else None,
        "batch_tokens": min(filter(None, [args.max_tokens, lines]))
        * args.update_freq[-1]
        * args.distributed_world_size,
        "updates": args.max_update or None,
        "epochs": args.max_epoch or None,
        "minutes": args.stop_time_hours * 60 or None,
    }


def _check_ranges(args: Namespace) -> None:
    """Refuse the numbers that fairseq's parser takes and its loop then fails on."""
    for name, value in vars(args).items():
        for pattern, (least, most) in _RANGES.items():
            numbers = value if isinstance(value, list) else [value]
            outside = (not least <= n <= most for n in numbers if isinstance(n, int | float))
            if re.fullmatch(pattern, name) and any(outside):
                allowed = f"at least {least}" if most == math.inf else f"from {least} to {most}"
                raise ValueError(f"--{name.replace('_', '-')} must be {allowed}")


def _check_run(args: Namespace, family: str) -> None:
    if family not in _STEPWISE + _PARALLEL:
        raise ValueError(f"--arch {args.arch} does not translate text")
    if family in _NEED_LIBNAT and not importlib.util.find_spec("fairseq.libnat"):
        raise ValueError(
            f"--arch {args.arch} needs fairseq's libnat, which is built only from a checkout of "
            "fairseq, by `python setup.py build_ext --inplace`"
        )
    task = "translation_lev" if family in _PARALLEL else "translation"
    criteria = ["nat_loss"] if family in _PARALLEL else _CRITERIA
    if args.task != task or args.criterion not in criteria:
        raise ValueError(
            f"--arch {args.arch} needs --task {task} and --criterion {' or '.join(criteria)}"
        )
    if not args.optimizer:
        raise ValueError("name the optimiser with --optimizer, such as adam")
    if args.max_tokens is None and args.batch_size is None:
        raise ValueError("give the size of a batch with --max-tokens or --batch-size")
    stalls = args.patience > 0 and not args.disable_validation
    budgets = [args.max_update, args.max_epoch, args.stop_time_hours, args.stop_min_lr]
    if not stalls and max(budgets) <= 0:
        raise ValueError("it would never stop; give --max-update or --max-epoch")
    if args.best_checkpoint_metric not in ("loss", "nll_loss", "ppl", "bleu"):
        raise ValueError("--best-checkpoint-metric takes loss, nll_loss, ppl or bleu")
    if args.maximize_best_checkpoint_metric != (args.best_checkpoint_metric == "bleu"):
        raise ValueError(
            "--maximize-best-checkpoint-metric goes with --best-checkpoint-metric bleu"
        )
    if args.ddp_backend in ("fully_sharded", "slowmo"):
        raise ValueError(
            f"--ddp-backend {args.ddp_backend} needs fairscale, which is not installed"
        )


def _build(cfg: DictConfig) -> int:
    """Build the model, the loss, the optimiser and its schedule. Return the model's size."""
    dictionary = Dictionary()
    cutoffs = re.findall(r"\d+", str(getattr(cfg.model, "adaptive_softmax_cutoff", "")))
    for number in range(max(map(int, cutoffs), default=0) + _TRIAL_PIECES):
        dictionary.add_symbol(str(number))
    task = tasks.get_task(cfg.task._name)(cfg.task, dictionary, dictionary)
    uninitialised = mock.patch.object(torch.nn.Module, "apply")  # BERT's way needs real weights
    with torch.device("meta"), uninitialised, warnings.catch_warnings(action="ignore"):
        model = task.build_model(cfg.model)
    task.build_criterion(cfg.criterion)
    optimizer = optim.build_optimizer(cfg.optimizer, [torch.nn.Parameter(torch.zeros(1))])
    build_lr_scheduler(cfg.lr_scheduler, optimizer).step_update(0)
    return sum(weight.numel() for weight in model.parameters())
