"""An experiment as a graph of steps, from its downloads to its report."""

from pathlib import Path

from stillhouse.config.schema import Check, Experiment
from stillhouse.plan.speeds import CHECKS
from stillhouse.workflow.check_steps import add_check_steps
from stillhouse.workflow.score_steps import ScoreSteps
from stillhouse.workflow.steps import Step, Steps
from stillhouse.workflow.table_steps import TableSteps
from stillhouse.workflow.texts import Texts

RESULTS = Path("results")


class Graph:
    experiment: Experiment
    folder: Path
    steps: Steps
    report: Path

    def __init__(self, experiment: Experiment) -> None:
        if isinstance(experiment, Check):
            self._add_check(experiment)
            return
        self.experiment = experiment
        self.folder = RESULTS / experiment.name
        self.steps = Steps(self.folder)
        texts = Texts(experiment, self.steps)
        results = TableSteps(texts, ScoreSteps(texts))
        self.report = results.report(results.tables()).path

    def _add_check(self, check: Check) -> None:
        """Each run of the check has a folder and a part of the store to itself, and no report."""
        run = check.check.id
        self.experiment = check.model_copy(update={"store": check.store / f"check.{run}"})
        self.folder = CHECKS / run
        self.steps, self.report = Steps(self.folder), self.folder / "report.html"
        add_check_steps(check, self.steps)

    @property
    def all_steps(self) -> list[Step]:
        """Each step, after its inputs."""
        return list(self.steps.by_id.values())

    def closing_words(self) -> str:
        table = (self.folder / "scores.md").read_text(encoding="utf-8")
        return f"\n{table}\nThe report is {self.report}, with the tables beside it."
