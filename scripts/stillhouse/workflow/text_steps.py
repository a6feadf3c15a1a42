"""The steps from sources to training text for two languages. Both directions share them."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from stillhouse.config.schema import Experiment, LanguageModel, Rules
from stillhouse.config.sources import HeldOut, Source, file_name, fill
from stillhouse.errors import UserError
from stillhouse.workflow.steps import Input, Step, Steps, UserFile
from stillhouse.workflow.store import Store

LID_176 = LanguageModel(
    url="https://dl.fbaipublicfiles.com/fasttext/supervised-models/lid.176.ftz",
    sha256="8f3472cfe8738a7b6099e8e999c3cbfae0dcd15696aac7d7738a8039db603e83",
)


def user_file(key: str, name: str, store: Store, folder_allowed: bool = False) -> UserFile:
    path = Path(name).expanduser()
    try:
        if path.is_dir() and not folder_allowed:
            raise UserError(f"config: {key}: {path} is a folder, not a file")
        return UserFile(path, store.checksum(path))
    except OSError as error:
        raise UserError(f"config: {key}: {error.filename or path}: {error.strerror}") from None


class TextSteps:
    """`pair` is the first direction of these two languages in the config; it fills in names."""

    def __init__(self, experiment: Experiment, steps: Steps, pair: tuple[str, str]) -> None:
        self.experiment, self.steps, self.pair = experiment, steps, pair
        self.langs = sorted(pair)
        self.name = "-".join(self.langs)
        self.store = Store(experiment.store)
        self.counted: dict[Step, list[str]] = {}  # steps that drop lines, with their corpora
        self._made: dict[tuple[str, ...], Step] = {}

    def covers(self, source: Source) -> bool:
        held_from = getattr(source, "holdout", None)
        return all(map(source.has, self.langs)) and (
            not held_from or self.covers(self.experiment.corpora[held_from])
        )

    def held_out(self, held: HeldOut, test: str | None) -> Step:
        """A test set, or without a name the validation set."""
        key = f"tests.{test}" if test else "valid"
        if not self.covers(held):
            raise UserError(f"config: {key} does not have both {' and '.join(self.langs)}")
        if not held.holdout:
            return self._read(key, held, self.langs)
        inputs = {"corpus": self._corpus(held.holdout, self.langs, cleaned=True)}
        label = f"{test or 'valid'}.{self.name}"
        return self.steps.add(
            "hold_out", label, inputs, size=held.size, min_words=held.min_words, test=test
        )

    @cached_property
    def valid(self) -> Step:
        assert self.experiment.valid, "checked with the config"
        return self.held_out(self.experiment.valid, None)

    @cached_property
    def tests(self) -> dict[str, Step]:
        tests = self.experiment.tests.items()
        return {name: self.held_out(test, name) for name, test in tests if self.covers(test)}

    def usable(self, names: Sequence[str], langs: Sequence[str]) -> list[str]:
        """Those of the corpora that have text in all of `langs` for this pair."""
        corpora = {name: self.experiment.corpora[name] for name in names}
        return [
            name
            for name, corpus in corpora.items()
            if (
                len(langs) == 1 and corpus.has(langs[0])
                if corpus.monolingual
                else self.covers(corpus)
            )
        ]

    def gathered(self, names: Sequence[str], langs: list[str], limit: int | None = None) -> Step:
        """The corpora's clean text in `langs`, joined."""
        inputs = {
            "corpora": [self._corpus(name, langs, cleaned=True) for name in names],
            "held_out": [self.valid, *self.tests.values()],
        }
        label = f"{'-'.join(langs)}.{'+'.join(names)}"
        step = self.steps.add("gather", label, inputs, langs=langs, limit=limit)
        self.counted[step] = list(names)
        return step

    @cached_property
    def subwords(self) -> Step:
        settings = self.experiment.subwords
        corpora = [self.gathered(names, langs) for langs, names in self._subword_corpora]
        return self.steps.add(
            "subwords", self.name, {"corpora": corpora}, size=settings.size, sample=settings.sample
        )

    @cached_property
    def _subword_corpora(self) -> list[tuple[list[str], list[str]]]:
        """The parallel corpora, then each language's monolingual ones."""
        names = self.experiment.subwords.corpora or list(self.experiment.corpora)
        alone = [name for name in names if self.experiment.corpora[name].monolingual]
        groups = [(self.langs, self.usable(names, self.langs))]
        groups += [([lang], self.usable(alone, [lang])) for lang in self.langs]
        if not any(names for _, names in groups):
            raise UserError(f"config: corpora: none has text for {'-'.join(self.pair)}")
        return [(langs, names) for langs, names in groups if names]

    def binarised(self, corpus: Step) -> Step:
        inputs = {"corpus": corpus, "subwords": self.subwords}
        return self.steps.add("binarise", corpus.label, inputs)

    def _corpus(self, name: str, langs: list[str], cleaned: bool) -> Step:
        corpus = self.experiment.corpora[name]
        langs = langs if corpus.monolingual else self.langs
        step = self._read(f"corpora.{name}", corpus, langs)
        if cleaned and (step.id,) not in self._made:
            rules = self.experiment.clean.model_dump(include=set(Rules.model_fields))
            inputs = {"corpus": step, **self._language_id}
            self._made[step.id,] = self.steps.add("clean", step.label, inputs, rules=rules)
            self.counted[self._made[step.id,]] = [name]
        return self._made[step.id,] if cleaned else step

    @cached_property
    def _language_id(self) -> dict[str, Input]:
        choice = self.experiment.clean.language_id
        model: Input
        if choice == "none":
            return {}
        if choice == "train":
            groups = self._subword_corpora
            read = [self._corpus(n, langs, cleaned=False) for langs, names in groups for n in names]
            model = self.steps.add("language_id", self.name, {"corpora": read}, langs=self.langs)
            return {"language_id": model}
        named, key = LID_176 if choice == "lid.176" else choice, "clean.language_id"
        if named.hub:
            model = self.steps.add("fetch_from_hub", named.hub, {}, name=named.hub, file=named.file)
        elif named.url:
            model = self._fetch(key, named.url, named.sha256)
        else:
            model = user_file(key, str(named.path), self.store)
        return {"language_id": model}

    def _read(self, key: str, source: Source, langs: list[str]) -> Step:
        if (key, *langs) not in self._made:
            self._made[key, *langs] = self._new_read(key, source, langs)
        return self._made[key, *langs]

    def _new_read(self, key: str, source: Source, langs: list[str]) -> Step:
        label = f"{key.partition('.')[2] or key}.{'-'.join(langs)}"
        if source.wheels:
            wheels = [self._fetch(key, pin, sha256) for pin, sha256 in source.wheels.items()]
            alone = langs if len(langs) == 1 else []
            inputs = {"wheels": wheels}
            return self.steps.add(
                "read_catalogues", label, inputs, langs=self.langs, monolingual=alone
            )
        if source.one_file and len(langs) == 2:
            columns = source.langs or list(self.pair)
            file = self._file(key, source, "")
            return self.steps.add("read_table", label, {"file": file}, columns=columns, langs=langs)
        files = [self._file(key, source, lang) for lang in langs]
        return self.steps.add("read_aligned", label, {"files": files}, langs=langs)

    def _file(self, key: str, source: Source, lang: str) -> Input:
        template = source.location
        name = fill(
            template[lang] if isinstance(template, dict) else str(template), self.pair, lang
        )
        if source.path:
            return user_file(key, name, self.store)
        pins = source.sha256
        if isinstance(pins, dict):
            return self._fetch(key, name, pins.get(file_name(name)) or pins.get(lang))
        return self._fetch(key, name, pins)

    def _fetch(self, key: str, origin: str, sha256: str | None) -> Step:
        if not sha256:
            raise UserError(
                f"config: {key}: {origin} has no sha256; `curl -L URL | sha256sum` gives it"
            )
        return self.steps.add("fetch", file_name(origin), {}, origin=origin, sha256=sha256)
