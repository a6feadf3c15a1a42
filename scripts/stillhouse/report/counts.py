"""The table of what each job kept and dropped."""

from pathlib import Path
from typing import Any

import pandas as pd

from stillhouse.corpus.dropped import as_text
from stillhouse.corpus.funnel import SAMPLES, read_outcomes
from stillhouse.text.lines import atomic


def write_counts(
    out: list[Path], texts: list[Path], rows: list[tuple[str, str, str, list[str]]]
) -> None:
    """Tabulate what each job kept and dropped.

    For each of `texts`, `rows` has its languages, its rule, its job's name and its corpora.
    A corpus that several jobs read has rows for each; only the shards of one job are added up.
    """
    keys = ["languages", "corpus", "step", "job", "outcome"]
    found = [
        (languages, corpora[corpus], rule, job, reason, count, samples)
        for folder, (languages, rule, job, corpora) in zip(texts, rows, strict=True)
        for corpus, reason, count, samples in sorted(read_outcomes(folder))
    ]
    table = pd.DataFrame(found, columns=[*keys, "lines", "samples"])
    table = table.groupby(keys, sort=False, as_index=False).sum()  # over the shards
    for number in range(SAMPLES):
        table[f"sample_{number + 1}"] = [as_text("".join(s[number:][:1])) for s in table.samples]
    table["order"] = table.groupby(keys[:4], sort=False).ngroup()
    table = table.sort_values(
        [*keys[:2], "order", "lines", "outcome"], ascending=[True] * 3 + [False, True]
    )
    table = table.drop(columns=["samples", "order"])
    table["job"] = table.pop("job")
    with atomic(out[0]) as tsv:
        table.to_csv(tsv, sep="\t", index=False)


def read_counts(tsv: Path) -> list[dict[Any, Any]]:
    """Read the rows, with their samples as they were."""
    table = pd.read_csv(tsv, sep="\t", dtype=str, na_filter=False).astype({"lines": int})
    table["samples"] = [
        [cell[1:] if as_text(cell[1:]) == cell else cell for cell in cells if cell]
        for cells in table.filter(like="sample_").to_numpy()
    ]
    return table.to_dict("records")
