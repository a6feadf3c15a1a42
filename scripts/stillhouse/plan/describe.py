"""What a run would do, without doing it."""

from collections import defaultdict
from pathlib import Path
from textwrap import indent

from tabulate import tabulate

from stillhouse.cluster.gpus import visible_gpus
from stillhouse.cluster.resources import compute_for
from stillhouse.graph import stages
from stillhouse.graph.jobs import Graph, Job
from stillhouse.plan.clock import Use, clock_seconds, duration
from stillhouse.plan.costs import Costs
from stillhouse.plan.reasons import why_trained
from stillhouse.plan.sizes import is_wheel
from stillhouse.plan.speeds import Speed
from stillhouse.runtime.hardware import Compute, usable_cores
from stillhouse.store.survey import survey

_HEADERS = ["step", "to run", "reused", "CPU hours", "GPU hours", "disk MB"]


def describe_plan(
    graph: Graph, cluster: bool, cores: int | None = None, gpus: int | None = None
) -> str:
    """Tabulate the jobs by rule, with their time on a cluster or with these cores and GPUs."""
    cores = None if cluster else cores or usable_cores()
    gpus = 0 if cluster else len(visible_gpus()[:gpus])
    jobs = [job for job in graph.needed if not job.published]
    found = survey(graph, jobs)
    stored = found.entries
    online = [job for job in jobs if job.rule in ("fetch", "crawl") and not stored[job.path]]
    mirrored = {job.path: find_mirrored(job) for job in online}
    costs = Costs(graph, stored | mirrored)
    totals: dict[str, list[float]] = defaultdict(lambda: [0] * 5)
    to_run: dict[Job, Use] = {}
    for job in jobs:
        figures: list[float] = [0, 1, 0, 0, 0]
        if not stored[job.path]:
            compute = compute_for(job, cluster, gpus)
            cost = costs.of(job, compute)
            use = to_run[job] = Use.of(cost, compute)
            hours = use.seconds / 3600
            figures = [1, 0, hours * use.cores, hours * use.gpus, cost.disk_mb]
        for row in (str(job) if job.trains else job.rule, "total"):
            totals[row] = [a + b for a, b in zip(totals[row], figures, strict=True)]
    rows = [
        [name, *figures] for name, figures in sorted(totals.items(), key=lambda t: t[0] == "total")
    ]
    lines = [tabulate(rows, _HEADERS, floatfmt=("", "", "", ".2f", ".2f", ".0f"))]
    if not to_run:
        return lines[0]
    if reasons := why_trained(graph, found):
        lines += ["", "Why these models are trained:"]
        rows = [[job.name, "\n".join(why)] for job, why in reasons.items()]
        lines += [indent(tabulate(rows, tablefmt="plain"), "  ")]
    texts = {path for job in jobs if job.rule in ("read", "extract") for path in job.paths()}
    unseen = [job for job in online if not mirrored[job.path] and job.path in texts]
    where = f"on {cores} core{'s' * (cores > 1)}" if cores else "and the waits in the queue"
    where += f" and {Compute(gpu=True, processes=gpus)}" * bool(gpus)
    about = "About" if all(map(is_wheel, unseen)) else "At least"
    lines += ["", f"{about} {duration(clock_seconds(to_run, cores, gpus))} {where}."]
    lines += _on_speeds(costs.speeds.used)
    if unseen:
        counted = "guessed" if all(map(is_wheel, unseen)) else "not counted"
        lines.append(
            f"Text that is not downloaded yet is {counted}; the `downloads` target gets it."
        )
    lines.append("A job to run is still reused if the jobs before it write the same bytes.")
    return "\n".join(lines)


def find_mirrored(job: Job) -> Path | None:
    """Find a download's file in the mirror folders."""
    from stillhouse.corpus.fetch import Pin, find_in_mirrors

    if job.stage != stages.fetch:
        return None
    return find_in_mirrors(job.settings["origin"], Pin(job.settings["sha256"]))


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
