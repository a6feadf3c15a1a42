"""The jobs that bring in a `pretrained` model: to translate with, or for its weights."""

from pathlib import Path

from stillhouse.config.pretrained import folder_with_weights, kind_of
from stillhouse.config.systems import Existing, Tuning
from stillhouse.config.values import fill
from stillhouse.errors import UserError
from stillhouse.graph import stages
from stillhouse.graph.jobs import COMPUTE, WORK
from stillhouse.graph.pairs import Pair, PairJobs, Subwords
from stillhouse.subwords.vocabulary import DICTIONARY_FILE, MODEL_FILE, Vocabulary, dictionary_file


class ImportJobs:
    """Adds the jobs of one `pretrained` system for one direction."""

    def __init__(self, pairs: PairJobs, name: str, pair: Pair) -> None:
        self.experiment, self.graph, self.pairs = pairs.experiment, pairs.graph, pairs
        system = self.experiment.systems[name]
        assert isinstance(system, Existing)
        self._name, self._system, self._pair = name, system, pair
        self._key, self._label = f"systems.{name}.pretrained", f"{'-'.join(pair)}.{name}"
        if not (place := system.place(pair)):
            raise UserError(
                f"config: {self._key} has no model for {'-'.join(pair)}, and one is needed"
            )
        self._place, self._path = place, Path(place).expanduser()
        if system.finetune and kind_of(self._path) != "Hugging Face model":
            raise UserError(
                f"config: systems.{name}.finetune: {place} is not a Hugging Face model; "
                f"train another system with `init: {name}`"
            )

    def folder(self, suffix: str, beam: int | None) -> Path:
        """Make a model folder that translates as the model does."""
        system, path, (source, target) = self._system, self._path, self._pair
        kind = kind_of(path)
        if kind == "fairseq checkpoint":
            call = stages.import_fairseq(
                checkpoint=self._local(path),
                subwords=self._subword_file(),
                dictionaries=self._dictionaries(),
                source=source,
                target=target,
                beam=beam,
            )
        elif kind == "Stillhouse folder":
            model = self._local(path)
            call = stages.import_folder(model=model, source=source, target=target, beam=beam)
        elif kind == "CTranslate2 folder":
            call = stages.import_ctranslate2(
                model=self._local(path),
                subwords=self._subword_file() if system.subwords else None,
                source=source,
                target=target,
                beam=beam,
                codes=system.codes,
            )
        else:
            model = self.pairs.corpora(self._pair).sources.hub_model(self._key, self._place)
            if system.finetune:
                model = self._finetune(system.finetune, model)
            call = stages.import_hub(
                model=model, source=source, target=target, beam=beam, codes=system.codes
            )
        return self.graph.add(self._label + suffix, call)

    def weights(self, member: int) -> tuple[Path, Subwords]:
        """Make a folder with the model's checkpoint, as training would, and give its subwords."""
        folder, (source, target) = folder_with_weights(self._key, self._path), self._pair
        if not folder:
            subwords = self.pairs.given_subwords(self._subword_file(), sorted(self._pair), False)
            call = stages.checkpoint_weights(
                checkpoint=self._local(self._path),
                subwords=subwords.path,
                dictionaries=self._dictionaries(),
                source=source,
                target=target,
            )
            return self.graph.add(f"{self._label}.weights", call), subwords
        call = stages.folder_weights(
            model=self._local(folder), source=source, target=target, member=member
        )
        file = self._local(folder / MODEL_FILE)
        try:
            tagged = Vocabulary(file).tagged_languages
        except (OSError, RuntimeError):
            raise UserError(f"config: {self._key}: {file} is missing or damaged") from None
        subwords = self.pairs.given_subwords(file, tagged or sorted(self._pair), bool(tagged))
        label = f"{self._label}.weights" + f".member{member + 1}" * (member > 0)
        return self.graph.add(label, call), subwords

    def _local(self, path: Path | str) -> Path:
        file = self.graph.user_file(self._key, path, folder_allowed=True)
        published = (self.graph.folder / "-".join(self._pair) / "models").resolve()
        for name, system in self.experiment.systems.items():
            if system.scored and file.resolve().is_relative_to(published / name):
                raise UserError(
                    f"config: {self._key}: this run would overwrite {self._place} with the system "
                    f"{name}; copy the folder elsewhere, or give that system another name"
                )
        return file

    def _subword_file(self) -> Path:
        named = self._system.subwords or str(self._path.with_name(MODEL_FILE))
        return self._local(fill(named, self._pair))

    def _dictionaries(self) -> list[Path]:
        joint = self._path.with_name(DICTIONARY_FILE)
        each = [self._path.with_name(dictionary_file(lang)) for lang in self._pair]
        separate = all(file.exists() for file in each) or not joint.exists()
        return list(map(self._local, each if separate else [joint, joint]))

    def _finetune(self, tuning: Tuning, model: Path) -> Path:
        corpora, (source, target) = self.pairs.corpora(self._pair), self._pair
        if not (names := corpora.usable(tuning.data, corpora.langs)):
            raise UserError(
                f"config: systems.{self._name}.finetune.data: no corpus has text for "
                f"{source}-{target}"
            )
        call = stages.finetune(
            model=model,
            corpus=corpora.training_text(names, corpora.langs),
            source=source,
            target=target,
            updates=tuning.updates,
            batch_pairs=tuning.batch_pairs,
            rate=tuning.rate,
            codes=self._system.codes,
            seed=self.experiment.seed,
            work=WORK,
            compute=COMPUTE,
        )
        one_device = self.experiment.hardware.model_copy(update={"devices": 1, "nodes": 1})
        return self.graph.add(self._label, call, one_device)
