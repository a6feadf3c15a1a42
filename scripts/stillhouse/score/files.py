"""Score files of translations: `stillhouse score`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from stillhouse.score import bootstrap
from stillhouse.score.metrics import SIGNATURES, Lines, Scorer, read_columns, warn_if_tokenised


def score_files(
    outputs: Sequence[Path],
    references: Sequence[Path],
    lang: str,
    tokenize: str | None = None,
    ter: bool = False,
    paired: bool = False,
) -> list[dict[str, Any]]:
    """Score each output file against the references, and return a row for each.

    With `paired`, each score has its interval, and its p-value against the first output.
    """
    columns = read_columns([*references, *outputs])
    scorer = Scorer(lang, columns[: len(references)], tokenize)
    for output, lines in zip(outputs, columns[len(references) :], strict=True):
        warn_if_tokenised(lines, str(output))
    rows = score_outputs(scorer, columns[len(references) :], ter, paired)
    return [{"system": str(output), **row} for output, row in zip(outputs, rows, strict=True)]


def score_outputs(
    scorer: Scorer, outputs: Sequence[Lines], ter: bool = False, paired: bool = False
) -> list[dict[str, Any]]:
    """Score translations that are in memory, as `score_files` does."""
    rows: list[dict[str, Any]] = [{} for _ in outputs]
    for metric in ["bleu", "chrf"] + ["ter"] * ter:
        statistics = scorer.statistics(metric, outputs)
        for row, values in zip(rows, statistics, strict=True):
            row[metric], row[SIGNATURES[metric]] = (
                scorer.value(metric, values.sum(0)),
                scorer.signature(metric),
            )
        samples = [bootstrap.resampled(scorer, metric, values) for values in statistics if paired]
        for row, values in zip(rows, samples, strict=False):
            row[f"{metric}_ci"] = bootstrap.interval(values)
            if row is not rows[0]:
                row[f"{metric}_p"] = bootstrap.p_value(
                    row[metric] - rows[0][metric], values, samples[0]
                )
    return rows
