"""What a run would do, without doing it."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from tabulate import tabulate

from stillhouse.cluster.gpus import visible_gpus
from stillhouse.cluster.resources import compute_for
from stillhouse.plan.costs import Costs
from stillhouse.plan.sizes import is_wheel
from stillhouse.plan.speeds import Speed
from stillhouse.runtime.hardware import Compute, usable_cores
from stillhouse.store.entries import Store
from stillhouse.workflow.graph import Graph
from stillhouse.workflow.steps import Input, Step

_HEADERS = ["step", "to run", "reused", "CPU hours", "GPU hours", "disk MB"]


class _Job(NamedTuple):
    seconds: float
    cores: int
    gpus: int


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


def describe_plan(
    graph: Graph, cluster: bool, cores: int | None = None, gpus: int | None = None
) -> str:
    """A table of the steps, and their time on a cluster or with these cores and GPUs."""
    cores = None if cluster else cores or usable_cores()
    gpus = 0 if cluster else len(visible_gpus()[:gpus])
    steps, store = [s for s in graph.all_steps if not s.named], Store(graph.experiment.store)
    known: dict[Step, Path | None] = {}
    for step in steps:
        known[step] = step.path if step.path.exists() else _entry(step, store, known.get)
    downloads = [step for step in steps if step.rule in ("fetch", "crawl") and not known[step]]
    mirrored = {step: _mirrored(step) for step in downloads}
    costs = Costs(graph.experiment.subwords.size, known | mirrored)
    totals: dict[str, list[float]] = defaultdict(lambda: [0] * 5)
    jobs: dict[Step, _Job] = {}
    for step in steps:
        figures: list[float] = [0, 1, 0, 0, 0]
        if not known[step]:
            compute = compute_for(step, cluster, gpus)
            cost = costs.of(step, compute)
            ranks = compute.nodes * compute.processes
            job = jobs[step] = _Job(cost.seconds, ranks * compute.threads, ranks * compute.gpu)
            hours = job.seconds / 3600
            figures = [1, 0, hours * job.cores, hours * job.gpus, cost.disk_mb]
        for row in (f"train {step.label}" if step.rule == "train" else step.rule, "total"):
            totals[row] = [a + b for a, b in zip(totals[row], figures, strict=True)]
    rows = [
        [name, *figures] for name, figures in sorted(totals.items(), key=lambda t: t[0] == "total")
    ]
    lines = [tabulate(rows, _HEADERS, floatfmt=("", "", "", ".2f", ".2f", ".0f"))]
    if not jobs:
        return lines[0]
    unseen = [step for step in downloads if not mirrored[step] and _is_text(step, steps)]
    where = f"on {cores} core{'s' * (cores > 1)}" if cores else "and the waits in the queue"
    where += f" and {Compute(gpu=True, processes=gpus)}" * bool(gpus)
    about = "About" if all(map(is_wheel, unseen)) else "At least"
    lines += ["", f"{about} {_duration(_clock_seconds(jobs, cores, gpus))} {where}."]
    lines += _on_speeds(costs.speeds.used)
    if unseen:
        counted = "guessed" if all(map(is_wheel, unseen)) else "not counted"
        lines.append(
            f"Text that is not downloaded yet is {counted}; the `downloads` target gets it."
        )
    lines.append("A step to run is still reused if the steps before it write the same bytes.")
    return "\n".join(lines)


def _mirrored(step: Step) -> Path | None:
    """A download's file, if a mirror folder has it."""
    from stillhouse.corpus.fetch import Pin, find_in_mirrors

    if step.stage != "fetch":
        return None
    return find_in_mirrors(step.settings["origin"], Pin(step.settings["sha256"]))


def _is_text(download: Step, steps: list[Step]) -> bool:
    return any(download in step.sources() for step in steps if step.rule in ("read", "extract"))


def _clock_seconds(jobs: dict[Step, _Job], cores: int | None, gpus: int) -> float:
    """The longest chain of jobs, or the work for one machine's cores or GPUs if that is more."""
    ends: dict[Input, float] = {}
    for step, job in jobs.items():
        ends[step] = job.seconds + max((ends.get(s, 0) for s in step.sources()), default=0)
    if not cores:
        return max(ends.values())
    on_cores = sum(job.seconds * min(job.cores, cores) for job in jobs.values() if not job.gpus)
    on_gpus = sum(job.seconds * job.gpus for job in jobs.values())
    return max(*ends.values(), on_cores / cores, on_gpus / max(1, gpus))


def _duration(seconds: float) -> str:
    return f"{seconds / 60:.1f} minutes" if seconds < 2 * 3600 else f"{seconds / 3600:,.1f} hours"


def _on_speeds(used: list[Speed | None]) -> list[str]:
    """Say which speeds of training and decoding the estimates rest on."""
    measured = sorted({f"{speed.device} ({speed.date})" for speed in used if speed})
    lines = [f"The speeds are those that `stillhouse check` measured on {', '.join(measured)}."]
    if any(speed.disturbed for speed in used if speed):
        lines.append("Other work slowed that check, so the run may be faster on an idle machine.")
    if None in used:
        which = "Other devices' speeds" if measured else "The speeds"
        lines.append(
            f"{which} are assumed; `stillhouse check` with the same options measures them."
        )
    return lines if measured else lines[1:]
