"""An experiment as a graph of jobs, from its downloads to its report."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from stillhouse.config.basis import Basis
from stillhouse.config.load import parse_experiment
from stillhouse.errors import UserError
from stillhouse.graph.jobs import Graph
from stillhouse.graph.pairs import PairJobs
from stillhouse.graph.scores import ScoreJobs
from stillhouse.graph.tables import add_results

RESULTS = Path("results")


def experiment_graph(settings: Mapping[str, Any], basis: Basis | None = None) -> Graph:
    """Check a config, and work out all its jobs. `basis` is as for `parse_experiment`."""
    experiment = parse_experiment(settings, basis=basis)
    graph = Graph(experiment, RESULTS / experiment.name)
    pairs = PairJobs(graph)
    add_results(pairs, ScoreJobs(pairs))
    _offer_unused_corpora(pairs)
    if experiment.basis:
        cleaned_texts(pairs)
    return graph


def cleaned_texts(pairs: PairJobs) -> dict[tuple[str, ...], Path]:
    """Add the jobs of all the cleaned pairs and of each language's monolingual text."""
    texts: dict[tuple[str, ...], Path] = {}
    names = list(pairs.experiment.corpora)
    monolingual = [name for name in names if pairs.experiment.corpora[name].monolingual]
    for corpora in map(pairs.corpora, pairs.pairs):
        for langs in (corpora.langs, *([lang] for lang in corpora.langs)):
            usable = corpora.usable(names if len(langs) == 2 else monolingual, langs)
            if usable and tuple(langs) not in texts:
                texts[tuple(langs)] = corpora.training_text(usable, langs)
    return texts


def _offer_unused_corpora(pairs: PairJobs) -> None:
    """Add the reading and cleaning of every corpus. They run only if a user's rule asks."""
    for corpora in map(pairs.corpora, pairs.pairs):
        for langs in (corpora.langs, *([lang] for lang in corpora.langs)):
            for name in corpora.usable(list(pairs.experiment.corpora), langs):
                with suppress(UserError):  # a corpus that nothing uses need not suit this pair
                    corpora.clean(name, langs)
