"""An experiment as a graph of steps, from its downloads to its report."""

from pathlib import Path
from typing import Any

from stillhouse.config.references import COPY_SYSTEM, needed_systems
from stillhouse.config.schema import Experiment
from stillhouse.config.systems import Hardware, Outside, Shipped, Trained
from stillhouse.config.values import file_name, fill
from stillhouse.errors import UserError
from stillhouse.workflow.source_steps import user_file
from stillhouse.workflow.steps import Inputs, Step, Steps, UserFile, given
from stillhouse.workflow.system_steps import SystemSteps
from stillhouse.workflow.texts import Pair, Texts

RESULTS = Path("results")
TABLE_FORMATS = (".tsv", ".md", ".tex")
Named = list[tuple[dict[str, Any], Step]]  # steps, each with its row's names


class Graph:
    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        self.folder = RESULTS / experiment.name
        self.steps = Steps(self.folder)
        self._texts = Texts(experiment, self.steps)
        self._systems = SystemSteps(self._texts)
        self._scores: Named = []
        self._robustness: Named = []
        self._outputs: Named = []  # of each pair's first test set
        self._measures: list[tuple[list[dict[str, Any]], Step]] = []
        for pair in self._texts.pairs:
            self._add_pair(pair)
        self._add_report(self._add_tables())

    @property
    def all_steps(self) -> list[Step]:
        """Each step, after its inputs."""
        return list(self.steps.by_id.values())

    def closing_words(self) -> str:
        table = (self.folder / "scores.md").read_text(encoding="utf-8")
        return f"\n{table}\nThe report is {self.folder / 'report.html'}, with the tables beside it."

    def _add_pair(self, pair: Pair) -> None:
        text, direction = self._texts.of(pair), "-".join(pair)
        if not text.tests:
            raise UserError(f"config: tests: none has both languages of {direction}")
        for test in text.tests:
            self._add_score(pair, {"system": COPY_SYSTEM, "test": test, "of": None}, None)
        timed: Named = []
        for name, system in self.experiment.systems.items():
            if not (system.scored and self._systems.exists(name, pair)):
                continue
            if isinstance(system, Outside):
                self._add_outside(name, system, pair)
                continue
            models = [self._add_model(name, pair, n) for n in range(getattr(system, "seeds", 1))]
            if self._translates(name):
                row = {"pair": direction, "system": name}
                timed.append(
                    ({**row, "candidate": bool(getattr(system, "export", None))}, models[0])
                )
                self._add_robustness(name, pair, row, models[0])
        benchmark, valid = self.experiment.benchmark, self.experiment.valid
        if timed and benchmark and valid and text.covers(valid):
            inputs: Inputs = {"models": [model for _, model in timed], "valid": text.valid}
            settings = benchmark.model_dump()
            step = self.steps.add(
                "measure", direction, inputs, Hardware(**settings), setup=settings
            )
            self._measures.append(([row for row, _ in timed], step))

    def _translates(self, name: str) -> bool:
        own = isinstance(self.experiment.systems[name], Shipped)
        return not own or self.experiment.members(name)[0].translates

    def _add_model(self, name: str, pair: Pair, repeat: int) -> Step:
        model, direction = self._systems.model(name, pair, repeat), "-".join(pair)
        shown, folder = f"{name}.seed{repeat + 1}" if repeat else name, self.folder / direction
        self.steps.add(
            "publish_model",
            f"{direction}/{shown}",
            {"model": model},
            named=[folder / "models" / shown],
            name=shown,
            sources=_sources_of(model),
        )
        # An export is scored where it is meant to run: on one core.
        exported = getattr(self.experiment.systems[name], "export", None)
        hardware = None if exported else self._systems.training.hardware(name)
        for test, text in self._texts.of(pair).tests.items():
            label, row = f"{direction}.{shown}.{test}", {"system": shown, "test": test, "of": name}
            if not self._translates(name):
                first = self._systems.members(name, pair, repeat)[0]
                inputs = {"model": first.step, "test": self._texts.binarised(text, first.subwords)}
                step = self.steps.add(
                    "perplexity", label, inputs, draws=first.step.settings["draws"]
                )
                self._scores.append(({"pair": direction, **row}, step))
                continue
            translated = self.steps.add("test", label, {"model": model, "test": text}, hardware)
            self.steps.add(
                "publish_output",
                f"{direction}/{shown}/{test}",
                {"translated": translated},
                named=[folder / "translations" / shown / f"{test}.txt"],
            )
            self._add_score(pair, row, translated)
        return model

    def _add_outside(self, name: str, system: Outside, pair: Pair) -> None:
        text, files = self._texts.of(pair), system.translations
        for test in text.tests:
            if file := files.get(test) if isinstance(files, dict) else files:
                own = user_file(
                    f"systems.{name}.translations", fill(file, pair, pair[1]), text.sources.store
                )
                inputs: Inputs = {"file": own, "test": text.tests[test]}
                taken = self.steps.add("outside", f"{'-'.join(pair)}.{name}.{test}", inputs)
                self._add_score(pair, {"system": name, "test": test, "of": name}, taken)

    def _add_score(self, pair: Pair, row: dict[str, Any], translated: Step | None) -> None:
        text, test = self._texts.of(pair), row["test"]
        row = {"pair": "-".join(pair), **row}
        label, langs = (
            f"{row['pair']}.{row['system']}.{test}",
            given(source=pair[0], target=pair[1]),
        )
        inputs = given(test=text.tests[test], translated=translated)
        key, store = f"tests.{test}.references", text.sources.store
        others = [
            user_file(key, fill(f, pair, pair[1]), store)
            for f in self.experiment.tests[test].references
        ]
        extra = given(references=others or None, **self._texts.language_id)
        self._scores.append((row, self.steps.add("score", label, inputs | extra, **langs)))
        if not translated:
            return
        if test == next(iter(text.tests)):
            self._outputs.append((row, translated))
        if comet := self.experiment.comet:
            local = Path(comet).expanduser().exists()
            inputs |= given(folder=user_file("comet", comet, store, True) if local else None)
            settings = given(name=None if local else comet, **langs)
            step = self.steps.add("comet", label, inputs, self.experiment.hardware, **settings)
            self._scores.append((row, step))

    def _add_robustness(self, name: str, pair: Pair, row: dict[str, Any], model: Step) -> None:
        system = self.experiment.systems[name]
        if not isinstance(system, Shipped):
            return
        if system.export or (isinstance(system, Trained) and system.variation):
            inputs = {"model": model, "test": next(iter(self._texts.of(pair).tests.values()))}
            step = self.steps.add("robustness", f"{row['pair']}.{name}.robustness", inputs)
            self._robustness.append((row, step))

    def _add_tables(self) -> list[Step]:
        def table(name: str, inputs: Inputs, **settings: Any) -> Step:
            files = [self.folder / f"{name}{suffix}" for suffix in TABLE_FORMATS]
            return self.steps.add(f"{name}_table", name, inputs, named=files, **settings)

        experiment = self.experiment
        pairs, tests = experiment.pairs, list(experiment.tests)
        self._scores.sort(key=lambda r: (pairs.index(r[0]["pair"]), tests.index(r[0]["test"])))
        rows, scored = _unzip(self._scores)
        names = [row["of"] for row, step in self._scores if row["of"] and step.stage == "score"]
        baseline = experiment.baseline or (
            "baseline" if "baseline" in names else next(iter(names), None)
        )
        scores = table("scores", {"scores": scored}, rows=rows, baseline=baseline)
        timed, measures = _unzip(self._measures)
        tried, results = _unzip(self._robustness)
        budget, counted = experiment.budget.model_dump(), self._texts.counted()
        lines = [{"languages": n, "step": s.rule, "corpora": c} for s, (n, c) in counted.items()]
        return [
            scores,
            table("summary", {"scores": scores}),
            table("lengths", {"scores": scored}, rows=rows),
            table(
                "efficiency", {"measures": measures, "scores": scores}, rows=timed, budget=budget
            ),
            table("robustness", {"results": results}, rows=tried),
            table("compute", {"models": self._trained}, names=[s.label for s in self._trained]),
            self.steps.add(
                "count_table",
                "",
                {"steps": list(counted)},
                named=[self.folder / "lines.tsv"],
                rows=lines,
            ),
        ]

    @property
    def _trained(self) -> list[Step]:
        return [step for step in self.all_steps if step.stage == "train"]

    def _add_report(self, tables: list[Step]) -> None:
        first = {pair: next(iter(self._texts.of(pair).tests.items())) for pair in self._texts.pairs}
        outputs, translated = _unzip(self._outputs)
        tests = [step for _, step in first.values()]
        self.steps.add(
            "report",
            "",
            {"tables": tables, "tests": tests, "translated": translated, "models": self._trained},
            named=[self.folder / "report.html", self.folder / "plots"],
            name=self.experiment.name,
            pairs=[
                {"pair": "-".join(pair), "source": pair[0], "target": pair[1], "test": test}
                for pair, (test, _) in first.items()
            ],
            outputs=outputs,
            model_names=[step.label for step in self._trained],
            needs={name: needed_systems(each) for name, each in self.experiment.systems.items()},
        )


def _unzip(named: list[tuple[Any, Step]]) -> tuple[list[Any], list[Step]]:
    return [row for row, _ in named], [step for _, step in named]


def _sources_of(model: Step) -> dict[str, str]:
    """The checksum and name of each file that went into a model, for its card."""
    files, seen, waiting = {}, set(), [model]
    while waiting:
        step = waiting.pop()
        if step.stage == "fetch":
            files[step.settings["sha256"]] = file_name(step.settings["origin"])
        for source in step.sources():
            if isinstance(source, UserFile):
                files[source.sha256] = source.path.name
            elif source not in seen:
                seen.add(source)
                waiting.append(source)
    return files
