"""The report: one HTML file that needs nothing else."""

import base64
import hashlib
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, StrictUndefined
from matplotlib.figure import Figure

from stillhouse.corpus.folder import column_of
from stillhouse.model.folder import read_model_info
from stillhouse.report import efficiency as efficiency_tables
from stillhouse.report import plots
from stillhouse.report.answer import distillation_gain, find_answer
from stillhouse.report.formats import read_table
from stillhouse.report.funnels import read_funnels
from stillhouse.report.scores import show_scores
from stillhouse.runtime.paths import RESOURCES
from stillhouse.score import bootstrap
from stillhouse.score.evaluate import OUTPUT_FILE
from stillhouse.score.metrics import Scorer
from stillhouse.text.lines import atomic, read_lines

Row = dict[str, Any]
_MOST_LINES, _MOST_SYSTEMS = 1000, 8  # side by side, and in one plot


def write_report(
    out: list[Path],
    tables: list[Path],
    tests: list[Path],
    translated: list[Path],
    models: list[Path],
    name: str,
    pairs: list[Row],
    translated_rows: list[Row],
    needs: dict[str, dict[str, str]],
) -> list[Path]:
    """Write the report and its plots, and list the files written.

    `tests` has the first test set of each of `pairs`. `translated_rows` gives the pair and the
    system of each translation in `translated`. `needs` has the systems that each is made with.
    """
    files, folder = {file.stem: file for file in tables}, out[1]
    table = {stem: read_table(file) for stem, file in files.items() if stem != "lines"}
    folder.mkdir(exist_ok=True)

    def drawn(figure: Figure, title: str) -> str:
        return base64.b64encode(plots.save(figure, folder / title).read_bytes()).decode()

    sections = []
    for pair, test in zip(pairs, tests, strict=True):
        of_pair = {
            stem: each[each.pair == pair["pair"]] for stem, each in table.items() if "pair" in each
        }
        scores = of_pair["scores"][of_pair["scores"].test == pair["test"]].dropna(subset="bleu")
        texts = {
            r["system"]: t
            for r, t in zip(translated_rows, translated, strict=True)
            if r["pair"] == pair["pair"]
        }
        answer = find_answer(of_pair["efficiency"], scores[scores.system.isin(texts)])
        leading = _leading(answer, scores, list(texts))
        lengths = of_pair["lengths"][of_pair["lengths"].test == pair["test"]].set_index("system")
        series = {n: (list(lengths.words[[n]]), list(lengths.bleu[[n]])) for n in leading}
        figures = {"lengths": plots.lines(series, "words in the source", "BLEU")} if series else {}
        if len(of_pair["efficiency"]):
            figures["pareto"] = plots.pareto(of_pair["efficiency"])
        if curves := learning_curves(pair["pair"], leading, models):
            figures["curves"] = plots.learning(curves)
        images = {kind: drawn(figure, f"{pair['pair']}.{kind}") for kind, figure in figures.items()}
        compared = side_by_side(pair, test, {n: texts[n] for n in leading[:2]})
        gain = distillation_gain(of_pair["efficiency"], needs, partial(_p_value, pair, test, texts))
        sections.append(
            {**pair, "answer": answer, "distillation": gain, "images": images, "compared": compared}
        )
    script = (RESOURCES / "report/search.js").read_text()
    templates = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    page = templates.from_string(
        (RESOURCES / "report/page.html").read_text(encoding="utf-8")
    ).render(
        name=name,
        pairs=sections,
        scores=show_scores(table["scores"]),
        efficiency=efficiency_tables.show_efficiency(table["efficiency"]),
        robustness=efficiency_tables.show_robustness(table["robustness"]),
        compute=efficiency_tables.show_compute(table["compute"]),
        funnels=read_funnels(files["lines"], needs),
        graph=drawn(plots.systems(needs), "systems"),
        style=(RESOURCES / "report/style.css").read_text(),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    with atomic(out[0]) as unfinished:
        unfinished.write_text(page, encoding="utf-8")
    return [out[0], *folder.glob("[!.]*")]


def _p_value(pair: Row, test: Path, texts: dict[str, Path], one: str, other: str) -> float:
    """Test two systems' BLEU on the test set against each other, by paired bootstrap."""
    scorer = Scorer(pair["target"], [list(column_of(test, pair["target"]))])
    outputs = [list(read_lines(texts[name] / OUTPUT_FILE)) for name in (one, other)]
    statistics = scorer.statistics("bleu", outputs)
    first, second = (scorer.value("bleu", each.sum(0)) for each in statistics)
    samples = (bootstrap.resampled(scorer, "bleu", each) for each in statistics)
    return bootstrap.p_value(first - second, *samples)


def _leading(answer: Row, scores: pd.DataFrame, systems: list[str]) -> list[str]:
    """Order the systems: those of the answer, the baseline, then the rest from the best down."""
    first = [row.system for row in answer.values() if isinstance(row, pd.Series)]
    ranked = scores.sort_values("bleu", ascending=False).system
    names = dict.fromkeys([*first, *scores.baseline.dropna().astype(str), *ranked])
    return [name for name in names if name in systems][:_MOST_SYSTEMS]


def learning_curves(pair: str, systems: list[str], models: list[Path]) -> dict[str, plots.Curves]:
    """Read the learning curves of those systems that were trained."""
    folders = {model.name: model for model in models}
    curves = {}
    for system in systems:
        if folder := folders.get(f"{pair}.{system}") or folders.get(system):
            record = read_model_info(folder).training[0]
            if record["validation"]:
                training = pd.DataFrame(record.get("training_loss", []), columns=["update", "loss"])
                curves[system] = plots.Curves(training, pd.DataFrame(record["validation"]))
    return curves


def side_by_side(pair: Row, test: Path, systems: dict[str, Path]) -> Row:
    """Set translations side by side, with the lines whose chrF differs most first."""
    source, reference = (list(column_of(test, pair[side])) for side in ("source", "target"))
    outputs = [list(read_lines(folder / OUTPUT_FILE)) for folder in systems.values()]
    scorer = Scorer(pair["target"], [reference])
    found = list(scorer.statistics("chrf", outputs)) if outputs else []
    scores = [[scorer.value("chrf", line) for line in each] for each in found]
    order = sorted(
        range(len(source)), key=lambda n: -abs(scores[0][n] - scores[-1][n]) if scores else 0
    )
    lines = [
        (
            n + 1,
            source[n],
            reference[n],
            [(o[n], s[n]) for o, s in zip(outputs, scores, strict=True)],
        )
        for n in order[:_MOST_LINES]
    ]
    return {"systems": list(systems), "lines": lines, "total": len(source)}
