"""Write a model folder as a package for Argos Translate, which LibreTranslate serves."""

import json
from datetime import date
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import langcodes
from sentencepiece import sentencepiece_model_pb2

from stillhouse.errors import UserError
from stillhouse.model.folder import read_model_info
from stillhouse.subwords.vocabulary import MODEL_FILE, TARGET_MODEL_FILE
from stillhouse.text.languages import base_language, likely_script, variety
from stillhouse.text.lines import atomic

SUFFIX = ".argosmodel"


def write_argos(model: Path, out: Path, splitter: Path | None = None) -> None:
    """Write the package. `splitter` is a MiniSBD model, which Argos would otherwise download."""
    info = read_model_info(model)
    if not info.translates:
        raise UserError(f"{model} is a language model, which cannot translate")
    if info.engine != "ctranslate2":
        raise UserError(f"{model} runs on {info.engine}, and Argos runs only CTranslate2 models")
    if info.hub or (model / TARGET_MODEL_FILE).exists():
        raise UserError(
            f"Argos needs one SentencePiece model for both languages, which {model} lacks; "
            "distil a student from it"
        )
    if splitter and splitter.suffix != ".onnx":
        raise UserError(f"{splitter} is not one of MiniSBD's .onnx models")
    (source, source_name), (target, target_name) = map(argos_language, (info.source, info.target))
    if source == target:
        raise UserError(f"Argos has one code, {source}, for {info.source} and {info.target}")
    metadata = {
        # LibreTranslate would replace a low version with the public package for the pair.
        "package_version": f"{date.today():%Y.%m.%d}",
        "argos_version": "1.9.0",
        "from_code": source,
        "from_name": source_name,
        "to_code": target,
        "to_name": target_name,
    }
    config = json.loads((model / "config.json").read_text())
    if info.tag:  # Argos cannot put a tag before the source, but CTranslate2 can
        config |= {"add_source_bos": True, "bos_token": info.tag}
    copied = {f"model/{f.name}": f for f in (model / "model.bin", *model.glob("*vocabulary.*"))}
    copied |= {file.name: file for file in model.glob("README.md")}
    copied |= {f"minisbd/{splitter.name}": splitter} if splitter else {}
    folder = f"translate-{source}_{target}"  # so a later package for this pair takes its place
    with (
        atomic(out) as partial,
        ZipFile(partial, "w", ZIP_DEFLATED, strict_timestamps=False) as package,
    ):
        package.writestr(f"{folder}/metadata.json", json.dumps(metadata, indent=1))
        package.writestr(f"{folder}/model/config.json", json.dumps(config, indent=1))
        package.writestr(f"{folder}/sentencepiece.model", _collapsing_spaces(model / MODEL_FILE))
        for name, file in copied.items():
            package.write(file, f"{folder}/{name}")


def _collapsing_spaces(subwords: Path) -> bytes:
    """Make a SentencePiece model read a run of spaces as one. Argos does not normalise text."""
    proto = sentencepiece_model_pb2.ModelProto.FromString(subwords.read_bytes())
    proto.normalizer_spec.remove_extra_whitespaces = True
    return bytes(proto.SerializeToString())


def argos_language(lang: str) -> tuple[str, str]:
    """Return Argos's code and name for a language. It has codes of its own for two varieties."""
    code = base_language(lang)
    if code == "zh" and likely_script(lang) == "Hant":
        return "zt", "Chinese (traditional)"
    if code == "pt" and variety(lang).region == "BR":
        return "pb", "Portuguese (Brazil)"
    return code, langcodes.Language.get(code).display_name()
