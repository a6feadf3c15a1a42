"""Take a SentencePiece model that was learnt elsewhere as a model's subwords."""

from pathlib import Path
from typing import Any

from sentencepiece import SentencePieceProcessor, sentencepiece_model_pb2

from stillhouse.errors import UserError
from stillhouse.guards import marks
from stillhouse.subwords import vocabulary
from stillhouse.subwords.vocabulary import Vocabulary

_Model: Any = sentencepiece_model_pb2.ModelProto
_Piece = _Model.SentencePiece
_SPECIAL = {"<s>": _Piece.CONTROL, "<pad>": _Piece.CONTROL, "</s>": _Piece.CONTROL}
_BYTES = {f"<0x{byte:02X}>": _Piece.BYTE for byte in range(256)}
# As pieces of this type, the guards' stand-ins survive a normaliser that drops control characters.
_STAND_INS = dict.fromkeys(marks.ALL, _Piece.USER_DEFINED)
_SEPARATORS = set(" \r\n")  # of a dictionary's file; no line of text is cut into such a piece


def import_subwords(out: Path, model: Path, targets: list[str] | None = None) -> None:
    """Write a subword model that cuts text as `model` does, and its dictionary.

    The pieces are renumbered to put fairseq's special ones first, then the tags, with one for each
    of `targets`, and then the bytes that spell a character it lacks. A model that Stillhouse
    learnt is in that order already, and is copied as it is.
    """
    serialised = read_sentencepiece(model)
    proto = _Model.FromString(serialised)
    tags = [vocabulary.BACKTRANSLATION_TAG, *map(vocabulary.language_tag, targets or [])]
    first = _SPECIAL | {"<unk>": _Piece.UNKNOWN} | dict.fromkeys(tags, _Piece.CONTROL) | _BYTES
    if [(each.piece, each.type) for each in proto.pieces[: len(first)]] != list(first.items()):
        serialised = _renumbered(proto, first | _STAND_INS).SerializeToString()
    (out / vocabulary.MODEL_FILE).write_bytes(serialised)
    Vocabulary(out / vocabulary.MODEL_FILE).write_dictionary(out / vocabulary.DICTIONARY_FILE)


def read_sentencepiece(model: Path) -> bytes:
    """Read a SentencePiece model's file, and refuse any other."""
    try:
        SentencePieceProcessor(model_file=str(model))
    except (OSError, RuntimeError):
        raise UserError(
            f"{model} is not a SentencePiece model; give the `.model` file that spm_train wrote"
        ) from None
    return model.read_bytes()


def _renumbered(proto: Any, first: dict[str, int]) -> Any:
    kept = [
        _Piece(piece=each.piece, score=each.score, type=each.type)
        for each in proto.pieces
        if each.piece not in first
        and each.type not in (_Piece.CONTROL, _Piece.UNKNOWN)
        and not _SEPARATORS & set(each.piece)
    ]
    proto.ClearField("pieces")
    proto.pieces.extend([*(_Piece(piece=text, type=kind) for text, kind in first.items()), *kept])
    spec = proto.trainer_spec
    spec.byte_fallback, spec.vocab_size = True, len(proto.pieces)
    for number, name in enumerate(("bos", "pad", "eos", "unk")):
        setattr(spec, f"{name}_id", number)
        spec.ClearField(f"{name}_piece")
    return proto
