"""An experiment as a graph of steps, from its downloads to its report."""

from pathlib import Path

from stillhouse.config.schema import Experiment
from stillhouse.workflow.score_steps import ScoreSteps
from stillhouse.workflow.steps import Step, Steps
from stillhouse.workflow.table_steps import TableSteps
from stillhouse.workflow.texts import Texts

RESULTS = Path("results")


class Graph:
    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        self.folder = RESULTS / experiment.name
        self.steps = Steps(self.folder)
        texts = Texts(experiment, self.steps)
        results = TableSteps(texts, ScoreSteps(texts))
        self.report = results.report(results.tables()).path

    @property
    def all_steps(self) -> list[Step]:
        """Each step, after its inputs."""
        return list(self.steps.by_id.values())

    def closing_words(self) -> str:
        table = (self.folder / "scores.md").read_text(encoding="utf-8")
        return f"\n{table}\nThe report is {self.report}, with the tables beside it."
