"""Look up what an experiment has made, without running anything."""

from collections.abc import Sequence
from pathlib import Path

from stillhouse.config.load import parse_experiment, read_settings
from stillhouse.config.values import split_pair
from stillhouse.graph.experiment import RESULTS
from stillhouse.graph.jobs import Graph
from stillhouse.graph.pairs import PairJobs
from stillhouse.graph.scores import ScoreJobs
from stillhouse.store.entries import Store
from stillhouse.store.survey import survey


class Project:
    """An experiment's jobs, and the store entries of those that are up to date with its config."""

    def __init__(self, config: Path | None = None, langs: Sequence[str] | None = None) -> None:
        """Read a config, by default `config.yaml`.

        Two `langs` that it has no pair for replace its pairs, as `--config pairs=[...]` does.
        """
        settings = read_settings([config] if config else [])
        self.experiment = parse_experiment(settings)
        known = [set(split_pair(pair)) for pair in self.experiment.pairs]
        if langs and len(langs) == 2 and set(langs) not in known:
            self.experiment = parse_experiment(settings | {"pairs": ["-".join(langs)]})
        self.graph = Graph(self.experiment, RESULTS / self.experiment.name)
        self.pairs = PairJobs(self.graph)
        self.scored = ScoreJobs(self.pairs)
        self.store = Store(self.experiment.store)
        self.run_command = f"`stillhouse run{f' {config}' if config else ''}`"

    def entries(self, outputs: list[Path]) -> dict[Path, Path | None]:
        """Map these outputs, and all that they need, to their entries if the store has them."""
        return survey(self.graph, self.graph.upstream(outputs)).entries

    def entry(self, output: Path) -> Path | None:
        """Return the store entry of a job's output, if it has been made."""
        return self.entries([output])[output]
