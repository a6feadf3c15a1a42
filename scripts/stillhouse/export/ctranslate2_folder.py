"""Make a model folder from a plain CTranslate2 folder and its SentencePiece models."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import ctranslate2

from stillhouse.config.recipe import Export
from stillhouse.errors import UserError
from stillhouse.export.adopt import code_for, write_description
from stillhouse.model.ctranslate2_file import WEIGHTS_FILE, read_layout
from stillhouse.model.folder import read_model_info
from stillhouse.subwords.given import read_sentencepiece
from stillhouse.subwords.vocabulary import MODEL_FILE, TARGET_MODEL_FILE, Vocabulary, language_tag
from stillhouse.text.languages import chosen_for
from stillhouse.text.lines import read_lines

_CONFIG_FILE = "config.json"
_NEEDS_A_TOKENIZER = {"eng_Latn", "__en__", "en_XX", "<extra_id_0>"}  # NLLB, M2M-100, mBART, T5


def adopt_ctranslate2(
    out: Path,
    model: Path,
    source: str,
    target: str,
    beam: int | None,
    subwords: Path | None = None,
    codes: dict[str, str] | None = None,
) -> None:
    """Copy a converted translation model. `codes` overrides its tag for the target language."""
    try:
        ctranslate2.Translator(str(model))
    except (RuntimeError, ValueError) as error:
        raise UserError(f"{model} is not a CTranslate2 translation model: {error}") from None
    vocabularies = [_vocabulary(model, side) for side in ("source", "target")]
    if _NEEDS_A_TOKENIZER & set(vocabularies[0]):
        raise UserError(
            f"{model} needs the language codes or prompt of its tokenizer; give the Hugging Face "
            "model that it was converted from"
        )
    files = [subwords] * 2 if subwords else _subword_models(model, source, target)
    for file, vocabulary in zip(files, vocabularies, strict=True):
        read_sentencepiece(file)
        pieces = Vocabulary(file).pieces
        if 2 * len(set(pieces) & set(vocabulary)) < min(len(pieces), len(vocabulary)):
            raise UserError(f"{file} is not the SentencePiece model of {model}: few pieces match")
    for file in [model / WEIGHTS_FILE, *model.glob("*vocabulary.*")]:
        shutil.copyfile(file, out / file.name)
    shutil.copyfile(files[0], out / MODEL_FILE)
    if files[1] != files[0]:
        shutil.copyfile(files[1], out / TARGET_MODEL_FILE)
    if (model / _CONFIG_FILE).exists():
        config = json.loads((model / _CONFIG_FILE).read_text())
        # Such a model reads an end of sentence. One from Transformers leaves it to its tokenizer.
        if config.get("decoder_start_token") == "</s>":
            config["add_source_eos"] = True
        (out / _CONFIG_FILE).write_text(json.dumps(config, indent=1))
    stored = read_layout(model)
    tables = [each.shape[0] for name, each in stored.items() if name.endswith("/encodings")]
    # A translation that loops is stopped at three times its source, and must not outrun them.
    write_description(out, source, target, beam, "ctranslate2", [(n - 20) // 2 for n in tables])
    types = {each.dtype.name for each in stored.values() if each.ndim == 2}
    weights: Export = "int8" if "int8" in types else "float16" if "float16" in types else "float32"
    tag = _tag(model, vocabularies[0], target, chosen_for(target, codes or {}))
    replace(read_model_info(out), tag=tag, weights=weights).save(out)


def _vocabulary(model: Path, side: str) -> list[str]:
    (file, *_) = [*model.glob(f"{side}_vocabulary.*"), *model.glob("shared_vocabulary.*")]
    return json.loads(file.read_bytes()) if file.suffix == ".json" else list(read_lines(file))


def _subword_models(model: Path, source: str, target: str) -> list[Path]:
    """Find the source's and the target's SentencePiece model by their names."""
    found = sorted(file for suffix in ("*.model", "*.spm") for file in model.glob(suffix))
    if len(found) == 1:
        return found * 2
    sides = [
        [file for file in found if set(re.split(r"[._-]", file.name)) & names]
        for names in ({"source", "src", source}, {"target", "tgt", "trg", target})
    ]
    if all(len(files) == 1 for files in sides):
        return [files[0] for files in sides]
    raise UserError(
        f"{model} needs one SentencePiece model, or `source.spm` and `target.spm`; put them in it, "
        "or name a shared one as the system's `subwords`"
    )


def _tag(model: Path, vocabulary: list[str], target: str, code: str | None) -> str | None:
    """Find the piece that tells a model with several target languages which one to write."""
    if language_tag(code or target) in vocabulary:
        return language_tag(code or target)
    tags = [piece for piece in vocabulary if re.fullmatch(">>.+<<", piece)]
    try:
        return code_for(target, tags, code) if tags else None
    except ValueError as error:
        raise UserError(f"{model}: {error}") from None
