"""What a run would do, without doing it."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from tabulate import tabulate

from stillhouse.workflow.costs import Costs
from stillhouse.workflow.graph import Graph
from stillhouse.workflow.resources import compute_for
from stillhouse.workflow.steps import Input, Step
from stillhouse.workflow.store import Store

_HEADERS = ["step", "to run", "reused", "CPU hours", "GPU hours", "disk MB"]


def is_stored(step: Step, store: Store) -> bool:
    """Whether the store has the step's result, judged by the inputs that are in place."""
    return _entry(step, store, lambda source: source.path) is not None


def _entry(step: Step, store: Store, find: Callable[[Step], Path | None]) -> Path | None:
    places: dict[Input, Path] = {}
    for source in step.sources():
        place = find(source) if isinstance(source, Step) else source.path
        if place is None or not place.exists():
            return None
        places[source] = place
    entry = store.entry(step.stage, step.key(lambda source: store.checksum(places[source])))
    return entry if entry.exists() else None


def describe_plan(graph: Graph, cluster: bool) -> str:
    store, costs = Store(graph.experiment.store), Costs(graph.experiment.subwords.size)
    known: dict[Step, Path | None] = {}
    totals: dict[str, list[float]] = defaultdict(lambda: [0] * 5)
    for step in graph.all_steps:
        if step.named:
            continue
        figures: list[float] = [0, 1, 0, 0, 0]
        known[step] = step.path if step.path.exists() else _entry(step, store, known.get)
        if not known[step]:
            compute = compute_for(step, cluster)
            cost = costs.of(step, compute)
            hours = cost.seconds / 3600 * compute.nodes * compute.processes
            figures = [1, 0, hours * compute.threads, hours * compute.gpu, cost.disk_mb]
        for row in (f"train {step.label}" if step.rule == "train" else step.rule, "total"):
            totals[row] = [a + b for a, b in zip(totals[row], figures, strict=True)]
    rows = [
        [name, *figures] for name, figures in sorted(totals.items(), key=lambda t: t[0] == "total")
    ]
    lines = [tabulate(rows, _HEADERS, floatfmt=("", "", "", ".2f", ".2f", ".0f"))]
    if totals["total"][0]:
        lines.append("A step to run is still reused if the steps before it write the same bytes.")
    if totals["fetch"][0]:
        lines.append(
            "Text that is not downloaded yet is not counted; the `downloads` target gets it."
        )
    return "\n".join(lines)
