"""The step that trains one model, and the steps of all the models that it needs."""

from typing import Any, NamedTuple

from stillhouse.config.systems import Hardware, Trained
from stillhouse.config.values import split_pair
from stillhouse.errors import UserError
from stillhouse.workflow.data_steps import DataSteps, Drawn, Translators
from stillhouse.workflow.steps import Step, given
from stillhouse.workflow.texts import Pair, Subwords, Texts, languages_of


class Training(NamedTuple):
    step: Step
    subwords: Subwords
    parts: list[Drawn]


class TrainSteps:
    def __init__(self, texts: Texts, translators: Translators) -> None:
        self.experiment, self.steps, self.texts = texts.experiment, texts.steps, texts
        self._translators = translators
        self._made: dict[tuple[object, ...], Training] = {}

    def hardware(self, name: str) -> Hardware:
        own = getattr(self.experiment.systems[name], "hardware", Hardware())
        return self.experiment.hardware.model_copy(update=own.model_dump(exclude_unset=True))

    def of(self, name: str, pair: Pair, repeat: int = 0, round_: int | None = None) -> Training:
        """`repeat` is added to the seed. The round is the last one unless it is given."""
        system = self.experiment.systems[name]
        assert isinstance(system, Trained)
        directions = list(map(split_pair, dict.fromkeys(system.pairs))) if system.pairs else [pair]
        last = max(getattr(data, "rounds", 1) for data in system.data)
        key = (name, directions[0], repeat, round_ or last)
        if key not in self._made:
            label = f"{name}{f'.round{round_}' * (key[3] < last)}"
            label = label if system.pairs else f"{'-'.join(pair)}.{label}"
            subwords = self._subwords(name, system, directions)
            data = DataSteps(self.texts, self._translators, name, directions, subwords, key[3])
            self._made[key] = self._train(label, data, self.experiment.seed + repeat)
        return self._made[key]

    def _subwords(self, name: str, system: Trained, directions: list[Pair]) -> Subwords:
        """A model has the subwords of the models that it is built on, which must agree."""
        helpers = (system.teacher, system.language_model, system.features)
        names = [system.init, *(helper.by for helper in helpers if helper)]
        found = {each: self.of(each, directions[0]).subwords for each in names if each}
        if not found:
            return self.texts.subwords(directions, bool(system.pairs))
        subwords, langs = next(iter(found.values())), languages_of(directions)
        if any(each != subwords for each in found.values()):
            raise UserError(
                f"config: systems.{name}: {' and '.join(found)} have different subwords"
            )
        if not set(langs) <= set(subwords.langs) or (system.pairs and not subwords.tagged):
            raise UserError(
                f"config: systems.{name}: give {next(iter(found))} `pairs` with all of "
                f"{', '.join(langs)}, as the two share their subwords"
            )
        return subwords

    def _train(self, label: str, data: DataSteps, seed: int) -> Training:
        system, subwords, directions, parts = (
            data.system,
            data.subwords,
            data.directions,
            data.parts(),
        )
        for pair in directions:
            if not parts or (system.translates and not any(part.pair == pair for part in parts)):
                way = "-".join(pair)
                raise UserError(f"config: systems.{data.name}.data: no corpus has text for {way}")
        texts = [self.texts.of(pair).valid for pair in directions]
        ids = [self.texts.binarised(text, subwords) for text in texts]
        inputs: dict[str, Any] = {
            "data": [part.ids for part in parts],
            "valid_text": texts if subwords.tagged else texts[0],
            "valid_ids": ids if subwords.tagged else ids[0],
            "subwords": subwords.step,
        }
        if system.model.parallel == "fertility":
            inputs["fertilities"] = [
                self.steps.add("fertilities", ids.label, {"data": ids}, source=src, target=trg)
                for _, ids, (src, trg), _ in parts
            ]
        borrowed, settings = self._borrowed(data)
        step = self.steps.add(
            "train",
            label,
            inputs | borrowed,
            self.hardware(data.name),
            draws=[part.draw for part in parts],
            source=directions[0][0],
            target=directions[0][1],
            # Defaults are left out, so that a new setting does not retrain every old model.
            shape=system.model.model_dump(exclude_defaults=True),
            training=system.training.model_dump(exclude_defaults=True),
            seed=seed,
            **given(directions=directions if subwords.tagged else None),
            **given(guarded=bool(system.variation) or None),
            **settings,
        )
        return Training(step, subwords, parts)

    def _borrowed(self, data: DataSteps) -> tuple[dict[str, Step], dict[str, Any]]:
        """The inputs and settings for what a model takes from others."""
        system, pair = data.system, data.directions[0]
        inputs: dict[str, Step] = {}
        settings: dict[str, Any] = {}
        if system.init:
            inputs["init"] = self.of(system.init, pair).step
        if system.teacher:
            inputs["teacher"] = self.of(system.teacher.by, pair).step
            settings["teacher_weight"] = system.teacher.weight
        if (fusion := system.language_model) and fusion.trained_in:
            inputs["language_model"] = self.of(fusion.by, pair).step
            settings |= {"fusion": fusion.fusion, "tune_language_model": not fusion.frozen}
        if features := system.features:
            settings["imitation"] = features.weight * (features.use == "target")
            if features.by:
                inputs["features"] = self.of(features.by, pair).step
            else:
                key, hub = f"systems.{data.name}.features.hub", str(features.hub)
                model = {"model": self.texts.of(pair).sources.hub_model(key, hub)}
                inputs["hub_encoder"] = self.steps.add(
                    "hub_encoder", hub, model, layer=features.layer
                )
        if vectors := system.embeddings:
            owners = {lang: pair for pair in data.directions for lang in pair}
            if not (corpora := data.monolingual(vectors.corpora, owners)):
                raise UserError(
                    f"config: systems.{data.name}.embeddings: no corpus has its languages"
                )
            ids = [self.texts.binarised(corpus, data.subwords) for corpus in corpora.values()]
            inputs["vectors"] = self.steps.add(
                "vectors",
                f"{'-'.join(corpora)}.{vectors.method}",
                {"data": ids, "subwords": data.subwords.step},
                width=system.model.width,
                **vectors.model_dump(exclude={"corpora"}),
            )
        return inputs, settings
