"""An experiment as a graph of steps, from its downloads to its tables."""

from pathlib import Path

from stillhouse.config.references import COPY_SYSTEM
from stillhouse.config.schema import Experiment
from stillhouse.config.values import file_name, split_pair
from stillhouse.errors import UserError
from stillhouse.workflow.steps import Step, Steps, UserFile
from stillhouse.workflow.system_steps import Pair, SystemSteps
from stillhouse.workflow.text_steps import TextSteps

RESULTS = Path("results")


class Graph:
    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        self.folder = RESULTS / experiment.name
        self.steps = Steps(self.folder)
        self._systems: dict[frozenset[str], SystemSteps] = {}
        self._rows: list[tuple[dict[str, str], Step]] = []
        for pair in map(split_pair, dict.fromkeys(experiment.pairs)):
            self._add_pair(pair)
        self._add_tables()

    @property
    def all_steps(self) -> list[Step]:
        """Each step, after its inputs."""
        return list(self.steps.by_id.values())

    def _add_pair(self, pair: Pair) -> None:
        if frozenset(pair) not in self._systems:
            text = TextSteps(self.experiment, self.steps, pair)
            self._systems[frozenset(pair)] = SystemSteps(self.experiment, self.steps, text)
        systems = self._systems[frozenset(pair)]
        if not systems.text.tests:
            raise UserError(f"config: tests: none has both languages of {'-'.join(pair)}")
        for test in systems.text.tests:
            self._add_score(pair, COPY_SYSTEM, test, {"test": systems.text.tests[test]})
        for name, system in self.experiment.systems.items():
            for repeat in range(getattr(system, "seeds", 1) * systems.exists(name, pair)):
                self._add_system(systems, pair, name, repeat)

    def _add_system(self, systems: SystemSteps, pair: Pair, name: str, repeat: int) -> None:
        model, direction = systems.model(name, pair, repeat), "-".join(pair)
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
        hardware = None if exported else systems.hardware(name)
        for test, text in systems.text.tests.items():
            label = f"{direction}.{shown}.{test}"
            translated = self.steps.add("test", label, {"model": model, "test": text}, hardware)
            self.steps.add(
                "publish_output",
                f"{direction}/{shown}/{test}",
                {"translated": translated},
                named=[folder / "translations" / shown / f"{test}.txt"],
            )
            self._add_score(pair, shown, test, {"test": text, "translated": translated})

    def _add_score(self, pair: Pair, system: str, test: str, inputs: dict[str, Step]) -> None:
        row = {"pair": "-".join(pair), "system": system, "test": test}
        step = self.steps.add(
            "score", ".".join(row.values()), inputs, source=pair[0], target=pair[1]
        )
        self._rows.append((row, step))

    def _add_tables(self) -> None:
        tests = list(self.experiment.tests)
        pairs = self.experiment.pairs
        rows = sorted(
            self._rows, key=lambda r: (pairs.index(r[0]["pair"]), tests.index(r[0]["test"]))
        )
        self.steps.add(
            "score_table",
            "",
            {"scores": [step for _, step in rows]},
            named=[self.folder / "scores.tsv", self.folder / "scores.md"],
            rows=[row for row, _ in rows],
        )
        counted = [
            (step, {"languages": each.text.name, "step": step.rule, "corpora": corpora})
            for each in self._systems.values()
            for step, corpora in each.text.counted.items()
        ]
        self.steps.add(
            "count_table",
            "",
            {"steps": [step for step, _ in counted]},
            named=[self.folder / "lines.tsv"],
            rows=[row for _, row in counted],
        )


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
