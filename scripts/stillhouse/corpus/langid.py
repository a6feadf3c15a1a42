"""Language id with fastText."""

from collections.abc import Sequence
from pathlib import Path

import fasttext

from stillhouse.corpus.fetch import DOWNLOAD_FILE, file_of
from stillhouse.corpus.folder import column_of, langs_of
from stillhouse.errors import UserError
from stillhouse.languages import base_language, close_languages
from stillhouse.text import normalise, sample_lines, write_lines

MIN_BYTES = 25  # a shorter line says too little
_LABEL = "__label__"
_CONFIDENT = 0.6  # another language must be this likely,
_POSSIBLE = 0.02  # and the expected one less likely than this
_TRAINING_LINES = 50_000  # of each language


class LanguageId:
    def __init__(self, model: Path) -> None:
        try:
            self._model = fasttext.load_model(str(file_of(model)))
        except ValueError as error:
            raise UserError(f"not a fastText model: {error}") from None
        self._language = {
            label: base_language(label.removeprefix(_LABEL)) for label in self._model.get_labels()
        }

    def guess(self, lines: Sequence[str]) -> list[dict[str, float]]:
        """Each line's possible languages with their probabilities."""
        texts = [line.lower().replace("\n", " ") for line in lines]
        labels, chances = self._model.predict(texts, k=-1, threshold=_POSSIBLE)
        return [
            {self._language[label]: chance for label, chance in zip(*found, strict=True)}
            for found in zip(labels, chances, strict=True)
        ]

    def foreign(self, lines: Sequence[str], lang: str) -> set[int]:
        """The numbers of the lines that are clearly not in `lang`."""
        accepted = close_languages(lang)
        if accepted.isdisjoint(self._language.values()):
            raise UserError(
                f"the language-id model does not know {lang}; set `clean: {{language_id: train}}`"
            )
        judged = [i for i, line in enumerate(lines) if len(line.encode()) >= MIN_BYTES]
        guesses = self.guess([lines[i] for i in judged])
        return {
            number
            for number, guess in zip(judged, guesses, strict=True)
            if accepted.isdisjoint(guess) and max(guess.values(), default=0) >= _CONFIDENT
        }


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
        epoch=max(2, min(50, 60_000 // max(1, len(examples)))),
        thread=1,  # more would make the result vary
        verbose=0,
    )
    model.save_model(str(out / DOWNLOAD_FILE))
    text.unlink()
