"""What a run would do, without doing it."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from tabulate import tabulate

from stillhouse.cluster.gpus import visible_gpus
from stillhouse.cluster.resources import compute_for
from stillhouse.graph import stages
from stillhouse.graph.jobs import Graph, Job
from stillhouse.plan.costs import Costs
from stillhouse.plan.sizes import is_wheel
from stillhouse.plan.speeds import Speed
from stillhouse.runtime.hardware import Compute, usable_cores
from stillhouse.store.survey import survey

_HEADERS = ["step", "to run", "reused", "CPU hours", "GPU hours", "disk MB"]


class _Use(NamedTuple):
    seconds: float
    cores: int
    gpus: int


def describe_plan(
    graph: Graph, cluster: bool, cores: int | None = None, gpus: int | None = None
) -> str:
    """Tabulate the jobs by rule, with their time on a cluster or with these cores and GPUs."""
    cores = None if cluster else cores or usable_cores()
    gpus = 0 if cluster else len(visible_gpus()[:gpus])
    jobs = [job for job in graph.needed if not job.published]
    stored = survey(graph, jobs).entries
    online = [job for job in jobs if job.rule in ("fetch", "crawl") and not stored[job.path]]
    mirrored = {job.path: _mirrored(job) for job in online}
    costs = Costs(graph, stored | mirrored)
    totals: dict[str, list[float]] = defaultdict(lambda: [0] * 5)
    to_run: dict[Job, _Use] = {}
    for job in jobs:
        figures: list[float] = [0, 1, 0, 0, 0]
        if not stored[job.path]:
            compute = compute_for(job, cluster, gpus)
            cost = costs.of(job, compute)
            ranks = compute.nodes * compute.processes
            use = to_run[job] = _Use(cost.seconds, ranks * compute.threads, ranks * compute.gpu)
            hours = use.seconds / 3600
            figures = [1, 0, hours * use.cores, hours * use.gpus, cost.disk_mb]
        for row in (str(job) if job.rule in ("train", "finetune") else job.rule, "total"):
            totals[row] = [a + b for a, b in zip(totals[row], figures, strict=True)]
    rows = [
        [name, *figures] for name, figures in sorted(totals.items(), key=lambda t: t[0] == "total")
    ]
    lines = [tabulate(rows, _HEADERS, floatfmt=("", "", "", ".2f", ".2f", ".0f"))]
    if not to_run:
        return lines[0]
    texts = {path for job in jobs if job.rule in ("read", "extract") for path in job.paths()}
    unseen = [job for job in online if not mirrored[job.path] and job.path in texts]
    where = f"on {cores} core{'s' * (cores > 1)}" if cores else "and the waits in the queue"
    where += f" and {Compute(gpu=True, processes=gpus)}" * bool(gpus)
    about = "About" if all(map(is_wheel, unseen)) else "At least"
    lines += ["", f"{about} {_duration(_clock_seconds(to_run, cores, gpus))} {where}."]
    lines += _on_speeds(costs.speeds.used)
    if unseen:
        counted = "guessed" if all(map(is_wheel, unseen)) else "not counted"
        lines.append(
            f"Text that is not downloaded yet is {counted}; the `downloads` target gets it."
        )
    lines.append("A job to run is still reused if the jobs before it write the same bytes.")
    return "\n".join(lines)


def _mirrored(job: Job) -> Path | None:
    """Find a download's file in the mirror folders."""
    from stillhouse.corpus.fetch import Pin, find_in_mirrors

    if job.stage != stages.fetch:
        return None
    return find_in_mirrors(job.settings["origin"], Pin(job.settings["sha256"]))


def _clock_seconds(jobs: dict[Job, _Use], cores: int | None, gpus: int) -> float:
    """Time the longest chain of jobs, or the work for the cores or GPUs if that is more."""
    ends: dict[Path, float] = {}
    for job, use in jobs.items():
        ends[job.path] = use.seconds + max((ends.get(p, 0) for p in job.paths()), default=0)
    if not cores:
        return max(ends.values())
    on_cores = sum(use.seconds * min(use.cores, cores) for use in jobs.values() if not use.gpus)
    on_gpus = sum(use.seconds * use.gpus for use in jobs.values())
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
