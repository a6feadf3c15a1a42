"""Make a self-contained model folder from trained checkpoints."""

import shutil
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Literal

import torch

from stillhouse.config.recipe import Export
from stillhouse.config.systems import Fusion
from stillhouse.corpus.folder import column_of
from stillhouse.decode.translator import Translator
from stillhouse.errors import UserError
from stillhouse.export.min_length import tuned_min_length
from stillhouse.model.convert import write_ctranslate2
from stillhouse.model.folder import (
    CHECKPOINT_FILE,
    ENCODER_FOLDER,
    LANGUAGE_MODEL_FILE,
    ModelInfo,
    read_model_info,
)
from stillhouse.model.foreign import convert, is_stock
from stillhouse.runtime.progress import log
from stillhouse.score.metrics import Scorer
from stillhouse.subwords.vocabulary import (
    MODEL_FILE,
    SHORTLIST_FILE,
    Vocabulary,
    copy_dictionaries,
    language_tag,
)
from stillhouse.text.capitals import lower
from stillhouse.text.casing import CASING_FILE
from stillhouse.text.lines import read_lines, write_lines

_FUSION_WEIGHTS = (0.0, 0.05, 0.1, 0.2, 0.3)
_TUNING_LINES = 500


def package_model(
    out: Path,
    members: list[Path],
    export: Export | None,
    beam: int,
    engine: Literal["fairseq"] | None = None,
    sample: int | None = None,
    iterations: int | None = None,
    min_length: float | Literal["auto"] | None = None,
    direction: tuple[str, str] | None = None,
    guards: bool = True,
    augmented: Path | None = None,
    origin: Path | None = None,
    shortlist: Path | None = None,
    language_model: Path | None = None,
    fusion: Fusion | None = None,
    valid: Path | None = None,
) -> None:
    """Write the model folder of one trained model or an ensemble, with its decoding settings.

    `direction` picks one of a multilingual model's. `augmented` is the training text whose casing
    the guards use. `origin` is the pretrained model that this one goes on from. With `valid`, the
    fused language model's weight or else `min_length` is tuned on it. An export for CTranslate2
    has no checkpoint.
    """
    infos = [read_model_info(member) for member in members]
    info = replace(
        infos[0],
        engine=engine or (infos[0].engine if len(members) == 1 else "fairseq"),
        weights=export or "float32",
        rounded=export in (None, "int8"),
        beam=beam,
        training=[record for each in infos for record in each.training],
        shortlist=bool(shortlist),
        sample=sample,
        iterations=iterations or infos[0].iterations,
        min_length=min_length if isinstance(min_length, float) else 0.0,
        guards=guards,
        taught=infos[0].taught if len({each.taught for each in infos}) == 1 else None,
    )
    if direction:
        info = replace(
            info, source=direction[0], target=direction[1], tag=language_tag(direction[1])
        )
    if fusion and fusion.fusion in ("shallow", "average"):
        info = replace(info, fusion=fusion.fusion, fusion_weight=fusion.weight or 0.0)
    _check_dictionaries(members)
    copy_dictionaries(members[0], out)
    for folder, name in [
        (members[0], MODEL_FILE),
        (shortlist, SHORTLIST_FILE),
        (augmented, CASING_FILE),
    ]:
        if folder:
            shutil.copyfile(folder / name, out / name)
    if origin:
        info = _with_origin(out, info, origin)
    if info.engine == "fairseq" and (export == "int8" or shortlist):
        raise UserError("CTranslate2 cannot run this model; remove `export: int8` and `shortlist`")
    if info.engine == "fairseq" or not export:
        for number, member in enumerate(members, 1):
            name = CHECKPOINT_FILE if len(members) == 1 else f"checkpoint{number}.pt"
            _copy_checkpoint(member, out / name, info)
            if (member / ENCODER_FOLDER).exists():
                shutil.copytree(member / ENCODER_FOLDER, out / ENCODER_FOLDER, dirs_exist_ok=True)
    if language_model:
        _copy_checkpoint(language_model, out / LANGUAGE_MODEL_FILE, info)
    if info.engine == "ctranslate2" and is_stock(info):
        _convert_stock(out, members[0] / CHECKPOINT_FILE, info)
    elif info.engine == "ctranslate2":
        weights = torch.load(members[0] / CHECKPOINT_FILE)["model"]
        pieces = Vocabulary(out / MODEL_FILE).pieces
        write_ctranslate2(out, weights, info.shape, pieces, info.weights)
    if valid and fusion:
        info = _tuned(out, info, valid)
    elif valid:
        info = replace(info, min_length=tuned_min_length(out, info, valid))
    info.save(out)


def _check_dictionaries(members: list[Path]) -> None:
    """Refuse an ensemble whose models number their pieces differently."""

    def entries(folder: Path) -> list[list[str]]:
        files = sorted(folder.glob("dict.*.txt"))
        return [[line.rpartition(" ")[0] for line in read_lines(file)] for file in files]

    if any(entries(member) != entries(members[0]) for member in members[1:]):
        raise UserError(
            "the ensemble's models have different dictionaries; train them on the same data, "
            "or all from one `init`"
        )


def _convert_stock(out: Path, checkpoint: Path, info: ModelInfo) -> None:
    import stillhouse.fairseq_compat  # noqa: F401, I001
    from ctranslate2.converters import FairseqConverter

    arguments = str(checkpoint), str(out), info.source, info.target
    convert(out, FairseqConverter, *arguments, weights=info.weights)


def _with_origin(out: Path, info: ModelInfo, origin: Path) -> ModelInfo:
    """Add what a pretrained model learnt from its text, which is no longer in the experiment.

    That is the usual case of its words, its shortlist, and the lengths of line that it can read.
    """
    earlier = read_model_info(origin)
    if info.taught and (origin / CASING_FILE).exists():
        files = [folder / CASING_FILE for folder in (origin, out)]
        words = [word for file in files if file.exists() for word in read_lines(file)]
        forms: dict[str, str] = {}
        for word in words:
            forms.setdefault(lower(word, info.source).casefold(), word)
        write_lines(out / CASING_FILE, forms.values())
    if info.shortlist and (origin / SHORTLIST_FILE).exists():
        allowed: dict[str, list[str]] = defaultdict(list)
        for folder in (origin, out):
            for line in read_lines(folder / SHORTLIST_FILE):
                piece, _, targets = line.partition("\t")
                allowed[piece] += filter(None, targets.split(" "))
        lines = (f"{piece}\t{' '.join(dict.fromkeys(each))}" for piece, each in allowed.items())
        write_lines(out / SHORTLIST_FILE, lines)
    return replace(
        info,
        usual_pieces=max(info.usual_pieces, earlier.usual_pieces),
        most_pieces=max(info.most_pieces, earlier.most_pieces),
    )


def _copy_checkpoint(folder: Path, copy: Path, info: ModelInfo) -> None:
    if info.weights != "float16":
        shutil.copyfile(folder / CHECKPOINT_FILE, copy)
        return
    state = torch.load(folder / CHECKPOINT_FILE)
    halves = {weight.data_ptr(): weight.half() for weight in state["model"].values()}  # shared once
    state["model"] = {name: halves[weight.data_ptr()] for name, weight in state["model"].items()}
    torch.save(state, copy)


def _tuned(folder: Path, info: ModelInfo, valid: Path) -> ModelInfo:
    source, target = (list(column_of(valid, n))[:_TUNING_LINES] for n in (info.source, info.target))
    scorer = Scorer(info.target, [target])

    def bleu(trial: ModelInfo) -> float:
        trial.save(folder)
        score = scorer.score("bleu", Translator(folder).translate(source))
        log.info(f"weight {trial.fusion_weight}: validation BLEU {score:.2f}")
        return score

    return max((replace(info, fusion_weight=weight) for weight in _FUSION_WEIGHTS), key=bleu)
