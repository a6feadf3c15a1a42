"""An experiment as a graph of jobs, from its downloads to its report."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from stillhouse.config.load import parse_experiment
from stillhouse.errors import UserError
from stillhouse.graph.jobs import Graph
from stillhouse.graph.pairs import PairJobs
from stillhouse.graph.scores import ScoreJobs
from stillhouse.graph.tables import add_results

RESULTS = Path("results")


def experiment_graph(settings: Mapping[str, Any]) -> Graph:
    """Check a config, and work out all its jobs."""
    experiment = parse_experiment(settings)
    graph = Graph(experiment, RESULTS / experiment.name)
    pairs = PairJobs(graph)
    add_results(pairs, ScoreJobs(pairs))
    _offer_unused_corpora(pairs)
    return graph


def _offer_unused_corpora(pairs: PairJobs) -> None:
    """Add the reading and cleaning of every corpus. They run only if a user's rule asks."""
    for corpora in map(pairs.corpora, pairs.pairs):
        for langs in (corpora.langs, *([lang] for lang in corpora.langs)):
            for name in corpora.usable(list(pairs.experiment.corpora), langs):
                with suppress(UserError):  # a corpus that nothing uses need not suit this pair
                    corpora.clean(name, langs)
