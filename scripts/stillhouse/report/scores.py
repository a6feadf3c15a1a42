"""The tables of scores: by test set, across pairs, and by sentence length."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from stillhouse.config.sweep import SECTIONS, as_word
from stillhouse.report.formats import Shown, figures, read_table, shown, write_table
from stillhouse.score import bootstrap
from stillhouse.score.evaluate import SCORES_FILE
from stillhouse.score.metrics import SIGNATURES, TITLES

Row = dict[str, Any]
_COLUMNS = [
    *("pair", "system", "test", "bleu", "chrf", "words_per_second", "size_mb"),
    *("beam", "engine", "device", "signature", "chrf_signature"),
    *("ter", "ter_signature", "comet", "perplexity", "wrong_language", "baseline"),
    *(f"{metric}_{figure}" for metric in TITLES for figure in ("ci", "p", "best")),
    *("seeds", "bleu_mean", "bleu_spread"),
]
_VALID_TITLES = {"valid BLEU": "valid_bleu", "valid perplexity": "valid_perplexity"}


def _read(scores: list[Path], rows: list[Row]) -> list[Row]:
    """Read the scores. Folders with equal row names, such as COMET's, add to one row."""
    found: dict[str, Row] = {}
    for folder, row in zip(scores, rows, strict=True):
        found.setdefault(str(row), dict(row)).update(json.loads((folder / SCORES_FILE).read_text()))
    return list(found.values())


def _p_value(one: Row, other: Row, metric: str) -> float:
    samples = (row["resampled"][metric] for row in (one, other))
    return bootstrap.p_value(one[metric] - other[metric], *samples)


def _compare(rows: list[Row], baseline: str | None) -> None:
    """Add the intervals, p-values and seeds of one test set's rows."""
    systems = [row for row in rows if row["of"]]
    base = next((row for row in systems if row["system"] == baseline), None)
    for metric in TITLES:
        for row in rows:
            row[f"{metric}_ci"] = bootstrap.interval(row["resampled"][metric])
            if base and row["of"] and row is not base:
                row[f"{metric}_p"], row["baseline"] = _p_value(row, base, metric), baseline
        if systems:
            top = (min if metric == "ter" else max)(rows, key=lambda row: row[metric])
            gaps = [_p_value(top, row, metric) for row in rows if row["of"] != top["of"]]
            rivals = len(gaps) - 1  # one gap is to `copy`
            real = top["of"] and rivals > 0 and max(gaps) < bootstrap.LEVEL
            top[f"{metric}_best"] = bool(real)
    for row in systems:
        runs = pd.Series([each["bleu"] for each in systems if each["of"] == row["system"]])
        if len(runs) > 1:
            row |= {"seeds": len(runs), "bleu_mean": runs.mean(), "bleu_spread": runs.std()}


def _add_sweeps(table: pd.DataFrame, sweeps: dict[str, Row], validation: list[Row]) -> pd.DataFrame:
    """Add the swept settings and the validation scores to a table that has the column `of`.

    `chosen` marks the member of each sweep that does best on validation, on average over its seeds.
    """
    valid = pd.DataFrame(validation, columns=["pair", "system", "bleu", "perplexity"])
    valid = valid.set_index(["pair", "system"]).astype(float).add_prefix("valid_")
    table = table.join(pd.DataFrame.from_dict(sweeps, orient="index"), on="of")
    table = table.join(valid, on=["pair", "system"])
    merit = table.valid_bleu.fillna(-table.valid_perplexity)
    merit = merit.groupby([table.pair, table.of]).transform("mean")
    return table.assign(chosen=merit == merit.groupby([table.pair, table.sweep]).transform("max"))


def _show_sweeps(table: pd.DataFrame) -> dict[str, pd.Series]:
    """Return the columns of the swept settings and the validation scores, if the table has them."""
    if "sweep" not in table:
        return {}
    keys = [key for key in table.columns if key.startswith(SECTIONS)]
    titles = [key.rpartition(".")[2] for key in keys]
    titles = titles if len(set(titles)) == len(keys) else keys
    cells = (table[key].map(as_word, na_action="ignore") for key in keys)
    columns = dict(zip(titles, cells, strict=True))
    return columns | {title: figures(table[name]) for title, name in _VALID_TITLES.items()}


def write_scores(
    out: list[Path],
    scores: list[Path],
    rows: list[Row],
    baseline: str | None,
    sweeps: dict[str, Row] | None = None,
    validation: list[Path] | None = None,
    validation_rows: list[Row] | None = None,
) -> None:
    """Write the table of all scores, with intervals and p-values against `baseline`.

    `rows` has the pair, system and test set of each folder in `scores`. Its key `of` is the system
    that the row is one seed of. `sweeps` has the cells of each swept system's settings, and
    `validation` its scores on the validation set.
    """
    found = _read(scores, rows)
    for test in dict.fromkeys((row["pair"], row["test"]) for row in found):
        _compare([r for r in found if (r["pair"], r["test"]) == test and "bleu" in r], baseline)
    table = pd.DataFrame(found, columns=[*_COLUMNS, "of"])
    if sweeps:
        table = _add_sweeps(table, sweeps, _read(validation or [], validation_rows or []))
    table = table.drop(columns="of")
    digits = {name: 3 if str(name).endswith("_p") else 2 for name in table.select_dtypes("number")}
    table = table.round(digits | {"words_per_second": 0})
    table = table.astype(dict.fromkeys(("words_per_second", "beam", "seeds"), "Int64"))
    for metric in TITLES:
        table[f"{metric}_best"] = table[f"{metric}_best"].eq(True)
    write_table(out, table, show_scores(table))


def show_scores(table: pd.DataFrame) -> Shown:
    """Format the table of scores for people to read."""

    def with_error(value: str, error: str) -> pd.Series:
        return (figures(table[value]) + " ± " + figures(table[error])).where(table[value].notna())

    columns = {name: table[name] for name in ("pair", "test", "system")} | _show_sweeps(table)
    columns |= {"BLEU": with_error("bleu", "bleu_ci"), "p": figures(table.bleu_p, ".3f")}
    columns |= {"over seeds": with_error("bleu_mean", "bleu_spread")}
    named = {"chrF": "chrf", "TER": "ter", "COMET": "comet", "perplexity": "perplexity"}
    columns |= {title: figures(table[name]) for title, name in named.items()}
    columns["% wrong language"] = figures(table.wrong_language)
    columns["words/s"] = figures(table.words_per_second, ",.0f")
    columns |= {"MB": figures(table.size_mb), "beam": figures(table.beam, ".0f")}
    notes = ["± is the 95% interval, or over seeds the standard deviation."]
    notes[0] += " Bold is better than every other system at p < 0.05."
    for name in table.baseline.dropna().unique():
        notes[0] += f" p is for BLEU against `{name}`, by paired bootstrap."
    for pair, *signatures in (
        table[["pair", *SIGNATURES.values()]].dropna().drop_duplicates().to_numpy()
    ):
        each = zip(TITLES.values(), signatures, strict=True)
        notes.append(f"{pair}: " + ", ".join(f"{title} `{text}`" for title, text in each))
    bold = {title: table[f"{name}_best"] for name, title in TITLES.items()}
    if "sweep" in table:
        bold |= {title: table.chosen & table[name].notna() for title, name in _VALID_TITLES.items()}
        notes.insert(1, "Choose within a sweep by its validation score, whose best is in bold.")
    return shown(columns, bold, notes)


def write_summary(out: list[Path], scores: Path) -> None:
    """Write each system's BLEU on every test set, and its mean where it has them all."""
    table = read_table(scores).dropna(subset="bleu")
    table["column"] = table.pair + " " + table.test
    order = {"index": table.system.unique(), "columns": table.column.unique()}
    bleu, best = (
        table.pivot(index="system", columns="column", values=v) for v in ("bleu", "bleu_best")
    )
    bleu, best = (each.reindex(**order).reset_index(names="system") for each in (bleu, best))
    bleu["mean"] = bleu[order["columns"]].mean(axis=1, skipna=False).round(2)
    columns = {
        name: bleu[name] if name == "system" else figures(bleu[name]) for name in bleu.columns
    }
    bold = {name: best[name].eq(True) for name in order["columns"]}
    write_table(out, bleu, shown(columns, bold, ["BLEU. The scores table has the signatures."]))


def write_lengths(out: list[Path], scores: list[Path], rows: list[Row]) -> None:
    """Write BLEU by the length of the source."""
    found = [row | part for row in _read(scores, rows) for part in row.get("by_length", [])]
    names = ["pair", "test", "system", "words", "lines"]
    table = pd.DataFrame(found, columns=[*names, "bleu"]).round(2)
    columns = {name: table[name] for name in names} | {"BLEU": figures(table.bleu)}
    write_table(out, table, shown(columns, notes=["By the words in the source line."]))
