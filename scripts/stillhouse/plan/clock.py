"""Turn the jobs' estimates into time on the clock."""

from pathlib import Path
from typing import NamedTuple, Self

from stillhouse.graph.jobs import Job
from stillhouse.plan.costs import Cost
from stillhouse.runtime.hardware import Compute


class Use(NamedTuple):
    """How long a job takes, and what it occupies meanwhile."""

    seconds: float
    cores: int
    gpus: int

    @classmethod
    def of(cls, cost: Cost, compute: Compute) -> Self:
        ranks = compute.nodes * compute.processes
        return cls(cost.seconds, ranks * compute.threads, ranks * compute.gpu)


def clock_seconds(jobs: dict[Job, Use], cores: int | None, gpus: int) -> float:
    """Time the longest chain of jobs, or the work for the cores or GPUs if that is more."""
    ends: dict[Path, float] = {}
    for job, use in jobs.items():
        ends[job.path] = use.seconds + max((ends.get(p, 0) for p in job.paths()), default=0)
    chain = max(ends.values(), default=0)
    if not cores:
        return chain
    on_cores = sum(use.seconds * min(use.cores, cores) for use in jobs.values() if not use.gpus)
    on_gpus = sum(use.seconds * use.gpus for use in jobs.values())
    return max(chain, on_cores / cores, on_gpus / max(1, gpus))


def duration(seconds: float) -> str:
    """Write a time in the unit that suits it."""
    if seconds < 60:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.1f} minutes" if seconds < 2 * 3600 else f"{seconds / 3600:,.1f} hours"
