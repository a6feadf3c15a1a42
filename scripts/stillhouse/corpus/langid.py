"""Language id with fastText."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import fasttext
import numpy as np

from stillhouse.corpus.characters import Counts, Flags, Numbers
from stillhouse.corpus.fetch import DOWNLOAD_FILE, file_of
from stillhouse.corpus.folder import column_of, langs_of
from stillhouse.errors import UserError
from stillhouse.text.languages import base_language, close_languages
from stillhouse.text.lines import normalise, sample_lines, write_lines

MIN_BYTES = 25  # a shorter line says too little
_LABEL = "__label__"
_CONFIDENT = 0.6  # another language must be this likely,
_POSSIBLE = 0.02  # and the expected one less likely than this
_GUESSES = 4
_READ_CHARACTERS = 150  # time grows with length, and certainty soon does not
_GLANCE_CHARACTERS, _SURE = 40, 0.6  # a line whose start is surely right is read no further
_WELL_KNOWN = 0.01  # training lines of a language, as a share of those of the largest
_TRAINING_LINES = 50_000  # of each language
_UPDATES = 60_000  # fewer leave it unsure of every line


class Chances(NamedTuple):
    """What language id makes of each line of one side."""

    expected: Numbers  # the probability of its own language, or one close to it
    partner: Numbers  # that of the other side's language
    likeliest_other: Numbers  # that of the likeliest language but its own
    other: Counts  # the number of that language in the model
    long: Flags  # whether the line is long enough to tell

    @classmethod
    def unknown(cls, lines: int) -> "Chances":
        """Give the chances that stand in when there is no model."""
        nothing = np.zeros(lines)
        return cls(nothing, nothing, nothing, np.zeros(lines, int), np.zeros(lines, bool))

    @property
    def foreign(self) -> Flags:
        """Which lines the model clearly takes for another language."""
        return self.long & (self.expected < _POSSIBLE) & (self.likeliest_other >= _CONFIDENT)


class LanguageId:
    def __init__(self, model: Path) -> None:
        try:
            self._model = fasttext.load_model(str(file_of(model)))
        except ValueError as error:
            raise UserError(f"not a fastText model: {error}") from None
        labels, self._training_lines = self._model.get_labels(include_freq=True)
        self._number = {label: number for number, label in enumerate(labels)}
        self.languages = [base_language(label.removeprefix(_LABEL)) for label in labels]

    def _predict(self, lines: Sequence[str], guesses: int, least: float, characters: int) -> Any:
        texts = [line[:characters].lower().replace("\n", " ") for line in lines]
        return self._model.predict(texts, k=guesses, threshold=least)

    def labels(self, lines: Sequence[str]) -> list[str]:
        """Give each line's language, or an empty string where that is not clear."""
        guesses = zip(lines, self._predict(lines, 1, _CONFIDENT, _READ_CHARACTERS)[0], strict=True)
        return [
            self.languages[self._number[top[0]]] if top and len(line.encode()) >= MIN_BYTES else ""
            for line, top in guesses
        ]

    def knows_well(self, lang: str) -> bool:
        """Say whether the model was trained on much text in this language, by its own counts."""
        lines = self._training_lines[np.isin(self.languages, list(close_languages(lang)))].sum()
        return bool(lines >= _WELL_KNOWN * self._training_lines.max())

    def chances(
        self, lines: Sequence[str], lang: str, partner: str = "", glance: bool = False
    ) -> Chances:
        """Estimate each line's language. `glance` tries its start first: faster, if most pass."""
        read = _GLANCE_CHARACTERS if glance else _READ_CHARACTERS
        found = self._chances(lines, lang, partner, read)
        if glance:
            lengths = np.fromiter(map(len, lines), int, len(lines))
            again = np.flatnonzero((found.expected < _SURE) & (lengths > read))
            whole = self._chances(
                [lines[n] for n in again.tolist()], lang, partner, _READ_CHARACTERS
            )
            for column, better in zip(found, whole, strict=True):
                column[again] = better
        return found

    def _chances(self, lines: Sequence[str], lang: str, partner: str, characters: int) -> Chances:
        labels, found = self._predict(lines, _GUESSES, _POSSIBLE, characters)
        numbers = np.array([self._number[label] for line in labels for label in line], int)
        line = np.repeat(np.arange(len(lines)), np.array(list(map(len, labels)), int))
        chance, accepted = np.concatenate([np.zeros(0), *found]), close_languages(lang)
        right = np.isin(self.languages, list(accepted))[numbers]
        partners = np.isin(self.languages, list(close_languages(partner) - accepted))[numbers]
        sums = [np.bincount(line, chance * part, len(lines)) for part in (right, partners)]
        # Guesses come best first, so a line's first wrong guess is its likeliest other language.
        wrong = np.flatnonzero(~right)
        wrong = wrong[np.diff(line[wrong], prepend=-1) != 0]
        likeliest, other = np.zeros(len(lines)), np.zeros(len(lines), int)
        likeliest[line[wrong]], other[line[wrong]] = chance[wrong], numbers[wrong]
        long = np.array([len(text[:MIN_BYTES].encode()) >= MIN_BYTES for text in lines], bool)
        return Chances(sums[0].astype(float), sums[1].astype(float), likeliest, other, long)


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
