"""A SentencePiece model whose ids are also fairseq's."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from sentencepiece import SentencePieceProcessor

from stillhouse.text import write_lines

MODEL_FILE = "spm.model"
DICTIONARY_FILE = "dict.txt"
BOS, PAD, EOS, UNK = range(4)  # fairseq's order
BACKTRANSLATION_TAG = "<bt>"

# SentencePiece reads its own space mark in the text as a space; a noncharacter stands in for it.
_SPACE_MARK, _STAND_IN = "\u2581", "\ufdd0"


class Vocabulary:
    """Turns text into pieces and back, without loss."""

    def __init__(self, model: Path, threads: int = 1) -> None:
        self._model = SentencePieceProcessor(model_file=str(model), num_threads=threads)

    def __len__(self) -> int:
        return int(self._model.get_piece_size())

    @cached_property
    def pieces(self) -> list[str]:
        return list(self._model.id_to_piece(list(range(len(self)))))

    def ids(self, lines: Sequence[str]) -> list[list[int]]:
        return list(self._model.encode(_escape(lines)))

    def encode(self, lines: Sequence[str]) -> list[list[str]]:
        return list(self._model.encode(_escape(lines), out_type=str))

    def decode(self, encoded: Sequence[Sequence[str]]) -> list[str]:
        decode = self._model.decode_pieces
        return [decode(line).replace(_STAND_IN, _SPACE_MARK) if line else "" for line in encoded]

    def write_dictionary(self, path: Path) -> None:
        """Write fairseq's dictionary, which leaves the four special pieces implicit."""
        write_lines(path, (f"{piece} 1" for piece in self.pieces[UNK + 1 :]))


def _escape(lines: Sequence[str]) -> list[str]:
    return [line.replace(_SPACE_MARK, _STAND_IN) for line in lines]
