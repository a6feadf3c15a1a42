"""Find the jobs that Snakemake's options select, by their rules or their files."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from stillhouse.graph.jobs import Graph, Job

DOWNLOAD_RULES = ("fetch", "convert_encoder", "crawl")


def named(workflow: Any, graph: Graph, names: Iterable[str]) -> set[Path]:
    """Give the outputs of the jobs that an option names."""
    rules = [rule for rule in workflow.rules if rule.name in names]
    files = {Path(name).absolute() for name in names}
    return {
        job.path
        for job in (graph.jobs.values() if files else [])
        if any(path.absolute() in files for path in job.outputs)
        or any(rule.is_producer(str(job.path)) for rule in rules)
    }


def selected(workflow: Any, graph: Graph) -> list[Job]:
    """List the jobs that the targets need, as far as `--until` and `--omit-from` let them run.

    A target that is a rule of the user's is taken to need them all.
    """
    options, targets = workflow.dag_settings, set[Path]()
    for target in options.targets or ["all"]:
        if target == "downloads":
            targets |= {job.path for job in graph.needed if job.rule in DOWNLOAD_RULES}
        else:
            targets |= named(workflow, graph, [target]) or set(graph.targets)
    jobs = graph.upstream(targets)
    if options.until:
        jobs = graph.upstream(named(workflow, graph, options.until) & {job.path for job in jobs})
    omitted = graph.downstream(named(workflow, graph, options.omit_from))
    return [job for job in jobs if job.path not in omitted]
