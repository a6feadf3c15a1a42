"""Tune `min_length` for a model whose translations are too short."""

from dataclasses import replace
from pathlib import Path

from stillhouse.corpus.folder import column_of
from stillhouse.decode.translator import Translator
from stillhouse.model.folder import ModelInfo
from stillhouse.runtime.progress import log
from stillhouse.score.metrics import Scorer
from stillhouse.subwords.vocabulary import MODEL_FILE, Vocabulary
from stillhouse.text.lines import sample_lines

_LINES = 200
_TOO_SHORT = 0.9  # of the references' characters
_STEPS = (0.6, 0.7, 0.8, 0.9, 1.0, 1.1)  # of the references' pieces for each source piece
_MOST = 2.5  # which leaves room to end before `output_limit`


def tuned_min_length(folder: Path, info: ModelInfo, valid: Path) -> float:
    """Find the value with the best validation chrF, or 0 if the output is long enough without.

    chrF rewards padding, so no value is taken that makes the output longer than the references.
    """
    rows = zip(column_of(valid, info.source), column_of(valid, info.target), strict=True)
    sources, references = map(list, zip(*sample_lines(rows, _LINES), strict=True))
    scorer, encode = Scorer(info.target, [references]), Vocabulary(folder / MODEL_FILE).encode

    def tried(value: float) -> tuple[float, float]:
        replace(info, min_length=value).save(folder)
        output = Translator(folder).translate(sources)
        length = sum(map(len, output)) / max(1, sum(map(len, references)))
        chrf = scorer.score("chrf", output)
        log.info(f"min_length {value}: validation chrF {chrf:.1f}, length ratio {length:.2f}")
        return chrf, length

    chrf, length = tried(0.0)
    if length >= _TOO_SHORT:
        return 0.0
    usual = sum(map(len, encode(references))) / max(1, sum(map(len, encode(sources))))
    scores = {0.0: chrf}
    for value in (round(min(step * usual, _MOST), 2) for step in _STEPS):
        chrf, length = tried(value)
        if length > 1:
            break
        scores[value] = chrf
    return max(scores, key=scores.__getitem__)
