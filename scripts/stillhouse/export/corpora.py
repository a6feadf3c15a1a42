"""Find the cleaned and synthetic corpora of an experiment, under names taken from its config."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from stillhouse.config.data import Synthetic
from stillhouse.config.origin import describe_data
from stillhouse.config.systems import Trained
from stillhouse.corpus.folder import lines_in
from stillhouse.errors import UserError
from stillhouse.graph import stages
from stillhouse.graph.jobs import Job
from stillhouse.graph.pairs import Pair
from stillhouse.store.project import Project


class Offer(NamedTuple):
    """A corpus that can be exported once its job's inputs have been made."""

    name: str
    langs: list[str]
    description: str
    job: Job  # it deduplicates a cleaned corpus, or merges a synthetic one

    @property
    def synthetic(self) -> bool:
        """Whether a system translated it, so that it has one direction only."""
        return self.job.stage == stages.merge


class Corpora:
    """The corpora of an experiment."""

    def __init__(self, project: Project) -> None:
        self._project = project
        found = (o for p in project.pairs.pairs for o in (*self._cleaned(p), *self._synthetic(p)))
        # Both directions of a pair share a cleaned corpus.
        self._offers = list({(offer.name, offer.job): offer for offer in found}.values())
        self._entries = project.entries([offer.job.path for offer in self._offers])

    def listing(self) -> list[list[str]]:
        """Return the name, languages, lines and description of each corpus that has been made."""
        rows = []
        for offer in filter(self._is_ready, self._offers):
            if entry := self._entries[offer.job.path]:
                lines = f"{lines_in(entry):,}"
            else:
                lines = f"up to {sum(map(lines_in, self._inputs(offer, 'corpora'))):,}"
            rows.append([offer.name, " ".join(offer.langs), lines, offer.description])
        if not rows:
            raise UserError(f"no corpus is up to date; {self._project.run_command} makes them")
        return rows

    def find(self, name: str, langs: Sequence[str] | None) -> Offer:
        """Choose a corpus by its name, and by its languages where it has several choices."""
        if not (named := [offer for offer in self._offers if offer.name == name]):
            names = ", ".join(dict.fromkeys(offer.name for offer in self._offers))
            raise UserError(f"no corpus {name!r}; choose from {names}")
        fitting = [
            offer._replace(langs=list(langs or offer.langs))
            for offer in named
            if not langs
            or offer.langs == list(langs)
            or (not offer.synthetic and sorted(offer.langs) == sorted(langs))
        ]
        if not fitting or any(offer.langs != fitting[0].langs for offer in fitting):
            choices = dict.fromkeys(f"`--langs {' '.join(offer.langs)}`" for offer in named)
            raise UserError(f"{name}: choose {' or '.join(choices)}")
        if not (ready := next(filter(self._is_ready, fitting), None)):
            raise UserError(
                f"{name} has not been made for {' and '.join(fitting[0].langs)} as the config now "
                f"describes it; {self._project.run_command} makes what its systems use"
            )
        return ready

    @contextmanager
    def opened(self, offer: Offer, scratch: Path | None) -> Iterator[Path]:
        """Yield a corpus's folder. One that is only stored with others is deduplicated alone."""
        if entry := self._entries[offer.job.path]:
            yield entry
            return
        with TemporaryDirectory(prefix=".stillhouse.", dir=scratch) as folder:
            inputs = {name: self._inputs(offer, name) for name in offer.job.inputs}
            offer.job.stage.function(Path(folder), **offer.job.settings, **inputs)
            yield Path(folder)

    def _inputs(self, offer: Offer, *names: str) -> list[Path]:
        return [entry for path in offer.job.paths(*names) if (entry := self._entries[path])]

    def _is_ready(self, offer: Offer) -> bool:
        needed = [offer.job.path] if offer.synthetic else offer.job.paths()
        return all(self._entries[path] for path in needed)

    def _cleaned(self, pair: Pair) -> Iterator[Offer]:
        experiment, corpora = self._project.experiment, self._project.pairs.corpora(pair)
        if not experiment.valid:  # then nothing is trained, and no training text is made
            return
        for name, corpus in experiment.corpora.items():
            for langs in [[lang] for lang in pair] if corpus.monolingual else [corpora.langs]:
                with suppress(UserError):  # a corpus that nothing uses need not suit this pair
                    if corpora.usable([name], langs):
                        job = self._project.graph.jobs[corpora.training_text([name], langs)]
                        shown = langs if corpus.monolingual else list(corpora.pair)
                        yield Offer(name, shown, "cleaned", job)

    def _synthetic(self, pair: Pair) -> Iterator[Offer]:
        project, names = self._project, Counter[tuple[str, Pair]]()
        for name, system in project.experiment.systems.items():
            datasets = []
            with suppress(UserError):  # an unscored system need not suit this pair
                if isinstance(system, Trained) and project.scored.systems.exists(name, pair):
                    datasets = project.scored.systems.members(name, pair)[0].datasets
            for dataset in datasets:
                if isinstance(dataset.entry, Synthetic):
                    job = project.graph.jobs[dataset.text]
                    if job.stage == stages.augment:
                        job = project.graph.jobs[job.arguments["corpus"]]
                    label = f"{name}/{type(dataset.entry).__name__.lower()}"
                    names[label, dataset.pair] += 1
                    number = names[label, dataset.pair]
                    label += f"{number}" * (number > 1)
                    description = describe_data(dataset.entry, dataset.corpora)
                    yield Offer(label, list(dataset.pair), description, job)
