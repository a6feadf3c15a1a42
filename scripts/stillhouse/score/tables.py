"""The experiment's tables."""

import json
from pathlib import Path

import pandas as pd

from stillhouse.corpus.funnel import SAMPLES, read_outcomes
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
    """Write what each step kept and dropped. `rows` names each step and its corpora."""
    keys = ["languages", "corpus", "step", "outcome"]
    found = [
        (row["languages"], row["corpora"][corpus], row["step"], reason, count, samples)
        for folder, row in zip(steps, rows, strict=True)
        for corpus, reason, count, samples in sorted(read_outcomes(folder))
    ]
    table = pd.DataFrame(found, columns=[*keys, "lines", "samples"])
    table = table.groupby(keys, sort=False, as_index=False).sum()  # over the shards
    for number in range(SAMPLES):
        table[f"sample_{number + 1}"] = [_as_text("".join(s[number:][:1])) for s in table.samples]
    table["order"] = table.groupby(keys[:3], sort=False).ngroup()
    table = table.sort_values(
        [*keys[:2], "order", "lines", "outcome"], ascending=[True] * 3 + [False, True]
    )
    table = table.drop(columns=["samples", "order"])
    with atomic(out[0]) as tsv:
        table.to_csv(tsv, sep="\t", index=False)


def _as_text(cell: str) -> str:
    """A spreadsheet takes a cell that begins with one of these signs for a formula."""
    return f"'{cell}" if cell.startswith(tuple("=+-@")) else cell
