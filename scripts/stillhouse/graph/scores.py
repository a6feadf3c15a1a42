"""The jobs that publish each system's model, and test, score and time it."""

from pathlib import Path
from typing import Any

from stillhouse.config.cross_checks import COPY_SYSTEM
from stillhouse.config.origin import Origin
from stillhouse.config.systems import Hardware, Outside, Shipped, Trained
from stillhouse.config.values import fill
from stillhouse.errors import UserError
from stillhouse.graph import stages
from stillhouse.graph.cards import publish_model
from stillhouse.graph.jobs import COMPUTE
from stillhouse.graph.pairs import Pair, PairJobs
from stillhouse.graph.systems import SystemJobs

Row = dict[str, Any]  # the cells that name a row of a table
Results = list[tuple[Row, Path]]


class ScoreJobs:
    """Adds the jobs of every pair and system, and lists their outputs for the tables."""

    def __init__(self, pairs: PairJobs) -> None:
        self.experiment, self.graph, self._pairs = pairs.experiment, pairs.graph, pairs
        self.systems = SystemJobs(pairs)
        self.scores: Results = []
        self.validation: Results = []  # the scores that a sweep's members are chosen by
        self.robustness: Results = []
        self.translations: Results = []  # of each pair's first test set
        self.timings: list[tuple[list[Row], Path]] = []
        # By pair and by name in the tables. Outside translations are then by test set.
        self.models: dict[tuple[Pair, str], Path] = {}
        self.origins: dict[tuple[Pair, str], Origin] = {}
        self.outside: dict[tuple[Pair, str], dict[str, Path]] = {}
        for pair in pairs.pairs:
            self._add_pair(pair)
        self.systems.training.check_entries()

    def _add_pair(self, pair: Pair) -> None:
        corpora, direction = self._pairs.corpora(pair), "-".join(pair)
        if not corpora.tests:
            raise UserError(f"config: tests: none has both languages of {direction}")
        for test in corpora.tests:
            self._score(pair, {"system": COPY_SYSTEM, "test": test, "of": None}, None)
        timed: Results = []
        for name, system in self.experiment.systems.items():
            if not (system.scored and self.systems.exists(name, pair)):
                continue
            if isinstance(system, Outside):
                self._add_outside(name, system, pair)
                continue
            models = [self._add_model(name, pair, n) for n in range(getattr(system, "seeds", 1))]
            if self._translates(name):
                row = {"pair": direction, "system": name}
                timed.append(({**row, "candidate": self._is_exported(name)}, models[0]))
                self._add_robustness(name, pair, row, models[0])
        benchmark = self.experiment.benchmark
        if timed and benchmark and corpora.valid_source:
            setup = benchmark.model_dump()
            call = stages.measure(models=[m for _, m in timed], valid=corpora.valid, setup=setup)
            timing = self.graph.add(direction, call, Hardware(**setup))
            self.timings.append(([row for row, _ in timed], timing))

    def _translates(self, name: str) -> bool:
        trained_here = isinstance(self.experiment.systems[name], Shipped)
        return not trained_here or self.experiment.members(name)[0].translates

    def _is_exported(self, name: str) -> bool:
        return bool(getattr(self.experiment.systems[name], "export", None))

    def _add_model(self, name: str, pair: Pair, repeat: int) -> Path:
        model, direction = self.systems.model(name, pair, repeat), "-".join(pair)
        shown = f"{name}.seed{repeat + 1}" if repeat else name
        self.models[pair, shown] = model
        self.origins[pair, shown] = publish_model(self.systems, name, pair, repeat, shown)
        corpora = self._pairs.corpora(pair)
        for test, text in corpora.tests.items():
            label, row = f"{direction}.{shown}.{test}", {"system": shown, "test": test, "of": name}
            if not self._translates(name):
                perplexity = self._perplexity(label, name, pair, repeat, text)
                self.scores.append(({"pair": direction, **row}, perplexity))
                continue
            translated = self._translate(label, name, model, text)
            output = f"{direction}/translations/{shown}/{test}.txt"
            call = stages.publish_translation(translated=translated)
            self.graph.publish(f"{direction}/{shown}/{test}", call, output)
            self._score(pair, row, translated)
        if name in self.experiment.swept and corpora.valid_source:
            label, text = f"{direction}.{shown}.valid", corpora.valid
            if self._translates(name):
                translated = self._translate(label, name, model, text)
                call = stages.score(
                    test=text, source=pair[0], target=pair[1], translated=translated
                )
                scores = self.graph.add(label, call)
            else:
                scores = self._perplexity(label, name, pair, repeat, text)
            self.validation.append(({"pair": direction, "system": shown}, scores))
        return model

    def _translate(self, label: str, name: str, model: Path, text: Path) -> Path:
        # An export is scored where it is meant to run: on one core.
        hardware = None if self._is_exported(name) else self.systems.training.hardware(name)
        call = stages.translate(model=model, test=text, compute=COMPUTE)
        return self.graph.add(label, call, hardware)

    def _perplexity(self, label: str, name: str, pair: Pair, repeat: int, text: Path) -> Path:
        first = self.systems.members(name, pair, repeat)[0]
        call = stages.perplexity(
            model=first.path,
            test=self._pairs.binarise(text, first.subwords),
            uses=[dataset.use for dataset in first.datasets],
            compute=COMPUTE,
        )
        return self.graph.add(label, call)

    def _add_outside(self, name: str, system: Outside, pair: Pair) -> None:
        files, key = system.translations, f"systems.{name}.translations"
        for test, text in self._pairs.corpora(pair).tests.items():
            if template := files.get(test) if isinstance(files, dict) else files:
                file = self.graph.user_file(key, fill(template, pair, pair[1]))
                call = stages.import_translation(file=file, test=text)
                translated = self.graph.add(f"{'-'.join(pair)}.{name}.{test}", call)
                self.outside.setdefault((pair, name), {})[test] = translated
                self._score(pair, {"system": name, "test": test, "of": name}, translated)

    def _score(self, pair: Pair, row: Row, translated: Path | None) -> None:
        corpora, test, (source, target) = self._pairs.corpora(pair), row["test"], pair
        row = {"pair": "-".join(pair), **row}
        label, text = f"{row['pair']}.{row['system']}.{test}", corpora.tests[test]
        references = [
            self.graph.user_file(f"tests.{test}.references", fill(template, pair, target))
            for template in self.experiment.tests[test].references
        ]
        call = stages.score(
            test=text,
            source=source,
            target=target,
            translated=translated,
            references=references or None,
            language_id=self._pairs.language_id,
        )
        self.scores.append((row, self.graph.add(label, call)))
        if translated and test == next(iter(corpora.tests)):
            self.translations.append((row, translated))
        if translated and (comet := self.experiment.comet):
            folder = corpora.sources.local_model("comet", comet)
            call = stages.comet(
                test=text,
                translated=translated,
                source=source,
                target=target,
                name=None if folder else comet,
                folder=folder,
                compute=COMPUTE,
            )
            self.scores.append((row, self.graph.add(label, call, self.experiment.hardware)))

    def _add_robustness(self, name: str, pair: Pair, row: Row, model: Path) -> None:
        system = self.experiment.systems[name]
        if self._is_exported(name) or (isinstance(system, Trained) and system.is_robust):
            test = next(iter(self._pairs.corpora(pair).tests.values()))
            call = stages.robustness(model=model, test=test, compute=COMPUTE)
            self.robustness.append((row, self.graph.add(f"{row['pair']}.{name}", call)))
