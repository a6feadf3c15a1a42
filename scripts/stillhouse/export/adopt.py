"""Turn a model that exists already into a model folder."""

import pickle
import re
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from stillhouse.config.recipe import DEFAULT_BEAM
from stillhouse.decode.engine import output_limit
from stillhouse.errors import UserError
from stillhouse.model.folder import (
    CHECKPOINT_FILE,
    TOKENIZER_FOLDER,
    ModelInfo,
    read_model_info,
    subwords_sha256,
)
from stillhouse.runtime.progress import log
from stillhouse.subwords.vocabulary import DICTIONARY_FILE, MODEL_FILE
from stillhouse.text.languages import (
    base_language,
    choose,
    chosen_for,
    close_languages,
    same_language,
)

_USUAL_PIECES, _MOST_PIECES = 64, 200  # what it was trained on is not known
_FRAME_PIECES = 16  # room for a prompt, language codes and the end of the line
_SOURCE_SHARE = 2 / 3  # of a model's positions, as a translation can be longer than its source


def adopt_folder(out: Path, model: Path, source: str, target: str, beam: int | None) -> None:
    """Copy a model folder that Stillhouse wrote."""
    info = read_model_info(model)
    check_direction(model, (info.source, info.target), (source, target))
    shutil.copytree(model, out, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*"))
    replace(info, source=source, target=target, beam=beam or info.beam).save(out)


def adopt_fairseq(
    out: Path,
    checkpoint: Path,
    subwords: Path,
    dictionaries: list[Path],
    source: str,
    target: str,
    beam: int | None,
) -> None:
    """Adopt a checkpoint. It runs on CTranslate2 if the converter takes it, else on fairseq."""
    import stillhouse.plugins  # noqa: F401, I001
    from ctranslate2.converters import FairseqConverter
    from fairseq.checkpoint_utils import load_checkpoint_to_cpu

    try:
        config = load_checkpoint_to_cpu(str(checkpoint))["cfg"]
    except (pickle.UnpicklingError, RuntimeError, KeyError) as error:
        cause = str(error).partition("WeightsUnpickler error:")[2].strip().split("\n")[0] or error
        raise UserError(f"{checkpoint} is not a checkpoint of plain weights: {cause}") from None
    check_direction(
        checkpoint, (config.task.source_lang, config.task.target_lang), (source, target)
    )
    positions = [
        getattr(group, name, None)
        for group in (config.task, config.model)
        for name in ("max_source_positions", "max_target_positions")
    ]
    shutil.copyfile(subwords, out / MODEL_FILE)
    shutil.copyfile(dictionaries[0], out / DICTIONARY_FILE)
    for lang, dictionary in zip((source, target), dictionaries, strict=True):
        shutil.copyfile(dictionary, out / f"dict.{lang}.txt")
    try:
        _convert(out, FairseqConverter, str(checkpoint), str(out), source, target)
    except (ValueError, AttributeError, KeyError, NotImplementedError):
        shutil.copyfile(checkpoint, out / CHECKPOINT_FILE)
        _describe(out, source, target, beam, "fairseq", positions)
    else:
        _describe(out, source, target, beam, "ctranslate2", positions)


def adopt_hub(
    out: Path,
    model: Path,
    source: str,
    target: str,
    beam: int | None,
    codes: dict[str, str] | None = None,
) -> None:
    """Convert a Hugging Face model. `codes` overrides the model's code for a language."""
    from ctranslate2.converters import TransformersConverter
    from transformers import AutoConfig, AutoTokenizer

    try:
        config, tokenizer = AutoConfig.from_pretrained(model), AutoTokenizer.from_pretrained(model)
        if not config.is_encoder_decoder:
            raise ValueError("it is not an encoder-decoder model")
        hub = language_settings(model, config, tokenizer, source, target, codes)
        _convert(out, TransformersConverter, str(model))
    except (OSError, ValueError) as error:
        raise UserError(f"{model} cannot be used as a translation model: {error}") from None
    tokenizer.save_pretrained(out / TOKENIZER_FOLDER)
    positions = [getattr(config, "max_position_embeddings", None)]
    _describe(out, source, target, beam, "ctranslate2", positions, hub)


def language_settings(
    model: Path,
    config: Any,
    tokenizer: Any,
    source: str,
    target: str,
    codes: dict[str, str] | None = None,
) -> dict[str, str]:
    """Work out how a model is told its languages.

    T5 takes a prompt, OPUS-MT a target tag if it has several, and NLLB and its kin two codes.
    """
    chosen = {lang: chosen_for(lang, codes or {}) for lang in (source, target)}
    asked = chosen[source] or source, chosen[target] or target
    if config.model_type == "t5":
        task = f"translation_{base_language(asked[0])}_to_{base_language(asked[1])}"
        tasks = getattr(config, "task_specific_params", None) or {}
        if task not in tasks:
            raise ValueError(f"its config has no task {task}")
        return {"prompt": tasks[task]["prefix"]}
    if config.model_type == "marian":
        check_direction(model, (tokenizer.source_lang, tokenizer.target_lang), asked)
        tags = [piece for piece in tokenizer.get_vocab() if re.fullmatch(">>.+<<", piece)]
        return {"prompt": _code_for(target, tags, chosen[target]) if tags else ""}
    tokens = [*getattr(tokenizer, "lang_code_to_token", {}).values(), *tokenizer.all_special_tokens]
    first, second = (_code_for(lang, tokens, chosen[lang]) for lang in (source, target))
    return {"prompt": "", "source": first.strip("_"), "start": second}


def _code_for(lang: str, tokens: list[str], override: str | None = None) -> str:
    """Find the model's token for a language, such as `deu_Latn`, `__de__` or `>>deu<<`."""
    named = {token.strip("_<>"): token for token in tokens if not token.startswith("<")}
    if not (best := choose(lang, named, "the model", override and override.strip("_<>"))):
        related = [code for code in named if same_language(code, lang)]
        raise ValueError(
            f"it has no code {override or f'for {lang}'}; choose one with "
            f"`codes: {{{lang}: CODE}}` from {', '.join(related or sorted(named))}"
        )
    log.info(f"the model's code for {lang} is {named[best]}")
    return named[best]


def check_direction(model: Path, found: tuple[str | None, ...], wanted: tuple[str, str]) -> None:
    """Refuse a model for other languages. A name such as `src`, or a family's, says nothing."""
    for has, needs in zip(found, wanted, strict=True):
        language = base_language(has or "")
        fits = language in close_languages(needs) or same_language(language, needs)
        if len(language) == 2 and not fits:
            raise UserError(f"{model} translates {found[0]}-{found[1]}, not {'-'.join(wanted)}")


def _convert(out: Path, converter: type, *arguments: str) -> None:
    """Write a model into `out` with one of CTranslate2's converters.

    CTranslate2 fails a whole batch if one hypothesis, such as a loop, outruns the decoder's
    positions. So the last position is repeated up to the length at which decoding is stopped.
    """

    class Padding(converter):
        def _load(self) -> Any:
            spec = super()._load()
            table = getattr(getattr(spec, "decoder", None), "position_encodings", None)
            if table and not isinstance(table.encodings, str):  # a string marks it as absent
                longest = output_limit([""] * (_MOST_PIECES + _FRAME_PIECES))
                rows = np.arange(max(longest, len(table.encodings)))
                table.encodings = table.encodings[rows.clip(max=len(table.encodings) - 1)]
            return spec

    folder = out / "converted"
    Padding(*arguments).convert(str(folder))
    for file in folder.iterdir():
        file.rename(folder.parent / file.name)
    folder.rmdir()


def _describe(
    out: Path,
    source: str,
    target: str,
    beam: int | None,
    engine: Literal["ctranslate2", "fairseq"],
    positions: list[int | None],
    hub: dict[str, str] | None = None,
) -> None:
    """Write the folder's description. `positions` are the limits that the model's config states."""
    most = min([_MOST_PIECES, *(int(_SOURCE_SHARE * each) for each in positions if each)])
    usual = min(_USUAL_PIECES, most)
    beam, digest = beam or DEFAULT_BEAM, subwords_sha256(out)
    ModelInfo(source, target, engine, "float32", beam, digest, usual, most, [], hub).save(out)
