"""Translate a test set with a model as it is shipped, and score the result."""

import json
import shutil
import time
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from stillhouse.corpus.folder import column_of, lines_in
from stillhouse.errors import UserError
from stillhouse.model.folder import size_mb
from stillhouse.runtime.hardware import Compute
from stillhouse.score.bootstrap import resampled
from stillhouse.score.metrics import SIGNATURES, Scorer, Statistics, warn_if_tokenised
from stillhouse.text.languages import close_languages
from stillhouse.text.lines import aligned, atomic, read_lines, write_lines
from stillhouse.text.sentences import count_words

OUTPUT_FILE = "translations.txt"
SCORES_FILE = "scores.json"
_SPEED_FILE = "speed.json"
_LENGTH_CUTS = (0.25, 0.5, 0.75, 0.9)  # quantiles


def translate_test(out: Path, model: Path, test: Path, compute: Compute) -> None:
    """Translate a test set, and record the speed.

    On a CPU, speed is taken on one thread by processor time, which other jobs barely move.
    """
    from stillhouse.decode.translator import Translator

    translator = Translator(model, threads=1, gpu=compute.gpu)
    lang = translator.info.source
    lines = list(column_of(test, lang))
    translator.translate(lines[:8])
    clock = time.perf_counter if compute.gpu else time.process_time
    started = clock()
    translations = translator.translate(lines)
    seconds = clock() - started
    write_lines(out / OUTPUT_FILE, translations)
    speed = {
        "words_per_second": sum(count_words(line, lang) for line in lines) / seconds,
        "size_mb": size_mb(model),
        "beam": translator.beam,
        "engine": translator.info.engine,
        "device": "gpu" if compute.gpu else "cpu",
    }
    (out / _SPEED_FILE).write_text(json.dumps(speed))


def take_output(out: Path, file: Path, test: Path) -> None:
    """Copy another system's translation of a test set, after checking its number of lines."""
    lines = list(read_lines(file))
    if len(lines) != lines_in(test):
        raise UserError(f"{file} has {len(lines):,} lines, and the test set {lines_in(test):,}")
    write_lines(out / OUTPUT_FILE, lines)
    (out / _SPEED_FILE).write_text("{}")


def score_test(
    out: Path,
    test: Path,
    source: str,
    target: str,
    translated: Path | None = None,
    references: list[Path] | None = None,
    language_id: Path | None = None,
) -> None:
    """Write a translation's scores, with their resamples and BLEU by length.

    Without translations, it scores the source itself. `references` are further ones.
    """
    sources, files = list(column_of(test, source)), references or []
    output = list(read_lines(translated / OUTPUT_FILE)) if translated else sources
    if translated:
        warn_if_tokenised(output, "the translation")
    columns = [column_of(test, target), *map(read_lines, files)]
    rows = aligned(columns, ["the test set", *map(str, files)])
    scorer = Scorer(target, list(zip(*rows, strict=True)))
    scores: dict[str, Any] = (
        json.loads((translated / _SPEED_FILE).read_text()) if translated else {}
    )
    statistics = {metric: scorer.statistics(metric, [output])[0] for metric in SIGNATURES}
    for metric, counts in statistics.items():
        scores |= {
            metric: scorer.value(metric, counts.sum(0)),
            SIGNATURES[metric]: scorer.signature(metric),
        }
    scores["resampled"] = {
        metric: resampled(scorer, metric, counts) for metric, counts in statistics.items()
    }
    lengths = np.array([count_words(line, source) for line in sources])
    scores["by_length"] = _by_length(scorer, statistics["bleu"], lengths)
    if language_id:
        from stillhouse.corpus.langid import LanguageId

        right = {"", *close_languages(target)}  # a line too short to tell has no label
        labels = LanguageId(language_id).labels(output)
        scores["wrong_language"] = 100 * fmean(label not in right for label in labels)
    (out / SCORES_FILE).write_text(json.dumps(scores))


def _by_length(scorer: Scorer, bleu: Statistics, lengths: Statistics) -> list[dict[str, Any]]:
    groups = np.searchsorted(np.quantile(lengths, _LENGTH_CUTS), lengths)
    return [
        {
            "words": f"{lengths[members].min()}-{lengths[members].max()}",
            "lines": int(members.sum()),
            "bleu": scorer.value("bleu", bleu[members].sum(0)),
        }
        for members in (groups == group for group in np.unique(groups))
    ]


def publish_output(out: list[Path], translated: Path) -> None:
    """Copy a test set's translation to where users look for it."""
    with atomic(out[0]) as partial:
        shutil.copyfile(translated / OUTPUT_FILE, partial)
