"""The jobs that make a system's model folder for one direction."""

from pathlib import Path

from stillhouse.config.combinations import needs_fairseq
from stillhouse.config.recipe import DEFAULT_BEAM, sample_size
from stillhouse.config.systems import (
    Existing,
    Hardware,
    Reused,
    Shipped,
    Shortlist,
    Trained,
)
from stillhouse.config.values import split_pair
from stillhouse.errors import UserError
from stillhouse.graph import stages
from stillhouse.graph.imports import ImportJobs
from stillhouse.graph.pairs import Pair, PairJobs, languages_of
from stillhouse.graph.training import Model, TrainingJobs

_FOR_SHIPPING = ("beam", "sample", "min_length", "export", "shortlist", "engine")


class SystemJobs:
    """Adds the jobs that make model folders: to ship and score, or to write synthetic text."""

    def __init__(self, pairs: PairJobs) -> None:
        self.experiment, self.graph, self.pairs = pairs.experiment, pairs.graph, pairs
        self.training = TrainingJobs(pairs, self._translator)

    def exists(self, name: str, pair: Pair) -> bool:
        """Say whether a system has this direction. It may be for some pairs or languages only."""
        system, direction = self.experiment.systems[name], "-".join(pair)
        if system.only and direction not in system.only:
            return False
        if isinstance(system, Reused) and not all(
            self.exists(each, pair)
            for each in system.weights
            if isinstance(self.experiment.systems[each], Existing)
        ):
            return False
        if isinstance(system, Shipped):
            known = [each.pairs for each in self.experiment.members(name) if each.pairs]
            return all(set(pair) <= set(languages_of(map(split_pair, pairs))) for pairs in known)
        models = getattr(system, "pretrained", "")
        return isinstance(models, str) or direction in models

    def members(
        self, name: str, pair: Pair, repeat: int = 0, round_: int | None = None
    ) -> list[Model]:
        """List the trained models that a system translates with."""
        system = self.experiment.systems[name]
        if isinstance(system, Reused):
            return [member for each in system.weights for member in self.members(each, pair)]
        count = len(self.experiment.members(name))
        return [self.training.train(name, pair, repeat, n, round_) for n in range(count)]

    def model(self, name: str, pair: Pair, repeat: int = 0) -> Path:
        """Make the model folder as it is shipped."""
        system = self.experiment.systems[name]
        if isinstance(system, Existing):
            return ImportJobs(self.pairs, name, pair).folder("", system.beam)
        assert isinstance(system, Shipped)
        suffix = f".seed{repeat + 1}" * (repeat > 0)
        return self._package(name, system, pair, suffix, self.members(name, pair, repeat))

    def _translator(self, name: str, pair: Pair, round_: int | None) -> tuple[Path, Hardware]:
        """Make the folder that writes synthetic text.

        It has none of the settings for shipping, unless those are all that the system is.
        """
        system, hardware = self.experiment.systems[name], self.training.hardware(name)
        if isinstance(system, Existing):
            suffix = ".plain" * bool(system.beam)
            return ImportJobs(self.pairs, name, pair).folder(suffix, None), hardware
        assert isinstance(system, Shipped)
        suffix = f".round{round_}" * bool(round_)
        if isinstance(system, Trained) and any(getattr(system, key) for key in _FOR_SHIPPING):
            system = system.model_copy(update=dict.fromkeys(_FOR_SHIPPING))
            suffix += ".plain"
        members = self.members(name, pair, 0, round_)
        return self._package(name, system, pair, suffix, members), hardware

    def _package(
        self, name: str, system: Shipped, pair: Pair, suffix: str, members: list[Model]
    ) -> Path:
        first, trained = members[0], self.experiment.members(name)
        label = f"{'-'.join(pair)}.{name}{suffix}"
        fusion = system.language_model
        fusion = None if fusion and fusion.trained_in else fusion
        fused = [self.training.train(fusion.by, pair)] if fusion else []
        if any(model.subwords != first.subwords for model in members + fused):
            raise UserError(f"config: systems.{name}: its models have different subwords")
        if not set(pair) <= set(first.subwords.langs):
            raise UserError(f"config: systems.{name}.pairs lacks a language of {'-'.join(pair)}")
        augmented = (
            dataset.text
            for dataset in first.datasets
            if trained[0].variation and dataset.pair[0] == pair[0] != dataset.pair[1]
        )
        greedy = system.export or system.sample or not trained[0].model.stepwise
        on_fairseq = system.engine == "fairseq" or needs_fairseq(system, trained)
        min_length = None if on_fairseq else system.min_length
        tuned = min_length == "auto" or (fusion and fusion.weight is None)
        call = stages.package(
            members=[member.path for member in members],
            export=system.export,
            beam=system.beam or (1 if greedy else DEFAULT_BEAM),
            engine="fairseq" if on_fairseq else None,
            sample=sample_size(system.sample),
            iterations=system.iterations,
            min_length=min_length,
            direction=pair if first.subwords.multilingual else None,
            guards=system.guards,
            augmented=next(augmented, None),
            origin=first.origin(pair) if first.origin else None,
            shortlist=self._shortlist(name, system.shortlist, pair, first),
            language_model=fused[0].path if fused else None,
            fusion=fusion,
            valid=self.pairs.corpora(pair).valid if tuned else None,
        )
        return self.graph.add(label, call)

    def _shortlist(
        self, name: str, sizes: Shortlist | None, pair: Pair, model: Model
    ) -> Path | None:
        """Count the system's shortlist, by default from its model's training text.

        A pretrained model has none, so the experiment's parallel corpora stand in for it.
        """
        if not sizes:
            return None
        data = [
            dataset.ids
            for dataset in model.datasets
            if dataset.pair == pair or (dataset.pair[1] == pair[1] and not sizes.aligned)
        ]
        if sizes.corpora or not model.datasets:
            corpora = self.pairs.corpora(pair, model.subwords.multilingual)
            names = corpora.usable(sizes.corpora or list(self.experiment.corpora), corpora.langs)
            texts = [corpora.training_text(names, corpora.langs)] if names else []
            data = [self.pairs.binarise(text, model.subwords) for text in texts]
        if not data:
            raise UserError(
                f"config: systems.{name}.shortlist: there are no {'-'.join(pair)} pairs to align"
            )
        call = stages.shortlist(
            data=data,
            subwords=model.subwords.path,
            source=pair[0],
            target=pair[1],
            frequent=sizes.frequent,
            aligned=sizes.aligned,
        )
        return self.graph.add(f"{'-'.join(pair)}.{name}", call)
