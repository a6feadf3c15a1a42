"""BLEU, chrF and TER by sacreBLEU's tokenisers and formulas, from statistics for each line."""

from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF
from sacrebleu.metrics.ter import TER

from stillhouse.errors import UserError
from stillhouse.runtime.progress import log
from stillhouse.score import ngrams
from stillhouse.score.ter import count_edits
from stillhouse.text.languages import UNSPACED, base_language
from stillhouse.text.lines import aligned, read_lines

Lines = Sequence[str]
Statistics = NDArray[Any]  # a row for each line; a set of lines is scored by the sum of its rows
TITLES = {"bleu": "BLEU", "chrf": "chrF", "ter": "TER"}
SIGNATURES = {"bleu": "signature", "chrf": "chrf_signature", "ter": "ter_signature"}
_TOKENISERS = {**dict.fromkeys(UNSPACED, "char"), "zh": "zh", "ja": "ja-mecab", "ko": "ko-mecab"}
_TOKENISED_LINES = 100  # as in sacreBLEU
_BLOCK_CHARACTERS = 30_000  # of all texts together, so that counting stays in the cache


def _word_by_word(rules: Callable[[str], str]) -> Callable[[str], str]:
    """Apply sacreBLEU's punctuation rules to each word by itself, so that its cache serves them."""
    return lambda line: " ".join(map(rules, line.replace(" ", " \n ").split("\n")))


class Scorer:
    """Scores outputs against `references`, each a whole translation of the test set."""

    def __init__(self, lang: str, references: Sequence[Lines], tokenize: str | None = None) -> None:
        tokenize = tokenize or _TOKENISERS.get(base_language(lang), "13a")
        if tokenize not in BLEU.TOKENIZERS:
            raise UserError(
                f"unknown tokeniser {tokenize}; choose from {', '.join(BLEU.TOKENIZERS)}"
            )
        try:
            bleu = BLEU(tokenize=tokenize)
        except RuntimeError as error:  # it names the package that the tokeniser lacks
            raise UserError(" ".join(str(error).split())) from None
        if tokenize in ("13a", "zh"):
            tokeniser: Any = bleu.tokenizer
            tokeniser._post_tokenizer = _word_by_word(tokeniser._post_tokenizer)
        asian = base_language(lang) in ("zh", "yue", "ja")
        ter = TER(normalized=asian, asian_support=asian)
        self._metrics: dict[str, Any] = {"bleu": bleu, "chrf": CHRF(), "ter": ter}
        self._references = references
        for metric in self._metrics.values():
            metric.num_refs = len(references)

    def signature(self, metric: str) -> str:
        """Return sacreBLEU's signature for a metric."""
        return str(self._metrics[metric].get_signature())

    def value(self, metric: str, sums: Statistics | list[float]) -> float:
        """Compute a metric from the sums of its line statistics."""
        return float(self._metrics[metric]._compute_score_from_stats(list(sums)).score)

    def score(self, metric: str, output: Lines) -> float:
        """Compute a metric for one output."""
        return self.value(metric, self.statistics(metric, [output])[0].sum(0))

    def statistics(self, metric: str, outputs: Sequence[Lines]) -> Statistics:
        """Count a metric's statistics for each line of each output."""
        implementation, lines = self._metrics[metric], len(self._references[0])
        for output in outputs:
            if len(output) != lines:
                raise UserError(f"{len(output):,} lines of output for {lines:,} references")
        texts = [
            list(map(implementation._preprocess_segment, text))
            for text in (*self._references, *outputs)
        ]
        if metric == "ter":
            return self._count_edits(texts)
        size = max(1, _BLOCK_CHARACTERS * lines // (1 + sum(len(n) for t in texts for n in t)))
        blocks = ([text[at : at + size] for text in texts] for at in range(0, lines, size))
        count = self._count_words if metric == "bleu" else self._count_letters
        return np.concatenate(list(map(count, blocks)), axis=1)

    def _count_edits(self, texts: list[list[str]]) -> Statistics:
        """Count each line's fewest edits to any reference, and its references' mean length."""
        words = [[line.split() for line in text] for text in texts]
        references = list(zip(*words[: len(self._references)], strict=True))
        return np.array(
            [
                [
                    (
                        min(count_edits(line, each) for each in its_references),
                        fmean(map(len, its_references)),
                    )
                    for line, its_references in zip(output, references, strict=True)
                ]
                for output in words[len(self._references) :]
            ]
        )

    def _count_words(self, texts: list[list[str]]) -> Statistics:
        orders = self._metrics["bleu"].max_ngram_order
        return ngrams.bleu_statistics(texts, len(self._references), orders)

    def _count_letters(self, texts: list[list[str]]) -> Statistics:
        """Count chrF's statistics, for each line against the reference that suits it best."""
        chrf = self._metrics["chrf"]
        found = ngrams.chrf_statistics(texts, len(self._references), chrf.char_order)
        if len(found) == 1:
            return np.asarray(found[0])
        scores = list(map(chrf._compute_f_score, found.reshape(-1, found.shape[-1]).tolist()))
        best = np.reshape(scores, found.shape[:-1]).argmax(0)
        return np.asarray(np.take_along_axis(found, best[None, ..., None], 0)[0])


def warn_if_tokenised(output: Lines, name: str) -> None:
    """Warn of an output in which many lines end in a tokenised full stop, as sacreBLEU does."""
    count = sum(line.rstrip().endswith(" .") for line in output)
    if count >= _TOKENISED_LINES:
        log.warning(
            f"warning: {count:,} lines of {name} end in a tokenised full stop (' .'). BLEU on "
            "tokenised text cannot be compared with other scores; detokenise the text first."
        )


def read_columns(paths: Sequence[Path]) -> list[Lines]:
    """Read files that must have the same number of lines."""
    rows = aligned([read_lines(path) for path in paths], [str(path) for path in paths])
    if not (columns := list(zip(*rows, strict=True))):
        raise UserError(f"{paths[0]} is empty")
    return list(columns)
