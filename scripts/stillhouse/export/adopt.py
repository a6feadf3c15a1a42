"""Turn a model that exists already into a model folder."""

import re
import shutil
from argparse import Namespace
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from stillhouse.config.recipe import DEFAULT_BEAM
from stillhouse.errors import UserError
from stillhouse.model.folder import (
    CHECKPOINT_FILE,
    TOKENIZER_FOLDER,
    ModelInfo,
    read_model_info,
    subwords_sha256,
)
from stillhouse.model.foreign import USUAL_PIECES, convert, most_pieces
from stillhouse.runtime.progress import log
from stillhouse.subwords.given import read_sentencepiece
from stillhouse.subwords.vocabulary import (
    DICTIONARY_FILE,
    MODEL_FILE,
    UNK,
    Vocabulary,
    dictionary_file,
)
from stillhouse.text.languages import (
    base_language,
    choose,
    chosen_for,
    close_languages,
    same_language,
)
from stillhouse.text.lines import read_lines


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

    from stillhouse.config.fairseq_parser import beyond_ctranslate2
    from stillhouse.fairseq_checkpoint import load_checkpoint

    state = load_checkpoint(checkpoint)
    positions = take_fairseq_files(out, state, checkpoint, subwords, dictionaries, source, target)
    settings = state["cfg"].model
    if isinstance(settings, Namespace) and not beyond_ctranslate2(settings):
        with suppress(ValueError, AttributeError, KeyError, NotImplementedError):
            convert(out, FairseqConverter, str(checkpoint), str(out), source, target)
            return write_description(out, source, target, beam, "ctranslate2", positions)
    shutil.copyfile(checkpoint, out / CHECKPOINT_FILE)
    return write_description(out, source, target, beam, "fairseq", positions)


def take_fairseq_files(
    out: Path,
    state: dict[str, Any],
    checkpoint: Path,
    subwords: Path,
    dictionaries: list[Path],
    source: str,
    target: str,
) -> list[int | None]:
    """Check that a checkpoint, its subwords and its dictionaries belong together, and copy those.

    Returns the limits on positions that the checkpoint states.
    """
    config = state["cfg"]
    stored = (getattr(config.task, name, None) for name in ("source_lang", "target_lang"))
    check_direction(checkpoint, tuple(stored), (source, target))
    read_sentencepiece(subwords)
    pieces = set(Vocabulary(subwords).pieces)
    sides = zip(("encoder", "decoder"), (source, target), dictionaries, strict=True)
    for side, lang, dictionary in sides:
        entries = [line.rpartition(" ")[0] for line in read_lines(dictionary)]
        if 2 * sum(entry in pieces for entry in entries) < len(entries):
            raise UserError(
                f"most entries of {dictionary} are no pieces of the SentencePiece model; give the "
                f"one that {checkpoint} was trained with as the system's `subwords`"
            )
        table = state["model"].get(f"{side}.embed_tokens.weight")
        if table is not None and len(table) != len(entries) + UNK + 1:
            raise UserError(
                f"{dictionary} has {len(entries) + UNK + 1:,} entries with the special ones, and "
                f"{checkpoint} has {len(table):,}; give the dictionary that it was trained with"
            )
        shutil.copyfile(dictionary, out / dictionary_file(lang))
    shutil.copyfile(subwords, out / MODEL_FILE)
    shutil.copyfile(dictionaries[0], out / DICTIONARY_FILE)
    return [
        getattr(group, name, None)
        for group in (config.task, config.model)
        for name in ("max_source_positions", "max_target_positions")
    ]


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
        convert(out, TransformersConverter, str(model))
    except (OSError, ValueError) as error:
        raise UserError(f"{model} cannot be used as a translation model: {error}") from None
    tokenizer.save_pretrained(out / TOKENIZER_FOLDER)
    positions = [getattr(config, "max_position_embeddings", None)]
    write_description(out, source, target, beam, "ctranslate2", positions, hub)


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
        return {"prompt": code_for(target, tags, chosen[target]) if tags else ""}
    tokens = [*getattr(tokenizer, "lang_code_to_token", {}).values(), *tokenizer.all_special_tokens]
    first, second = (code_for(lang, tokens, chosen[lang]) for lang in (source, target))
    return {"prompt": "", "source": first.strip("_"), "start": second}


def code_for(lang: str, tokens: list[str], override: str | None = None) -> str:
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


def write_description(
    out: Path,
    source: str,
    target: str,
    beam: int | None,
    engine: Literal["ctranslate2", "fairseq"],
    positions: list[int | None],
    hub: dict[str, str] | None = None,
) -> None:
    """Write the folder's description. `positions` are the limits that the model's config states."""
    most = most_pieces(positions)
    usual = min(USUAL_PIECES, most)
    beam, digest = beam or DEFAULT_BEAM, subwords_sha256(out)
    ModelInfo(source, target, engine, "float32", beam, digest, usual, most, [], hub).save(out)
