"""Run the check's jobs through Snakemake, report on them, and keep only the speeds and logs."""

import shutil
import time
import uuid
from collections.abc import Callable, Iterator
from typing import Any

from stillhouse.check.findings import Findings, explained
from stillhouse.check.jobs import check_graph
from stillhouse.check.report import describe_check
from stillhouse.check.site import nodes_refused
from stillhouse.cluster.resources import compute_for, is_cluster
from stillhouse.config.schema import CheckRun
from stillhouse.errors import UserError
from stillhouse.graph.jobs import Graph
from stillhouse.plan.speeds import Speeds
from stillhouse.runtime.hardware import Compute
from stillhouse.runtime.paths import ROOT
from stillhouse.status import notes
from stillhouse.workflow.run_note import note_folder

_NOT_STARTED = (
    "a job did not start, and Snakemake's reason is above. On a cluster, put a partition, an "
    "account and limits that the site accepts in the profile, and keep this folder and the "
    "Python environment where all nodes see them"
)
_NO_ROOM = "See that `store` can be written to, and that a job may have some GB for 20 minutes"


def run_check(options: Any, settings: dict[str, Any], execute: Callable[[], bool]) -> bool:
    """Say whether the check passed. `execute` runs Snakemake with `options`, as changed here."""
    slurm, site = options.executor == "slurm", _training_resources(options)
    one_node = nodes_refused(Compute(nodes=2), site) if slurm else None
    name = f"{time.strftime('%Y-%m-%d.%H%M%S')}.{uuid.uuid4().hex[:4]}"
    run = CheckRun(
        cluster=is_cluster(options.executor), lock_nodes=2 if slurm and not one_node else 1
    )
    graph = check_graph(settings | {"name": name, "check": run.model_dump()})
    for compute in {compute_for(job, cluster=True) for job in graph.needed if slurm}:
        if compute.nodes > 1 and (reason := nodes_refused(compute, site)):
            raise UserError(
                f"Slurm will not run a job on {compute}: {reason}. "
                "Lower `hardware.nodes`, or name another partition in the profile"
            )
    options.snakefile, options.targets = ROOT / "rules/check.smk", list(map(str, graph.targets))
    options.config = [*(options.config or []), f"name={name}", f"check={run.model_dump_json()}"]
    options.retries, options.keep_going = 0, True  # each failure once, and all of them
    try:
        finished = execute()
        if options.dryrun:
            return finished
        found = [Findings.read(j.path) for j in graph.needed if j.hardware and j.path.exists()]
        failures = dict(_failures(graph))  # each cause once
    finally:
        for folder in (graph.experiment.store, graph.folder / "work", note_folder(name)):
            shutil.rmtree(folder, ignore_errors=True)
    if one_node:
        found.append(Findings(passed=[f"Slurm gives no job a second node here ({one_node})"]))
    if speeds := [speed for findings in found for _, speed in findings.speeds]:
        Speeds().save(speeds)
    print(f"\n{describe_check(found, failures)}")
    return finished and not failures


def _training_resources(options: Any) -> dict[str, str]:
    """Give what the profile and the options set for training jobs."""
    layers = [options.default_resources or {}, (options.set_resources or {}).get("train", {})]
    return {name: str(layer[name].raw).strip("'\"") for layer in layers for name in layer}


def _failures(graph: Graph) -> Iterator[tuple[str, str]]:
    """Give the cause and the log for each job that has its inputs and no result."""
    failed = notes.failures(graph.folder / "logs")
    for job in graph.needed:
        if note := failed.get(str(job)):
            yield explained(UserError(note.failure), _NO_ROOM), f"log: {note.log}"
        elif not job.path.exists() and all(path.exists() for path in job.paths()):
            yield _NOT_STARTED, ""
