"""Language id with fastText."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import fasttext
import numpy as np
from numpy.typing import NDArray

from stillhouse.corpus.fetch import DOWNLOAD_FILE, file_of
from stillhouse.corpus.folder import column_of, langs_of
from stillhouse.errors import UserError
from stillhouse.text.languages import base_language, close_languages
from stillhouse.text.lines import normalise, sample_lines, write_lines

MIN_BYTES = 25  # a shorter line says too little
_LABEL = "__label__"
_CONFIDENT = 0.6  # another language must be this likely,
_POSSIBLE = 0.02  # and the expected one less likely than this
_USUAL = 0.9  # the probability of the right language, for a clean line
_GUESSES = 4
_READ_CHARACTERS = 150  # time grows with length, and certainty soon does not
_TRAINING_LINES = 50_000  # of each language
_UPDATES = 60_000  # fewer leave it unsure of every line


class Chances(NamedTuple):
    """For each line of one side, the probability of..."""

    expected: NDArray[np.float64]  # its own language, or one close to it
    partner: NDArray[np.float64]  # the other side's language
    likeliest_other: NDArray[np.float64]  # any one language but its own

    @classmethod
    def trusting(cls, lines: int) -> "Chances":
        """What stands in when there is no model."""
        return cls(np.full(lines, _USUAL), np.zeros(lines), np.zeros(lines))

    def foreign(self, lines: Sequence[str]) -> NDArray[np.bool_]:
        """Which lines are clearly in another language."""
        long = np.array([len(line.encode()) >= MIN_BYTES for line in lines], bool)
        return np.asarray(long & (self.expected < _POSSIBLE) & (self.likeliest_other >= _CONFIDENT))


class LanguageId:
    def __init__(self, model: Path) -> None:
        try:
            self._model = fasttext.load_model(str(file_of(model)))
        except ValueError as error:
            raise UserError(f"not a fastText model: {error}") from None
        labels = self._model.get_labels()
        self._number = {label: number for number, label in enumerate(labels)}
        self._languages = [base_language(label.removeprefix(_LABEL)) for label in labels]

    def _predict(self, lines: Sequence[str], guesses: int, least: float) -> Any:
        texts = [line[:_READ_CHARACTERS].lower().replace("\n", " ") for line in lines]
        return self._model.predict(texts, k=guesses, threshold=least)

    def labels(self, lines: Sequence[str]) -> list[str]:
        """Each line's language, or an empty string where that is not clear."""
        guesses = zip(lines, self._predict(lines, 1, _CONFIDENT)[0], strict=True)
        return [
            self._languages[self._number[top[0]]] if top and len(line.encode()) >= MIN_BYTES else ""
            for line, top in guesses
        ]

    def chances(self, lines: Sequence[str], lang: str, partner: str = "") -> Chances:
        accepted = close_languages(lang)
        if accepted.isdisjoint(self._languages):
            raise UserError(
                f"the language-id model does not know {lang}; set `clean: {{language_id: train}}`"
            )
        labels, found = self._predict(lines, _GUESSES, _POSSIBLE)
        numbers = np.array([self._number[label] for line in labels for label in line], int)
        line = np.repeat(np.arange(len(lines)), np.array(list(map(len, labels)), int))
        chance = np.concatenate([np.zeros(0), *found])
        own = np.isin(self._languages, list(accepted))[numbers]
        partners = np.isin(self._languages, list(close_languages(partner) - accepted))[numbers]
        others = np.zeros(len(lines))
        np.maximum.at(others, line, chance * ~own)
        sums = [np.bincount(line, chance * part, len(lines)) for part in (own, partners)]
        return Chances(sums[0].astype(float), sums[1].astype(float), others)


def train_language_id(out: Path, corpora: list[Path], langs: list[str]) -> None:
    """Learn to tell `langs` apart from the text that is filed under each."""
    examples = []
    for lang in langs:
        having = [corpus for corpus in corpora if lang in langs_of(corpus)]
        lines = (line for corpus in having for line in column_of(corpus, lang) if line)
        for line in sample_lines(lines, _TRAINING_LINES):
            examples.append(f"{_LABEL}{lang} {normalise(line).lower().replace(_LABEL, '')}")
    text = out / "examples.txt"
    write_lines(text, sample_lines(examples, len(examples)))
    model = fasttext.train_supervised(
        str(text),
        dim=16,
        minn=1,
        maxn=4,
        bucket=50_000,
        minCount=5,
        lr=0.5,
        epoch=max(2, _UPDATES // max(1, len(examples))),
        thread=1,  # more would make the result vary
        verbose=0,
    )
    model.save_model(str(out / DOWNLOAD_FILE))
    text.unlink()
