"""Run the check's steps through Snakemake, report on them, and keep only the speeds and logs."""

import shutil
import time
import uuid
from collections.abc import Callable
from typing import Any

from stillhouse.check.findings import Findings, explained
from stillhouse.check.report import describe_check
from stillhouse.check.site import nodes_refused
from stillhouse.cluster.resources import compute_for, is_cluster
from stillhouse.config.schema import CheckRun, Experiment
from stillhouse.errors import UserError
from stillhouse.plan.speeds import Speeds
from stillhouse.runtime.hardware import Compute
from stillhouse.workflow.graph import Graph
from stillhouse.workflow.job import FAILURE_SUFFIX
from stillhouse.workflow.steps import Step

_NOT_STARTED = (
    "a job did not start, and Snakemake's reason is above. On a cluster, put a partition, an "
    "account and limits that the site accepts in the profile, and keep this folder and the "
    "Python environment where all nodes see them"
)
_NO_ROOM = "See that `store` can be written to, and that a job may have some GB for 20 minutes"


def run_check(
    options: Any, load: Callable[[dict[str, Any]], Experiment], execute: Callable[[], bool]
) -> bool:
    """Say whether the check passed. `execute` runs Snakemake with `options`, as changed here."""
    slurm, site = options.executor == "slurm", _training_resources(options)
    one_node = nodes_refused(Compute(nodes=2), site) if slurm else None
    run = CheckRun(
        id=f"{time.strftime('%Y-%m-%d.%H%M%S')}.{uuid.uuid4().hex[:4]}",
        cluster=is_cluster(options.executor),
        lock_nodes=2 if slurm and not one_node else 1,
    )
    graph = Graph(load({"check": run.model_dump()}))
    for compute in {compute_for(step, cluster=True) for step in graph.all_steps if slurm}:
        if compute.nodes > 1 and (reason := nodes_refused(compute, site)):
            raise UserError(
                f"Slurm will not run a job on {compute}: {reason}. "
                "Lower `hardware.nodes`, or name another partition in the profile"
            )
    options.config = [*(options.config or []), f"check={run.model_dump_json()}"]
    options.targets = [str(step.path) for step in graph.all_steps]
    options.retries, options.keep_going = 0, True  # each failure once, and all of them
    try:
        finished = execute()
        if options.dryrun:
            return finished
        jobs = [step for step in graph.all_steps if step.hardware]
        found = [Findings.read(step.path) for step in jobs if step.path.exists()]
        failures = dict(filter(None, map(_failure, graph.all_steps)))  # each cause once
    finally:
        for folder in (graph.experiment.store, graph.folder / "work"):
            shutil.rmtree(folder, ignore_errors=True)
    if one_node:
        found.append(Findings(passed=[f"Slurm gives no job a second node here ({one_node})"]))
    if speeds := [speed for findings in found for _, speed in findings.speeds]:
        Speeds().save(speeds)
    print(f"\n{describe_check(found, failures)}")
    return finished and not failures


def _training_resources(options: Any) -> dict[str, str]:
    """What the profile and the options set for training jobs."""
    layers = [options.default_resources or {}, (options.set_resources or {}).get("train", {})]
    return {name: str(layer[name].raw).strip("'\"") for layer in layers for name in layer}


def _failure(step: Step) -> tuple[str, str] | None:
    """Why a step has no result and where its log is, unless a step before it has none."""
    if step.path.exists() or not all(source.path.exists() for source in step.sources()):
        return None
    note = step.folder / "logs" / step.rule / f"{step.id}.log{FAILURE_SUFFIX}"
    if not note.exists():
        return _NOT_STARTED, ""
    cause, _, log = note.read_text().partition(" failed: ")[2].rpartition("\n")
    return explained(UserError(cause), _NO_ROOM), log.strip()
