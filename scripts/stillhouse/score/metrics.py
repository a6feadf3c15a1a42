"""BLEU and chrF from sacreBLEU, with the tokeniser that the language needs."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypedDict

from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

from stillhouse.errors import UserError
from stillhouse.languages import UNSPACED, base_language
from stillhouse.text import aligned, read_lines

_TOKENISERS = {**dict.fromkeys(UNSPACED, "char"), "zh": "zh", "ja": "ja-mecab", "ko": "ko-mecab"}


class Scores(TypedDict):
    bleu: float
    chrf: float
    signature: str
    chrf_signature: str


def bleu_metric(lang: str, references: Sequence[Sequence[str]], tokenize: str | None) -> BLEU:
    """BLEU against `references`, each a whole translation of the test set."""
    tokenize = tokenize or _TOKENISERS.get(base_language(lang), "13a")
    if tokenize not in BLEU.TOKENIZERS:
        raise UserError(f"unknown tokeniser {tokenize}; choose from {', '.join(BLEU.TOKENIZERS)}")
    try:
        return BLEU(tokenize=tokenize, references=references)
    except RuntimeError as error:  # it names the package that the tokeniser lacks
        raise UserError(" ".join(str(error).split())) from None


class Scorer:
    """Scores any number of outputs, reading the references once."""

    def __init__(
        self, lang: str, references: Sequence[Sequence[str]], tokenize: str | None = None
    ) -> None:
        self._lines = len(references[0])
        self._bleu = bleu_metric(lang, references, tokenize)
        self._chrf = CHRF(references=references)

    def score(self, output: Sequence[str]) -> Scores:
        if len(output) != self._lines:
            raise UserError(f"{len(output):,} lines of output for {self._lines:,} references")
        return {
            "bleu": self._bleu.corpus_score(output, None).score,
            "chrf": self._chrf.corpus_score(output, None).score,
            "signature": str(self._bleu.get_signature()),
            "chrf_signature": str(self._chrf.get_signature()),
        }


def score_files(
    outputs: Sequence[Path], references: Sequence[Path], lang: str, tokenize: str | None = None
) -> list[Scores]:
    paths = [*references, *outputs]
    rows = aligned([read_lines(path) for path in paths], [str(path) for path in paths])
    columns = list(zip(*rows, strict=True))
    if not columns:
        raise UserError(f"{references[0]} is empty")
    scorer = Scorer(lang, columns[: len(references)], tokenize)
    return [scorer.score(output) for output in columns[len(references) :]]
