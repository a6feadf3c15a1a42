"""The job that trains one model, and the jobs of all the models that it needs."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from stillhouse.config.data import DATA_KINDS, FromCorpora, Synthetic, Unpaired
from stillhouse.config.systems import Existing, Hardware, Trained
from stillhouse.config.values import split_pair
from stillhouse.errors import UserError
from stillhouse.graph import stages
from stillhouse.graph.data import DataJobs, Dataset, Translators
from stillhouse.graph.imports import ImportJobs
from stillhouse.graph.jobs import BOARD, COMPUTE, WORK
from stillhouse.graph.pairs import Pair, PairJobs, Subwords, languages_of

if TYPE_CHECKING:
    from stillhouse.train.launch import Borrowed

_MEMBER_SEED_STRIDE = 1000


class Model(NamedTuple):
    """One trained model, and what it was trained on."""

    path: Path
    subwords: Subwords
    datasets: list[Dataset]
    # The pretrained model that it is, or that it goes on from, for each of its directions.
    origin: Callable[[Pair], Path] | None = None


class TrainingJobs:
    """Adds the job that trains each model, once however many systems need it."""

    def __init__(self, pairs: PairJobs, translators: Translators) -> None:
        self.experiment, self.graph, self.pairs = pairs.experiment, pairs.graph, pairs
        self._translators = translators
        self._models: dict[tuple[object, ...], Model] = {}
        self._entries_with_text: dict[str, set[int]] = defaultdict(set)

    def hardware(self, name: str) -> Hardware:
        """Give the experiment's `hardware` with a system's changes."""
        changes = getattr(self.experiment.systems[name], "hardware", Hardware())
        return self.experiment.hardware.model_copy(update=changes.model_dump(exclude_unset=True))

    def train(
        self, name: str, pair: Pair, repeat: int = 0, member: int = 0, round_: int | None = None
    ) -> Model:
        """Train one of a system's seeds and ensemble members, by default in its last round.

        A pretrained system's weights are imported instead.
        """
        system = self.experiment.systems[name]
        if isinstance(system, Existing):
            path, subwords = ImportJobs(self.pairs, name, pair).weights(member)
            return Model(
                path,
                subwords,
                [],
                lambda direction: self.train(name, direction, member=member).path,
            )
        assert isinstance(system, Trained)
        directions = list(map(split_pair, dict.fromkeys(system.pairs))) if system.pairs else [pair]
        last = max(getattr(entry, "rounds", 1) for entry in system.data)
        round_ = round_ or last
        key = (name, directions[0], repeat, member, round_)
        if key not in self._models:
            label = name if system.pairs else f"{'-'.join(pair)}.{name}"
            label += f".seed{repeat + 1}" * (repeat > 0) + f".member{member + 1}" * (member > 0)
            label += f".round{round_}" * (round_ < last)
            subwords = self._subwords(name, system, directions)
            data = DataJobs(self.pairs, self._translators, name, directions, subwords, round_)
            flagged = system.recipe.facts.seed if system.recipe else None
            seed = self.experiment.seed if flagged is None else flagged
            seed += repeat + _MEMBER_SEED_STRIDE * member
            self._models[key] = self._train(label, data, seed)
        return self._models[key]

    def check_entries(self) -> None:
        """Refuse an entry under `data` that gave text to none of its system's models."""
        for name, with_text in self._entries_with_text.items():
            for number, entry in enumerate(self.experiment.members(name)[0].data):
                if number not in with_text:
                    raise _no_text(name, entry, "any of its pairs")

    def _subwords(self, name: str, system: Trained, directions: list[Pair]) -> Subwords:
        """Give a model the subwords of the models that it is built on, which must agree."""
        helpers = (system.teacher, system.language_model, system.features)
        names = [system.init, *(helper.by for helper in helpers if helper)]
        found = {each: self.train(each, directions[0]).subwords for each in names if each}
        if not found:
            return self.pairs.subwords(directions, bool(system.pairs))
        subwords, langs = next(iter(found.values())), languages_of(directions)
        if any(each != subwords for each in found.values()):
            raise UserError(
                f"config: systems.{name}: {' and '.join(found)} have different subwords"
            )
        if not set(langs) <= set(subwords.langs) or (system.pairs and not subwords.multilingual):
            raise UserError(
                f"config: systems.{name}: give {next(iter(found))} `pairs` with all of "
                f"{', '.join(langs)}, as the two share their subwords"
            )
        return subwords

    def _train(self, label: str, data: DataJobs, seed: int) -> Model:
        system, subwords, directions = data.system, data.subwords, data.directions
        datasets = data.datasets()
        self._check_text(data, datasets)
        valid = [self.pairs.corpora(pair).valid for pair in directions]
        fertilities = [
            self.graph.add(
                f"{ids.name}.from-{source}",
                stages.fertilities(data=ids, source=source, target=target),
            )
            for _, ids, (source, target), *_ in datasets
            if system.model.parallel == "fertility"
        ]
        call = stages.train(
            data=[dataset.ids for dataset in datasets],
            uses=[dataset.use for dataset in datasets],
            fertilities=fertilities or None,
            valid_text=valid,
            valid_ids=[self.pairs.binarise(text, subwords) for text in valid],
            subwords=subwords.path,
            source=directions[0][0],
            target=directions[0][1],
            directions=directions if subwords.multilingual else None,
            shape=system.model,
            training=system.training,
            recipe=system.recipe,
            seed=seed,
            augmented=bool(system.variation),
            work=WORK,
            board=BOARD,
            compute=COMPUTE,
            **self._borrowed(data),
        )
        origin = self.train(system.init, directions[0]).origin if system.init else None
        path = self.graph.add(label, call, self.hardware(data.name))
        return Model(path, subwords, datasets, origin)

    def _check_text(self, data: DataJobs, datasets: list[Dataset]) -> None:
        """Refuse a model that lacks a direction, or a kind of data that its system lists.

        One entry may be for another pair, if a second of its kind serves this one.
        """
        entries = data.system.data
        for pair in data.directions:
            if data.system.translates and not any(each.pair == pair for each in datasets):
                way = "-".join(pair)
                raise UserError(f"config: systems.{data.name}.data: no corpus has text for {way}")
        kinds = {_kind(entries[number]) for number in data.entries_with_text}
        for entry in entries:
            if _kind(entry) not in kinds:
                raise _no_text(data.name, entry, ", ".join(map("-".join, data.directions)))
        self._entries_with_text[data.name] |= data.entries_with_text

    def _borrowed(self, data: DataJobs) -> "Borrowed":
        """Give the arguments for what a model takes from other models."""
        system, pair = data.system, data.directions[0]
        borrowed: Borrowed = {}
        if system.init:
            borrowed["init"] = self.train(system.init, pair).path
        if system.teacher:
            borrowed["teacher"] = self.train(system.teacher.by, pair).path
            borrowed["teacher_weight"] = system.teacher.weight
        if (fusion := system.language_model) and fusion.fusion in ("deep", "serial"):
            borrowed["language_model"] = self.train(fusion.by, pair).path
            borrowed["fusion"] = fusion.fusion
            borrowed["tune_language_model"] = not fusion.frozen
        if features := system.features:
            borrowed["imitation"] = features.weight * (features.use == "target")
            if features.by:
                borrowed["features"] = self.train(features.by, pair).path
            else:
                key, hub = f"systems.{data.name}.features.hub", str(features.hub)
                model = self.pairs.corpora(pair).sources.hub_model(key, hub)
                borrowed["hub_encoder"] = self.graph.add(
                    model.name + f".layer{features.layer}" * bool(features.layer),
                    stages.trim_encoder(model=model, layer=features.layer),
                )
        if settings := system.embeddings:
            pair_of = {lang: pair for pair in data.directions for lang in pair}
            if not (texts := data.monolingual(settings.corpora, pair_of)):
                raise UserError(
                    f"config: systems.{data.name}.embeddings: no corpus has its languages"
                )
            call = stages.embeddings(
                data=[self.pairs.binarise(text, data.subwords) for text in texts.values()],
                subwords=data.subwords.path,
                method=settings.method,
                width=system.model.width,
                epochs=settings.epochs,
            )
            borrowed["vectors"] = self.graph.add(f"{'-'.join(texts)}.{data.name}", call)
        return borrowed


def _kind(entry: object) -> type:
    """Return an entry's kind of data. Real pairs are one kind, with a weight or without."""
    return type(entry) if isinstance(entry, Synthetic | Unpaired) else str


def _no_text(system: str, entry: str | FromCorpora, pairs: str) -> UserError:
    if not isinstance(entry, str):
        key = next(key for key, kind in DATA_KINDS.items() if kind is type(entry))
        entry = f"{key}: {', '.join(entry.corpora)}"
    return UserError(
        f"config: systems.{system}.data: `{entry}` has no text in the language that is needed for "
        f"{pairs}; name a corpus that has, remove the entry, or limit the system with `only`"
    )
