"""The steps that write an experiment's tables and its report."""

from typing import Any

from stillhouse.config.cross_checks import needed_systems
from stillhouse.workflow.score_steps import ScoreSteps
from stillhouse.workflow.steps import Inputs, Step
from stillhouse.workflow.texts import Texts

TABLE_FORMATS = (".tsv", ".md", ".tex")


class TableSteps:
    def __init__(self, texts: Texts, scored: ScoreSteps) -> None:
        self.experiment, self.steps, self.folder = texts.experiment, texts.steps, texts.steps.folder
        self._texts, self._scored = texts, scored
        self._trained = [step for step in self.steps.by_id.values() if step.stage == "train"]

    def tables(self) -> list[Step]:
        def table(name: str, inputs: Inputs, **settings: Any) -> Step:
            files = [self.folder / f"{name}{suffix}" for suffix in TABLE_FORMATS]
            return self.steps.add(f"{name}_table", name, inputs, named=files, **settings)

        experiment = self.experiment
        pairs, tests = experiment.pairs, list(experiment.tests)
        ordered = sorted(
            self._scored.scores,
            key=lambda r: (pairs.index(r[0]["pair"]), tests.index(r[0]["test"])),
        )
        rows, scored = _unzip(ordered)
        names = [row["of"] for row, step in ordered if row["of"] and step.stage == "score"]
        baseline = experiment.baseline or (
            "baseline" if "baseline" in names else next(iter(names), None)
        )
        scores = table("scores", {"scores": scored}, rows=rows, baseline=baseline)
        timed, measures = _unzip(self._scored.measures)
        tried, results = _unzip(self._scored.robustness)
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

    def report(self, tables: list[Step]) -> Step:
        first = {pair: next(iter(self._texts.of(pair).tests.items())) for pair in self._texts.pairs}
        outputs, translated = _unzip(self._scored.outputs)
        tests = [step for _, step in first.values()]
        return self.steps.add(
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
