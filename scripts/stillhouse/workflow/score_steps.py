"""The steps that publish each system's model, and test, score and time it."""

from typing import Any

from stillhouse.config.cross_checks import COPY_SYSTEM
from stillhouse.config.systems import Hardware, Outside, Shipped, Trained
from stillhouse.config.values import file_name, fill
from stillhouse.errors import UserError
from stillhouse.workflow.source_steps import user_file
from stillhouse.workflow.steps import Inputs, Step, UserFile, given
from stillhouse.workflow.system_steps import SystemSteps
from stillhouse.workflow.texts import Pair, Texts

Named = list[tuple[dict[str, Any], Step]]  # steps, each with its row's names


class ScoreSteps:
    def __init__(self, texts: Texts) -> None:
        self.experiment, self.steps, self._texts = texts.experiment, texts.steps, texts
        self._systems = SystemSteps(texts)
        self.scores: Named = []
        self.robustness: Named = []
        self.outputs: Named = []  # of each pair's first test set
        self.measures: list[tuple[list[dict[str, Any]], Step]] = []
        for pair in texts.pairs:
            self._add_pair(pair)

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
                exported = bool(getattr(system, "export", None))
                timed.append(({**row, "candidate": exported}, models[0]))
                self._add_robustness(name, pair, row, models[0])
        benchmark, valid = self.experiment.benchmark, self.experiment.valid
        if timed and benchmark and valid and text.covers(valid):
            inputs: Inputs = {"models": [model for _, model in timed], "valid": text.valid}
            settings = benchmark.model_dump()
            step = self.steps.add(
                "measure", direction, inputs, Hardware(**settings), setup=settings
            )
            self.measures.append(([row for row, _ in timed], step))

    def _translates(self, name: str) -> bool:
        own = isinstance(self.experiment.systems[name], Shipped)
        return not own or self.experiment.members(name)[0].translates

    def _add_model(self, name: str, pair: Pair, repeat: int) -> Step:
        model, direction = self._systems.model(name, pair, repeat), "-".join(pair)
        shown, folder = (
            f"{name}.seed{repeat + 1}" if repeat else name,
            self.steps.folder / direction,
        )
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
                self.scores.append(({"pair": direction, **row}, step))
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
        label = f"{row['pair']}.{row['system']}.{test}"
        langs = given(source=pair[0], target=pair[1])
        inputs = given(test=text.tests[test], translated=translated)
        key, store = f"tests.{test}.references", text.sources.store
        files = self.experiment.tests[test].references
        others = [user_file(key, fill(file, pair, pair[1]), store) for file in files]
        extra = given(references=others or None, **self._texts.language_id)
        self.scores.append((row, self.steps.add("score", label, inputs | extra, **langs)))
        if not translated:
            return
        if test == next(iter(text.tests)):
            self.outputs.append((row, translated))
        if comet := self.experiment.comet:
            folder = text.sources.local_model("comet", comet)
            settings = given(name=None if folder else comet, **langs)
            inputs |= given(folder=folder)
            step = self.steps.add("comet", label, inputs, self.experiment.hardware, **settings)
            self.scores.append((row, step))

    def _add_robustness(self, name: str, pair: Pair, row: dict[str, Any], model: Step) -> None:
        system = self.experiment.systems[name]
        if not isinstance(system, Shipped):
            return
        if system.export or (isinstance(system, Trained) and system.variation):
            inputs = {"model": model, "test": next(iter(self._texts.of(pair).tests.values()))}
            step = self.steps.add("robustness", f"{row['pair']}.{name}.robustness", inputs)
            self.robustness.append((row, step))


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
