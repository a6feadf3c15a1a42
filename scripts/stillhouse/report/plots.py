"""The report's plots."""

from collections.abc import Mapping, Sequence
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

matplotlib.rcParams.update(
    {
        "axes.spines.top": False,
        "axes.spines.right": False,
        "svg.hashsalt": "fixed",
        "pdf.fonttype": 42,
    }
)
_MARKERS = "osD^vP*X"
_ENGINES = {"ctranslate2": ("CTranslate2", "o", "#0b6e99"), "fairseq": ("fairseq", "s", "#b5651d")}


def _axes(height: float = 3.8) -> tuple[Figure, Axes]:
    figure = Figure((6.4, height), layout="constrained")
    return figure, figure.add_subplot()


def save(figure: Figure, name: Path) -> Path:
    """Write SVG and PDF without dates, so that the same plot is the same bytes."""
    svg = name.with_name(f"{name.name}.svg")
    figure.savefig(svg, metadata={"Date": None})
    figure.savefig(name.with_name(f"{name.name}.pdf"), metadata={"CreationDate": None})
    return svg


def pareto(table: pd.DataFrame, most_labels: int = 8) -> Figure:
    figure, axes = _axes()
    front = table[table.pareto].sort_values("words_per_second")
    axes.step(front.words_per_second, front.valid_bleu, "--", color="grey", label="Pareto front")
    for engine, rows in table.groupby("engine"):
        title, marker, colour = _ENGINES[str(engine)]
        axes.scatter(
            rows.words_per_second, rows.valid_bleu, 30, colour, marker=marker, label=title, zorder=3
        )
    picked = table[table.picked]
    axes.scatter(
        picked.words_per_second, picked.valid_bleu, 200, "none", edgecolors="#1a7f37", linewidths=2
    )
    named = table if len(table) <= most_labels else table[table.pareto | table.picked]
    for number, row in enumerate(named.sort_values("words_per_second").itertuples()):
        place: Any = (row.words_per_second, row.valid_bleu)
        offset = (0, (10, -17)[number % 2])
        axes.annotate(str(row.system), place, offset, textcoords="offset points", ha="center")
    axes.set(xscale="log", xlabel="source words a second", ylabel="validation BLEU")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.margins(0.15)
    axes.legend(frameon=False)
    return figure


def lines(series: Mapping[str, tuple[Sequence[Any], Sequence[float]]], x: str, y: str) -> Figure:
    figure, axes = _axes()
    for (name, (across, up)), marker in zip(series.items(), _MARKERS, strict=False):
        axes.plot(across, up, marker=marker, markersize=4, label=name)
    axes.set(xlabel=x, ylabel=y)
    axes.legend(frameon=False, fontsize="small")
    return figure


def systems(needs: Mapping[str, Mapping[str, str]]) -> Figure:
    """Each system stands to the right of those that it needs. The arrows say what for."""
    depth: dict[str, int] = {}
    for name in TopologicalSorter(needs).static_order():
        depth[name] = 1 + max((depth[other] for other in needs[name]), default=-1)
    columns = [[name for name in needs if depth[name] == n] for n in range(max(depth.values()) + 1)]
    places = {
        name: (across, (number + 0.5) / len(column))
        for across, column in enumerate(columns)
        for number, name in enumerate(column)
    }
    figure, axes = _axes(0.9 + 0.32 * max(map(len, columns)))
    box = {"boxstyle": "round", "facecolor": "#e8f1f5", "edgecolor": "#0b6e99"}
    nodes = {
        n: axes.text(*at, n, ha="center", va="center", bbox=box, size=8) for n, at in places.items()
    }
    uses = sorted({use for own in needs.values() for use in own.values()})
    for name, own in needs.items():
        for other, use in own.items():
            arrow = {"arrowstyle": "->", "color": f"C{uses.index(use)}", "shrinkA": 4, "shrinkB": 4}
            ends: Any = {"xycoords": nodes[name], "textcoords": nodes[other]}
            axes.annotate("", (0, 0.5), (1, 0.5), arrowprops=arrow, zorder=1, **ends)
    for number, use in enumerate(uses):
        axes.plot([], [], color=f"C{number}", label=use)
    axes.set(xlim=(-0.5, len(columns) - 0.5), ylim=(1, 0))
    axes.axis("off")
    if uses:
        figure.legend(loc="outside lower center", ncols=4, frameon=False, fontsize="small")
    return figure
