"""Generated text in two made-up languages that translate word for word."""

import random
from itertools import accumulate
from pathlib import Path
from string import ascii_lowercase
from typing import Any, NamedTuple

from stillhouse.corpus.folder import write_corpus
from stillhouse.runtime.hardware import Compute
from stillhouse.subwords.binarise import binarise
from stillhouse.subwords.learn import learn_subwords

SOURCE, TARGET = "en", "de"  # so that the text is split and scored as words with spaces


class Text(NamedTuple):
    """The folders of one generated corpus."""

    train: Path
    train_ids: Path
    valid: Path
    valid_ids: Path
    subwords: Path

    @classmethod
    def at(cls, folder: Path) -> "Text":
        return cls(*(folder / name for name in cls._fields))

    def for_training(self) -> dict[str, Any]:
        """As `train_model` takes it."""
        folders = {
            "valid_text": [self.valid],
            "valid_ids": [self.valid_ids],
            "subwords": self.subwords,
        }
        return {"data": [self.train_ids], "source": SOURCE, "target": TARGET, "seed": 1, **folders}


def easy_text(folder: Path) -> Text:
    """So few words that a very small model learns them in seconds."""
    return Text.at(folder / "easy")


def varied_text(folder: Path) -> Text:
    """With the vocabulary of the user's models, and sentences of a usual length."""
    return Text.at(folder / "varied")


def write_texts(out: Path, size: int, batch_tokens: int) -> None:
    """Write both corpora. The varied one has `size` pieces, and text for several such batches."""
    draw = random.Random(1)
    words = _words(draw, 16)
    lines = [draw.sample(words, draw.randint(3, 7)) for _ in range(1540)]
    _prepare(easy_text(out), lines[40:], lines[:40], 500)
    words = _words(draw, size)
    zipf = list(accumulate(1 / (rank + 2) for rank in range(size)))
    lines = [
        draw.choices(words, cum_weights=zipf, k=draw.randint(4, 24))
        for _ in range(max(4000, size // 2, batch_tokens // 2))
    ]
    _prepare(varied_text(out), lines, sorted(lines, key=len)[:4], size)


Line = list[tuple[str, str]]  # each word with its translation


def _words(draw: random.Random, count: int) -> Line:
    def word() -> str:
        return "".join(draw.choices(ascii_lowercase, k=draw.randint(3, 7)))

    return [(word(), word()) for _ in range(count)]


def _prepare(text: Text, train: list[Line], valid: list[Line], size: int) -> None:
    for folder in text:
        folder.mkdir(parents=True)
    for folder, lines in ((text.train, train), (text.valid, valid)):
        rows = ([" ".join(side) for side in zip(*line, strict=True)] for line in lines)
        write_corpus(folder, [SOURCE, TARGET], rows)
    learn_subwords(text.subwords, [text.train], size, sample=2 * len(train))
    binarise(text.train_ids, text.train, text.subwords, Compute())
    binarise(text.valid_ids, text.valid, text.subwords, Compute())
