"""A SentencePiece model whose ids are also fairseq's."""

import shutil
from collections.abc import Sequence
from functools import cached_property
from itertools import takewhile
from pathlib import Path

from sentencepiece import SentencePieceProcessor

from stillhouse.text.lines import write_lines

MODEL_FILE = "spm.model"
SHORTLIST_FILE = "vmap.txt"  # CTranslate2's name for it
TARGET_MODEL_FILE = "target.spm"  # beside it, in a model whose target has its own subwords
DICTIONARY_FILE = "dict.txt"
BOS, PAD, EOS, UNK = range(4)  # fairseq's order
BLANK, MASK = BOS, UNK  # free for CTC and for noise, as no text encodes to them
BACKTRANSLATION_TAG = "<bt>"
FIRST_LANGUAGE_TAG = 5  # the id after that tag's, in subwords for several directions
WORD_START = "\u2581"

# SentencePiece reads its own space mark in the text as a space; a noncharacter stands in for it.
_STAND_IN = "\ufdd0"


def dictionary_file(lang: str) -> str:
    """Return the name of a stock fairseq model's dictionary for a language."""
    return f"dict.{lang}.txt"


def copy_dictionaries(folder: Path, out: Path) -> None:
    """Copy a folder's dictionary, or those of its languages."""
    for file in folder.glob("dict*.txt"):
        shutil.copyfile(file, out / file.name)


def language_tag(lang: str) -> str:
    """Return the piece that tells a multilingual model its target language."""
    return f"<2{lang}>"


def is_language_tag(piece: str) -> bool:
    """Say whether a piece names a target language."""
    return piece.startswith("<2") and piece.endswith(">")


class Vocabulary:
    """Turns text into pieces and back, without loss."""

    def __init__(self, model: Path, threads: int = 1) -> None:
        self._model = SentencePieceProcessor(model_file=str(model), num_threads=threads)
        target = model.with_name(TARGET_MODEL_FILE)
        separate = model.name == MODEL_FILE and target.exists()
        self._target = SentencePieceProcessor(str(target)) if separate else self._model

    def __len__(self) -> int:
        return int(self._model.get_piece_size())

    @cached_property
    def pieces(self) -> list[str]:
        """All pieces, in the order of their ids."""
        return list(self._model.id_to_piece(list(range(len(self)))))

    @property
    def tagged_languages(self) -> list[str]:
        """The languages that have a tag, in the order of their tags."""
        tags = takewhile(is_language_tag, self.pieces[FIRST_LANGUAGE_TAG:])
        return [tag.removeprefix("<2").removesuffix(">") for tag in tags]

    def ids(self, lines: Sequence[str]) -> list[list[int]]:
        """Encode each line as piece ids."""
        return list(self._model.encode(_escape(lines)))

    def encode(self, lines: Sequence[str]) -> list[list[str]]:
        """Encode each line as pieces."""
        return list(self._model.encode(_escape(lines), out_type=str))

    def decode(self, encoded: Sequence[Sequence[str]]) -> list[str]:
        """Join each line's pieces into text."""
        decode = self._target.decode_pieces
        return [decode(line).replace(_STAND_IN, WORD_START) if line else "" for line in encoded]

    def spans(self, ids: Sequence[int]) -> tuple[str, list[tuple[int, int]]]:
        """Return the text that the ids spell, and where each piece lies in it."""
        ends = [len(self._model.decode(list(ids[: n + 1]))) for n in range(len(ids))]
        return self._model.decode(list(ids)), list(zip([0, *ends], ends, strict=False))

    def write_dictionary(self, path: Path) -> None:
        """Write fairseq's dictionary, which leaves the four special pieces implicit."""
        write_lines(path, (f"{piece} 1" for piece in self.pieces[UNK + 1 :]))


def _escape(lines: Sequence[str]) -> list[str]:
    return [line.replace(WORD_START, _STAND_IN) for line in lines]
