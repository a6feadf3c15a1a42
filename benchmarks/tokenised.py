"""Multi30k test2016 scored as the published 41.02 was: lower-cased, with Moses's tokeniser."""

from pathlib import Path

from sacrebleu import BLEU
from sacremoses import MosesPunctNormalizer, MosesTokenizer

from benchmarks.common import Row, lines_of, row
from stillhouse.text import read_lines

PUBLISHED_BLEU, PUBLISHED_LENGTH = 41.02, 12_103
SYSTEMS = {
    "One model, the 29,000 pairs only": "multi30k/en-de/translations/baseline",
    "The teacher, with back-translation": "multi30k/en-de/translations/teacher",
    "The ensemble of both": "efficiency/en-de/translations/teachers",
}


def measure() -> list[Row]:
    normaliser, tokeniser = MosesPunctNormalizer("de"), MosesTokenizer("de")

    def tokenised(lines: list[str]) -> list[str]:
        return [tokeniser.tokenize(normaliser.normalize(n.lower()), return_str=True) for n in lines]

    reference = tokenised(lines_of("test", "de"))
    metric = BLEU(tokenize="none", force=True, references=[reference])
    rows = [row("Reference length", "words", len(" ".join(reference).split()), PUBLISHED_LENGTH)]
    for what, folder in SYSTEMS.items():
        output = tokenised(list(read_lines(Path("results", folder, "test2016.txt"))))
        rows.append(row(what, "BLEU", metric.corpus_score(output, None).score, PUBLISHED_BLEU))
    return rows
