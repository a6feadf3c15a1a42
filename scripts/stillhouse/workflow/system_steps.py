"""The steps that make a system's model folder for one direction."""

from pathlib import Path
from typing import Any

from stillhouse.config.combinations import needs_fairseq
from stillhouse.config.recipe import DEFAULT_BEAM, sample_size
from stillhouse.config.systems import Existing, Hardware, Reused, Shipped, Shortlist, Trained
from stillhouse.config.values import fill, split_pair
from stillhouse.errors import UserError
from stillhouse.subwords.vocabulary import language_tag
from stillhouse.workflow.source_steps import user_file
from stillhouse.workflow.steps import Input, Inputs, Step, given
from stillhouse.workflow.texts import Pair, Texts, languages_of
from stillhouse.workflow.train_steps import Training, TrainSteps

_MEMBER_SEED_STRIDE = 1000
_FOR_SHIPPING = ("beam", "sample", "export", "shortlist", "engine")


class SystemSteps:
    def __init__(self, texts: Texts) -> None:
        self.experiment, self.steps, self.texts = texts.experiment, texts.steps, texts
        self.training = TrainSteps(texts, self._translator)

    def exists(self, name: str, pair: Pair) -> bool:
        """A system may be for some pairs only, or know only some languages."""
        system, direction = self.experiment.systems[name], "-".join(pair)
        if system.only and direction not in system.only:
            return False
        if isinstance(system, Shipped):
            known = [each.pairs for each in self.experiment.members(name) if each.pairs]
            return all(set(pair) <= set(languages_of(map(split_pair, pairs))) for pairs in known)
        models = getattr(system, "pretrained", "")
        return isinstance(models, str) or direction in models

    def members(
        self, name: str, pair: Pair, repeat: int = 0, round_: int | None = None
    ) -> list[Training]:
        system = self.experiment.systems[name]
        if isinstance(system, Reused):
            return [member for each in system.weights for member in self.members(each, pair)]
        assert isinstance(system, Trained)
        seeds = [repeat + _MEMBER_SEED_STRIDE * member for member in range(system.ensemble)]
        return [self.training.of(name, pair, seed, round_) for seed in seeds]

    def model(self, name: str, pair: Pair, repeat: int = 0) -> Step:
        """The model folder as it is shipped."""
        system = self.experiment.systems[name]
        if isinstance(system, Existing):
            return self._adopted(name, system, pair, system.beam)
        assert isinstance(system, Shipped)
        return self._packaged(name, system, pair, self.members(name, pair, repeat))

    def _translator(self, name: str, pair: Pair, round_: int | None) -> tuple[Step, Hardware]:
        """Synthetic text is made without the settings for shipping, unless those are the system."""
        system, hardware = self.experiment.systems[name], self.training.hardware(name)
        if isinstance(system, Existing):
            return self._adopted(name, system, pair, None), hardware
        assert isinstance(system, Shipped)
        if isinstance(system, Trained):
            system = system.model_copy(update=dict.fromkeys(_FOR_SHIPPING))
        return self._packaged(name, system, pair, self.members(name, pair, 0, round_)), hardware

    def _packaged(self, name: str, system: Shipped, pair: Pair, members: list[Training]) -> Step:
        first, label = members[0], f"{'-'.join(pair)}.{name}"
        trained = self.experiment.members(name)
        inputs: dict[str, Any] = {"members": [member.step for member in members]}
        changes = given(sample=sample_size(system.sample), iterations=system.iterations)
        if first.subwords.tagged:
            changes |= {"source": pair[0], "target": pair[1], "tag": language_tag(pair[1])}
        varied = [part.text for part in first.parts if part.text.stage == "vary"]
        if varied and system.guards and all(member.variation for member in trained):
            inputs |= given(
                varied=next((s for s in varied if s.settings["source"] == pair[0]), None)
            )
        elif varied:
            changes["guards"] = False
        if system.shortlist:
            inputs["shortlist"] = self._shortlist(name, system.shortlist, pair, first)
        if (fusion := system.language_model) and not fusion.trained_in:
            members = [*members, self.training.of(fusion.by, pair)]
            inputs["language_model"] = members[-1].step
            changes |= {"fusion": fusion.fusion, "fusion_weight": fusion.weight or 0.0}
            inputs |= given(valid=self.texts.of(pair).valid if fusion.weight is None else None)
        if any(member.subwords != first.subwords for member in members):
            raise UserError(f"config: systems.{name}: its models have different subwords")
        if not set(pair) <= set(first.subwords.langs):
            raise UserError(f"config: systems.{name}.pairs lacks a language of {'-'.join(pair)}")
        greedy = system.export or system.sample or not trained[0].model.stepwise
        forced = system.engine == "fairseq" or (
            len(trained) == 1 and needs_fairseq(system, trained)
        )
        return self.steps.add(
            "package",
            label,
            inputs,
            export=system.export,
            beam=system.beam or (1 if greedy else DEFAULT_BEAM),
            **given(engine="fairseq" if forced else None, changes=changes or None),
        )

    def _shortlist(self, name: str, sizes: Shortlist, pair: Pair, model: Training) -> Step:
        """It is counted from the model's own training text."""
        own = (
            p for p in model.parts if p.pair == pair or (p.pair[1] == pair[1] and not sizes.aligned)
        )
        if not (data := [part.ids for part in own]):
            raise UserError(
                f"config: systems.{name}.shortlist: there are no {'-'.join(pair)} pairs to align"
            )
        inputs: Inputs = {"data": data, "subwords": model.subwords.step}
        label = f"{'-'.join(pair)}.{data[0].label}"
        return self.steps.add(
            "shortlist", label, inputs, source=pair[0], target=pair[1], **sizes.model_dump()
        )

    def _adopted(self, name: str, system: Existing, pair: Pair, beam: int | None) -> Step:
        key, direction = f"systems.{name}.pretrained", "-".join(pair)
        models, text, label = system.pretrained, self.texts.of(pair), f"{direction}.{name}"
        if isinstance(models, dict) and direction not in models:
            raise UserError(f"config: {key} has no model for {direction}, and one is needed")
        where = fill(models if isinstance(models, str) else models[direction], pair)
        path, langs = Path(where).expanduser(), given(source=pair[0], target=pair[1])

        def local(file: Path | str) -> Input:
            return user_file(key, str(file), text.sources.store, folder_allowed=True)

        inputs: dict[str, Any]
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
        else:
            stage, inputs = "adopt_hub", {"model": text.sources.hub_model(key, where)}
        if tuning := system.finetune:
            key, names = f"systems.{name}.finetune", text.usable(tuning.data, text.langs)
            if stage != "adopt_hub":
                raise UserError(f"config: {key}: {where} is not a Hugging Face model")
            if not names:
                raise UserError(f"config: {key}.data: no corpus has text for {direction}")
            inputs["corpus"] = text.gathered(names, text.langs)
            settings = {"seed": self.experiment.seed, **tuning.model_dump(exclude={"data"})}
            alone = self.experiment.hardware.model_copy(update={"devices": 1, "nodes": 1})
            inputs = {
                "model": self.steps.add("finetune", label, inputs, alone, **langs, **settings)
            }
        return self.steps.add(stage, label, inputs, source=pair[0], target=pair[1], beam=beam)
