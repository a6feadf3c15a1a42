"""Let the default recipe choose from the cleaned text, before any model's job starts.

Snakemake has its rules by then. So the same command first runs up to that text, and then starts
again with the basis that it has recorded.
"""

import signal
import subprocess
import sys
from collections.abc import Mapping
from typing import Any

from stillhouse.config.basis import Basis
from stillhouse.errors import UserError
from stillhouse.graph.experiment import cleaned_texts, experiment_graph
from stillhouse.graph.jobs import Graph
from stillhouse.graph.pairs import PairJobs
from stillhouse.plan.recipe import describe_recipe, find_basis
from stillhouse.runtime.locks import locked
from stillhouse.workflow.selection import selected
from stillhouse.workflow.until import command_until, is_command, restart


def settle_recipe(workflow: Any, settings: Mapping[str, Any], graph: Graph, gpu: bool) -> None:
    """Return if the graph has the choices that suit the text, and else replace this process."""
    experiment = graph.experiment
    # Every job that a choice affects comes after the subwords.
    if not experiment.basis or all(job.rule != "subwords" for job in selected(workflow, graph)):
        return
    if not (basis := find_basis(settings, graph, gpu)).measured:
        _clean(workflow, graph)
        graph = experiment_graph(settings)  # it now has the held-out sets that were kept
        if not (basis := find_basis(settings, graph, gpu)).measured:
            raise UserError("the corpora changed while they were being cleaned; run again")
    elif basis == experiment.basis:
        return
    if basis != Basis.read(experiment.name, experiment.pairs):
        graph.folder.mkdir(parents=True, exist_ok=True)
        with locked(graph.lock, f"another run is writing {graph.folder}; waiting for it to end"):
            basis.write(experiment.name, experiment.pairs)  # which that run's jobs read
        print(f"\n{describe_recipe(experiment_graph(settings))}", flush=True)
    if not is_command():
        raise UserError("the default recipe has made its choices; run again to follow them")
    restart(workflow, [sys.executable, *sys.orig_argv[1:]])


def _clean(workflow: Any, graph: Graph) -> None:
    """Run this command up to the cleaned text, and end as it does if it fails."""
    texts = sorted(map(str, cleaned_texts(PairJobs(graph)).values()))
    if not is_command():
        raise UserError(f"the default recipe needs cleaned text; first run until {' '.join(texts)}")
    with subprocess.Popen(command_until(texts), cwd=workflow.workdir_init) as child:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the terminal tells the child too
        signal.signal(signal.SIGTERM, lambda *_: child.terminate())
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if child.returncode:
        sys.exit(1)
