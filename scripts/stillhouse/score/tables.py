"""The experiment's tables."""

import json
from pathlib import Path

import pandas as pd

from stillhouse.corpus.funnel import read_counts
from stillhouse.score.evaluate import SCORES_FILE
from stillhouse.text import atomic

_COLUMNS = [
    *("pair", "system", "test", "bleu", "chrf", "words_per_second", "size_mb"),
    *("beam", "engine", "device", "signature", "chrf_signature"),
]
_SHOWN = {
    "pair": "pair",
    "test": "test",
    "system": "system",
    "bleu": "BLEU",
    "chrf": "chrF",
    "words_per_second": "words/s",
    "size_mb": "MB",
    "beam": "beam",
}


def write_scores(out: list[Path], scores: list[Path], rows: list[dict[str, str]]) -> None:
    """Write the table as TSV and as Markdown. `rows` names each of `scores`."""
    found = [json.loads((folder / SCORES_FILE).read_text()) for folder in scores]
    table = pd.DataFrame([a | b for a, b in zip(rows, found, strict=True)], columns=_COLUMNS)
    table = table.round({"bleu": 2, "chrf": 2, "words_per_second": 0, "size_mb": 2})
    table = table.astype({"words_per_second": "Int64", "beam": "Int64"})
    with atomic(out[0]) as tsv, atomic(out[1]) as markdown:
        table.to_csv(tsv, sep="\t", index=False)
        markdown.write_text(readable(table))


def readable(table: pd.DataFrame) -> str:
    shown = table[list(_SHOWN)].astype(object).where(table.notna(), None).rename(columns=_SHOWN)
    text = shown.to_markdown(index=False, floatfmt=".1f", intfmt=",", missingval="")
    signatures = table[["pair", "signature", "chrf_signature"]].drop_duplicates()
    notes = [f"{pair}: BLEU `{bleu}`, chrF `{chrf}`" for pair, bleu, chrf in signatures.to_numpy()]
    return "\n\n".join([text, *notes]) + "\n"


def write_counts(
    out: list[Path], steps: list[Path], rows: list[dict[str, list[str] | str]]
) -> None:
    """Write how many lines each step kept and dropped. `rows` names each step and its corpora."""
    counts = [
        (row["languages"], row["step"], row["corpora"][corpus], reason, lines)
        for folder, row in zip(steps, rows, strict=True)
        for corpus, reasons in read_counts(folder).items()
        for reason, lines in sorted(reasons.items(), key=lambda item: -item[1])
    ]
    table = pd.DataFrame(counts, columns=["languages", "step", "corpus", "outcome", "lines"])
    with atomic(out[0]) as tsv:
        table.to_csv(tsv, sep="\t", index=False)
