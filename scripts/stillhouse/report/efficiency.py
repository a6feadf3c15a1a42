"""The tables of what models cost: to run, on real input, and to train."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from stillhouse.config.schema import Budget
from stillhouse.model.folder import read_model_info
from stillhouse.report.formats import Shown, figures, read_table, shown, write_table
from stillhouse.score import bootstrap
from stillhouse.score.measure import MEASURES_FILE
from stillhouse.score.robustness import ROBUSTNESS_FILE

Row = dict[str, Any]
_EFFICIENCY = [
    *("pair", "system", "engine", "weights", "beam", "valid_bleu", "bleu", "words_per_second"),
    *("latency_ms", "latency_95_ms", "memory_mb", "size_mb", "load_seconds", "pareto", "picked"),
    *("candidate", "against", "device", "pick_p"),
]
_SAME_SPEED = 0.9  # of the fastest: timings differ by that much from run to run
_ROBUSTNESS = [
    *("pair", "system", "input", "chrf", "loss", "intact"),
    *("chrf_alone", "loss_alone", "intact_alone", "lines"),
]


def on_front(table: pd.DataFrame) -> pd.Series:
    """Mark the rows that no other matches in both speed and validation BLEU and beats in one."""
    points = table[["words_per_second", "valid_bleu"]].to_numpy()
    beaten = [((points >= point).all(1) & (points > point).any(1)).any() for point in points]
    return ~pd.Series(beaten, table.index, bool)


def _rivals(table: pd.DataFrame, budget: Budget, reference: float) -> pd.DataFrame:
    """Keep the candidates within the budget, and with a `bleu_loss` only the fastest of them."""
    fits = table[table.candidate]
    if budget.megabytes:
        fits = fits[fits.size_mb <= budget.megabytes]
    if budget.latency_ms:
        fits = fits[fits.latency_95_ms <= budget.latency_ms]
    if budget.bleu_loss is not None:
        fits = fits[reference - fits.valid_bleu <= budget.bleu_loss]
        fits = fits[fits.words_per_second >= _SAME_SPEED * fits.words_per_second.max()]
    return fits


def pick(table: pd.DataFrame, budget: Budget, reference: float) -> str | None:
    """Choose the student to ship for one pair, if any is within the budget."""
    rivals, order = _rivals(table, budget, reference), ["valid_bleu", "words_per_second"]
    return next(iter(rivals.sort_values(order, ascending=False).system), None)


def _p_values(rivals: pd.DataFrame, picked: str | None) -> dict[str, float]:
    """Test the pick's validation BLEU against each rival's, by paired bootstrap."""
    if picked is None or "valid_resampled" not in rivals:  # older measurements lack it
        return {}
    bleu, samples = (rivals.set_index("system")[n] for n in ("valid_bleu", "valid_resampled"))
    return {
        name: bootstrap.p_value(bleu[picked] - bleu[name], samples[picked], samples[name])
        for name in bleu.index.drop(picked)
    }


def write_efficiency(
    out: list[Path], measures: list[Path], scores: Path, rows: list[list[Row]], budget: Budget
) -> None:
    """Write each model's speed, size and BLEU on the first test set, and mark the one to ship.

    `measures` has a folder for each pair, and `rows` names the models in each.
    """
    tested = read_table(scores).drop_duplicates(["pair", "system"])[["pair", "system", "bleu"]]
    pairs = []
    for folder, names in zip(measures, rows, strict=True):
        found = zip(names, json.loads((folder / MEASURES_FILE).read_text()), strict=True)
        timed = pd.DataFrame([row | figures for row, figures in found]).merge(tested, "left")
        timed["candidate"] |= not timed.candidate.any()
        bleu = timed.set_index("system").valid_bleu
        against = str(budget.against if budget.against in bleu.index else bleu.idxmax())
        picked = pick(timed, budget, bleu[against])
        p_values = _p_values(_rivals(timed, budget, bleu[against]), picked)
        timed = timed.assign(picked=timed.system == picked, pick_p=timed.system.map(p_values))
        pairs.append(timed.assign(pareto=on_front(timed), against=against))
    table = pd.concat(pairs, ignore_index=True) if pairs else pd.DataFrame(columns=_EFFICIENCY)
    digits = dict.fromkeys(_EFFICIENCY, 2) | {"words_per_second": 0, "memory_mb": 0, "pick_p": 3}
    table = table[_EFFICIENCY].round(digits)
    table = table.astype({"words_per_second": int, "memory_mb": int})
    write_table(out, table, show_efficiency(table))


def show_efficiency(table: pd.DataFrame) -> Shown:
    """Lay out the efficiency table for people."""
    verdicts = table.pareto.map({True: "front"}).astype(object)
    verdicts = verdicts.mask(table.pick_p >= bootstrap.LEVEL, "tie")
    table = table.assign(verdict=verdicts.mask(table.picked.eq(True), "ship"))
    columns = {n: table[n] for n in ("pair", "system", "verdict", "engine", "weights", "beam")}
    for title, name, form in (
        ("valid BLEU", "valid_bleu", ".1f"),
        ("test BLEU", "bleu", ".1f"),
        ("words/s", "words_per_second", ",.0f"),
        ("median ms", "latency_ms", ".1f"),
        ("95% ms", "latency_95_ms", ".1f"),
        ("peak MB", "memory_mb", ",.0f"),
        ("size MB", "size_mb", ".1f"),
        ("load s", "load_seconds", ".2f"),
    ):
        columns[title] = figures(table[name], form)
    notes = [
        f"Timed on {device}, on the validation set. Latency is for one sentence, and loading ends "
        "with the first translation. `front` marks the Pareto front, `ship` the pick, and `tie` a "
        "student whose validation BLEU is within the noise of the pick's."
        for device in table.device.unique()
    ]
    return shown(columns, {"system": table.picked}, notes)


def write_robustness(out: list[Path], results: list[Path], rows: list[Row]) -> None:
    """Write each model's chrF and intact lines on every kind of input, guarded and alone."""
    found = []
    for folder, row in zip(results, rows, strict=True):
        unchanged, *changed = json.loads((folder / ROBUSTNESS_FILE).read_text())
        for kind in (kind for kind in changed if "intact" not in kind):  # they have the same lines
            kind |= {f"loss{n}": unchanged[f"chrf{n}"] - kind[f"chrf{n}"] for n in ("", "_alone")}
        found += [row | kind for kind in (unchanged, *changed)]
    table = pd.DataFrame(found, columns=_ROBUSTNESS).round(2)
    write_table(out, table, show_robustness(table))


def show_robustness(table: pd.DataFrame) -> Shown:
    """Lay out the robustness table for people."""
    columns = {name: table[name] for name in ("pair", "system", "input", "lines")}
    for title, name in {"chrF": "chrf", "chrF lost": "loss", "% intact": "intact"}.items():
        columns |= {title: figures(table[name]), f"{title} alone": figures(table[f"{name}_alone"])}
    note = (
        "The first test set, changed in each way. `alone` is the model without its guards. chrF "
        "ignores case. Numbers are intact if they have the right values as the target language "
        "reads them, tags if they are well nested around their word, a single word if it becomes "
        "one or two, and any other span if it comes through once and unchanged."
    )
    return shown(columns, notes=[note])


def write_compute(out: list[Path], models: list[Path], names: list[str]) -> None:
    """Write the cost of training each model, those behind synthetic text included."""
    records = [read_model_info(model).training[0] for model in models]
    found = [
        {"model": name, "parameters": record["parameters"], **record["compute"]}
        for name, record in zip(names, records, strict=True)
    ]
    counts = ["parameters", "updates", "target_tokens", "seconds", "processor_seconds"]
    table = pd.DataFrame(
        found, columns=["model", *counts, "processes", "threads", "precision", "device"]
    )
    write_table(out, table, show_compute(table))


def show_compute(table: pd.DataFrame) -> Shown:
    """Lay out the table of training costs for people."""
    columns = {"model": table.model, "parameters": figures(table.parameters, ",")}
    columns["updates"] = figures(table.updates, ",")
    columns["minutes"] = figures(table.seconds / 60)
    columns["CPU minutes"] = figures(table.processor_seconds / 60)
    columns |= {name: table[name] for name in ("processes", "threads", "precision", "device")}
    note = "CPU minutes are the first process's, without validation."
    hours = (table.seconds * table.processes).sum() / 3600
    return shown(
        columns, notes=[f"Training took {hours:.2f} hours, summed over its processes. " + note]
    )
