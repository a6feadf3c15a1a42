"""Multi30k test2016 scored as the published 41.02 was: lower-cased, with Moses's tokeniser."""

from pathlib import Path

from sacrebleu import BLEU
from sacremoses import MosesPunctNormalizer, MosesTokenizer

from benchmarks.common import Row, lines_of, row
from stillhouse.text.lines import read_lines

PUBLISHED_BLEU, PUBLISHED_LENGTH = 41.02, 12_103
FOLDER = Path("results/stronger/en-de/translations")


def measure() -> list[Row]:
    normaliser, tokeniser = MosesPunctNormalizer("de"), MosesTokenizer("de")

    def tokenised(lines: list[str]) -> list[str]:
        return [tokeniser.tokenize(normaliser.normalize(n.lower()), return_str=True) for n in lines]

    reference = tokenised(lines_of("test", "de"))
    metric = BLEU(tokenize="none", force=True, references=[reference])
    rows = [row("Reference length", "words", len(" ".join(reference).split()), PUBLISHED_LENGTH)]
    for folder in sorted(FOLDER.iterdir()):
        output = tokenised(list(read_lines(folder / "test2016.txt")))
        rows.append(
            row(folder.name, "BLEU", metric.corpus_score(output, None).score, PUBLISHED_BLEU)
        )
    return rows
