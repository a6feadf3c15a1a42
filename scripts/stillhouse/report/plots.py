"""The report's plots."""

from collections.abc import Mapping, Sequence
from functools import partial
from graphlib import TopologicalSorter
from math import cos, radians, sin
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Annotation
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter
from matplotlib.transforms import Bbox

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
_SMOOTHED = 5  # points of training loss, as one batch differs much from the next
_RING = 8  # the radius of the pick's ring, in points
_LEADER = {"arrowstyle": "-", "color": "grey", "linewidth": 0.6, "shrinkA": 1, "shrinkB": 2}
# Where a label may go, the best place first: its distance in points, and its direction.
_LABEL_PLACES = [
    (distance, radians(angle))
    for distance in (11, 24, 40, 60)
    for angle in (90, 270, 0, 180, 45, 315, 135, 225, 20, 340, 160, 200)
]


class Curves(NamedTuple):
    """A model's figures by update: its training loss, and its validation loss and BLEU."""

    training: pd.DataFrame
    validation: pd.DataFrame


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
    """Plot speed against quality. Of many systems, only the front and the pick are named."""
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
    axes.set(xscale="log", xlabel="source words a second", ylabel="validation BLEU")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.margins(0.15)
    figure.legend(loc="outside upper right", ncols=3, frameon=False)
    named = table if len(table) <= most_labels else table[table.pareto | table.picked]
    named = named.sort_values(["picked", "valid_bleu"], ascending=False)
    _label(figure, axes, named, table)
    return figure


def _label(figure: Figure, axes: Axes, named: pd.DataFrame, table: pd.DataFrame) -> None:
    """Name each point at the nearest place that covers no point and no other name."""
    figure.draw_without_rendering()
    figure.set_layout_engine("none")  # the points must stay where they are now
    columns, pixels = ["words_per_second", "valid_bleu"], figure.dpi / 72
    points = axes.transData.transform(table[columns].to_numpy(float))
    marks = [Bbox([point, point]).padded(_RING * pixels * 0.8) for point in points]
    labels: list[Bbox] = []

    def covered(label: Annotation, place: tuple[float, float]) -> tuple[int, int]:
        """Count what the label would cover, and the labels that its line might cross."""
        box, point = _move(label, *place), axes.transData.transform(label.xy)
        line = Bbox([point, point + pixels * np.array(label.get_position())])
        outside = not all(axes.bbox.contains(*corner) for corner in box.get_points())
        return box.count_overlaps(marks + labels) + outside, line.count_overlaps(labels)

    for name, (speed, bleu) in zip(named.system, named[columns].to_numpy(float), strict=True):
        label = axes.annotate(name, (speed, bleu), (0, 0), textcoords="offset points", size=9)
        free = (place for place in _LABEL_PLACES if not any(covered(label, place)))
        place = next(free, None) or min(_LABEL_PLACES, key=partial(covered, label))
        labels.append(_move(label, *place).padded(pixels))
        start = label.get_position()
        axes.annotate("", (speed, bleu), start, textcoords="offset points", arrowprops=_LEADER)


def _move(label: Annotation, distance: float, angle: float) -> Bbox:
    """Put a label in a direction from its point, with its near edge at that distance."""
    across, up = cos(angle), sin(angle)
    label.set(
        position=(distance * across, distance * up),
        ha="left" if across > 0.1 else "right" if across < -0.1 else "center",
        va="bottom" if up > 0.5 else "top" if up < -0.5 else "center",
    )
    return label.get_window_extent()


def learning(curves: Mapping[str, Curves]) -> Figure:
    """Plot the losses above validation BLEU, with a colour for each system."""
    figure = Figure((6.4, 5.2), layout="constrained")
    losses, bleu = figure.subplots(2, sharex=True, height_ratios=(3, 2))
    for number, (name, (training, validation)) in enumerate(curves.items()):
        validation = validation.reindex(columns=["update", "loss", "bleu"])  # either may be absent
        colour, updates = f"C{number}", validation["update"]
        marks = {"color": colour, "marker": _MARKERS[number], "markersize": 5}
        smooth = training.loss.astype(float).rolling(_SMOOTHED, min_periods=1, center=True).mean()
        losses.plot(training["update"], smooth, color=colour, linewidth=1.2)
        losses.plot(updates, validation.loss, linestyle=":", **marks)
        bleu.plot(updates, validation.bleu, ":", label=name, **marks)
    keys = losses.plot([], [], "-", [], [], ":o", color="grey", markersize=5)
    losses.legend(keys, ["training, smoothed", "validation"], frameon=False, fontsize="small")
    losses.set(ylabel="loss, bits a piece")
    bleu.set(xlabel="updates", ylabel="validation BLEU, greedy")
    bleu.set_xlim(left=0)
    figure.legend(loc="outside upper right", ncols=4, frameon=False, fontsize="small")
    return figure


def lines(series: Mapping[str, tuple[Sequence[Any], Sequence[float]]], x: str, y: str) -> Figure:
    """Plot a line for each system."""
    figure, axes = _axes()
    for (name, (across, up)), marker in zip(series.items(), _MARKERS, strict=False):
        axes.plot(across, up, marker=marker, markersize=4, label=name)
    axes.set(xlabel=x, ylabel=y)
    axes.legend(frameon=False, fontsize="small")
    return figure


def systems(needs: Mapping[str, Mapping[str, str]]) -> Figure:
    """Draw each system to the right of those that it needs, with arrows that say what for."""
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
    uses = sorted({use for needed in needs.values() for use in needed.values()})
    for name, needed in needs.items():
        for other, use in needed.items():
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
