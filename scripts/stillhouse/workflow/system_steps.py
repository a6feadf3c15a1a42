"""The steps that make a system's model in one direction, and all the models that it needs."""

from pathlib import Path

from stillhouse.config.recipe import DEFAULT_BEAM
from stillhouse.config.references import corpora_of
from stillhouse.config.schema import Backtranslate, Distill, Existing, Experiment, Hardware, Trained
from stillhouse.config.values import fill
from stillhouse.errors import UserError
from stillhouse.workflow.source_steps import user_file
from stillhouse.workflow.steps import Input, Step, Steps
from stillhouse.workflow.text_steps import TextSteps

Pair = tuple[str, str]
_MEMBER_SEED_STRIDE = 1000


class SystemSteps:
    def __init__(self, experiment: Experiment, steps: Steps, text: TextSteps) -> None:
        self.experiment, self.steps, self.text = experiment, steps, text
        self._trained: dict[tuple[str, Pair, int], Step] = {}

    def hardware(self, name: str) -> Hardware:
        own = getattr(self.experiment.systems[name], "hardware", Hardware())
        return self.experiment.hardware.model_copy(update=own.model_dump(exclude_unset=True))

    def exists(self, name: str, pair: Pair) -> bool:
        """A system that names its models pair by pair may lack some."""
        models = getattr(self.experiment.systems[name], "pretrained", "")
        return isinstance(models, str) or "-".join(pair) in models

    def model(self, name: str, pair: Pair, repeat: int = 0, shipped: bool = True) -> Step:
        """The model folder. Synthetic data comes from one without the settings for shipping."""
        system, label = self.experiment.systems[name], f"{'-'.join(pair)}.{name}"
        beam = system.beam if shipped else None
        if isinstance(system, Existing):
            return self._adopted(name, system, pair, beam)
        export = system.export if shipped else None
        seeds = [repeat + _MEMBER_SEED_STRIDE * member for member in range(system.ensemble)]
        members = [self._train(name, pair, self.experiment.seed + seed) for seed in seeds]
        beam = beam or (1 if export else DEFAULT_BEAM)
        return self.steps.add("package", label, {"members": members}, export=export, beam=beam)

    def _train(self, name: str, pair: Pair, seed: int) -> Step:
        if (name, pair, seed) in self._trained:
            return self._trained[name, pair, seed]
        system, text = self.experiment.systems[name], self.text
        assert isinstance(system, Trained)
        parts = self._parts(system, pair)
        if not parts:
            raise UserError(f"config: systems.{name}.data: no corpus has text for {'-'.join(pair)}")
        inputs: dict[str, Step | list[Step]] = {
            "data": [corpus for corpus, _ in parts],
            "valid_text": text.valid,
            "valid_ids": text.binarised(text.valid),
            "subwords": text.subwords,
        }
        if system.init:
            inputs["init"] = self._train(system.init, pair, self.experiment.seed)
        step = self._trained[name, pair, seed] = self.steps.add(
            "train",
            f"{'-'.join(pair)}.{name}",
            inputs,
            self.hardware(name),
            draws=[draw for _, draw in parts],
            source=pair[0],
            target=pair[1],
            # Defaults are left out, so that a new setting does not retrain every old model.
            shape=system.model.model_dump(exclude_defaults=True),
            training=system.training.model_dump(exclude_defaults=True),
            seed=seed,
        )
        return step

    def _parts(self, system: Trained, pair: Pair) -> list[tuple[Step, dict[str, object]]]:
        """The system's binarised corpora, and how training draws from each."""
        text = self.text
        real = text.usable([data for data in system.data if isinstance(data, str)], text.langs)
        parts = [(text.gathered(real, text.langs), dict[str, object]())] if real else []
        for data in system.data:
            if not isinstance(data, str) and (synthetic := self._synthetic(data, pair)):
                tagged = isinstance(data, Backtranslate) and data.tagged
                parts.append((synthetic, {"ratio": data.ratio, "tagged": tagged}))
        binarised = [(text.binarised(corpus), draw) for corpus, draw in parts]
        text.counted.update({step: [step.label] for step, _ in binarised})
        return binarised

    def _synthetic(self, data: Backtranslate | Distill, pair: Pair) -> Step | None:
        """Back-translation gives real targets to the reverse model; distillation, sources."""
        way = (pair[1], pair[0]) if isinstance(data, Backtranslate) else pair
        names = self.text.usable(corpora_of(data), [way[0]])
        if not names:
            return None
        corpus = self.text.gathered(names, [way[0]], data.lines)
        inputs = {"corpus": corpus, "model": self.model(data.by, way, shipped=False)}
        label = f"{'-'.join(way)}.{data.by}.{'+'.join(names)}"
        shards = [
            self.steps.add(
                "decode",
                f"{label}.{shard}",
                inputs,
                self.hardware(data.by),
                shard=shard,
                shards=data.shards,
                beam=data.beam,
            )
            for shard in range(data.shards)
        ]
        merged = self.steps.add("merge", label, {"corpus": corpus, "shards": shards})
        self.text.counted[merged] = [label]
        return merged

    def _adopted(self, name: str, system: Existing, pair: Pair, beam: int | None) -> Step:
        key, direction = f"systems.{name}.pretrained", "-".join(pair)
        if not self.exists(name, pair):
            raise UserError(f"config: {key} has no model for {direction}, and one is needed")
        models = system.pretrained
        where = fill(models if isinstance(models, str) else models[direction], pair)
        path = Path(where).expanduser()

        def local(file: Path | str) -> Input:
            return user_file(key, str(file), self.text.sources.store, folder_allowed=True)

        inputs: dict[str, Input | list[Input]]
        if path.suffix == ".pt" or path.is_file():
            stage, joint = "adopt_fairseq", path.with_name("dict.txt")
            dictionaries = [path.with_name(f"dict.{lang}.txt") for lang in pair]
            inputs = {
                "checkpoint": local(path),
                "subwords": local(fill(system.subwords or str(path.with_name("spm.model")), pair)),
                "dictionaries": [local(joint if joint.exists() else d) for d in dictionaries],
            }
        elif (path / "model.json").exists():
            stage, inputs = "adopt_folder", {"model": local(path)}
        elif path.exists() or where.count("/") > 1 or where.startswith((".", "/", "~")):
            stage, inputs = "adopt_hub", {"model": local(path)}
        else:
            download = self.steps.add("fetch_from_hub", where, {}, name=where, file=None)
            stage, inputs = "adopt_hub", {"model": download}
        label = f"{direction}.{name}"
        return self.steps.add(stage, label, inputs, source=pair[0], target=pair[1], beam=beam)
