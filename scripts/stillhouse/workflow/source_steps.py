"""The steps that turn a source of text into a corpus, for two languages."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

from stillhouse.config.cleaning import LID_176
from stillhouse.config.schema import Experiment
from stillhouse.config.sources import NAMED, Corpus, Source, is_url
from stillhouse.config.values import file_name, fill
from stillhouse.corpus.formats.readers import check_format, format_of
from stillhouse.errors import UserError
from stillhouse.store.entries import Store
from stillhouse.text.languages import closest
from stillhouse.workflow.steps import Input, Step, Steps, UserFile

_NAME_THEIR_LANGUAGES = ("xml", "po", "mo")


def user_file(key: str, name: str, store: Store, folder_allowed: bool = False) -> UserFile:
    path = Path(name).expanduser()
    try:
        if path.is_dir() and not folder_allowed:
            raise UserError(f"config: {key}: {path} is a folder, not a file")
        return UserFile(path, store.checksum(path))
    except OSError as error:
        raise UserError(f"config: {key}: {error.filename or path}: {error.strerror}") from None


class SourceSteps:
    """`pair` is the first direction of these two languages in the config; it fills in names."""

    def __init__(self, experiment: Experiment, steps: Steps, pair: tuple[str, str]) -> None:
        self.experiment, self.steps, self.pair = experiment, steps, pair
        self.langs = sorted(pair)
        self.store = Store(experiment.store)
        self.counted: dict[Step, list[str]] = {}  # steps that drop text, with their corpora
        self._made: dict[tuple[str, ...], Step] = {}

    def read(self, key: str, source: Source, langs: list[str]) -> Step:
        """The text in `langs` of the source that the config has under `key`."""
        if (key, *langs) not in self._made:
            name = key.partition(".")[2] or key
            step = self._made[key, *langs] = self._read(key, name, source, langs)
            if step.stage in ("read", "read_named", "mine"):
                self.counted[step] = [name]
        return self._made[key, *langs]

    @cached_property
    def language_id(self) -> dict[str, Input]:
        """The model that the config names, as a step's input."""
        choice, key = self.experiment.clean.language_id, "clean.language_id"
        named = LID_176 if choice == "lid.176" else choice
        model: Input
        if isinstance(named, str):
            return {}
        if named.hub:
            model = self.steps.add("fetch_from_hub", named.hub, {}, name=named.hub, file=named.file)
        elif named.url:
            model = self._fetch(key, named.url, named.sha256)
        else:
            model = user_file(key, str(named.path), self.store)
        return {"language_id": model}

    def local_model(self, key: str, where: str) -> UserFile | None:
        """The user's folder, unless `where` is a model's name on the Hugging Face hub."""
        path = Path(where).expanduser()
        if path.exists() or where.count("/") > 1 or where.startswith((".", "/", "~")):
            return user_file(key, where, self.store, folder_allowed=True)
        return None

    def hub_model(self, key: str, where: str) -> Input:
        local = self.local_model(key, where)
        return local or self.steps.add("fetch_from_hub", where, {}, name=where, file=None)

    @cached_property
    def encoder(self) -> dict[str, Input]:
        name = self.experiment.encoder
        if folder := self.local_model("encoder", name):
            return {"encoder": self.steps.add("encoder", folder.path.name, {"folder": folder})}
        return {"encoder": self.steps.add("encoder", name, {}, name=name)}

    def language_id_from(
        self, corpora: Callable[[], list[Step]], langs: list[str]
    ) -> dict[str, Input]:
        """The model that the config names, or with `train` one that is learnt from the corpora."""
        if self.experiment.clean.language_id != "train":
            return self.language_id
        model = self.steps.add("language_id", "-".join(langs), {"corpora": corpora()}, langs=langs)
        return {"language_id": model}

    def _read(self, key: str, name: str, source: Source, langs: list[str]) -> Step:
        label, add = f"{name}.{'-'.join(langs)}", self.steps.add
        if source.wheels:
            wheels = [self._fetch(key, pin, sha256) for pin, sha256 in source.wheels.items()]
            alone = langs if len(langs) == 1 else []
            return add(
                "read_catalogues", label, {"wheels": wheels}, langs=self.langs, monolingual=alone
            )
        for library in NAMED:
            if title := getattr(source, library):
                # A test set differs by direction; other corpora serve both.
                pair = list(self.pair) if library == "sacrebleu" else self.langs
                wanted = langs if library == "mtdata" and len(langs) == 1 else pair
                files = add("fetch_named", title, {}, library=library, name=title, langs=wanted)
                return add("read_named", label, {"files": files}, langs=langs)
        if isinstance(source, Corpus) and source.crawl:
            inputs = {"corpus": self._aligned(key, name, source)}
            return add("read_crawled", label, inputs, lang=langs[0] if source.monolingual else None)
        if isinstance(source, Corpus) and source.mine:
            mined, mined_key = self.experiment.corpora[source.mine], f"corpora.{source.mine}"
            sides = [self.read(mined_key, mined, [lang]) for lang in langs]
            return add("mine", label, {"corpora": sides, **self.encoder}, self.experiment.hardware)
        return self._files(key, label, source, langs)

    def _aligned(self, key: str, name: str, corpus: Corpus) -> Step:
        """Labels leave out the corpus's name, so that two corpora from one crawl share it."""
        filled = (fill(each, self.pair, lang) for each in corpus.crawl or [] for lang in self.langs)
        places = list(dict.fromkeys(filled))
        pages: list[Input] = [
            user_file(key, place, self.store, folder_allowed=True)
            for place in places
            if not is_url(place)
        ]
        site = urlsplit(places[0]).hostname or Path(places[0]).name
        label, add, made = f"{site}.{'-'.join(self.langs)}", self.steps.add, []
        if urls := list(filter(is_url, places)):
            limits = corpus.limits.model_dump(exclude_defaults=True)
            made.append(add("crawl", label, {}, urls=urls, langs=self.langs, limits=limits))
        inputs = {"pages": [*pages, *made], **self.language_id}
        made.append(add("extract", label, inputs, langs=self.langs))
        encoder = self.encoder if corpus.align == "embeddings" else {}
        hardware = self.experiment.hardware if encoder else None
        made.append(add("align", label, {"pages": made[-1], **encoder}, hardware, langs=self.langs))
        for step in made:
            self.counted.setdefault(step, [name])
        return made[-1]

    def _files(self, key: str, label: str, source: Source, langs: list[str]) -> Step:
        names = {
            lang: self._name(source, lang) for lang in (langs[:1] if source.one_file else langs)
        }
        check_format(f"config: {key}.format", source.format)
        files = [self._file(key, source, name, lang) for lang, name in names.items()]
        formats = [
            source.format or format_of(file_name(name) if source.url else name)
            for name in names.values()
        ]
        columns = None
        if source.one_file:
            if not source.langs and formats[0] not in _NAME_THEIR_LANGUAGES:
                raise UserError(
                    f"config: {key}: say which languages {names[langs[0]]} holds, in the order "
                    f"of its columns, as in `langs: [{', '.join(self.pair)}]`"
                )
            given = tuple(source.langs or self.langs)
            ours = {closest(lang, given): lang for lang in langs}
            columns = [ours.get(code, code) for code in given]
        return self.steps.add(
            "read", label, {"files": files}, formats=formats, langs=langs, columns=columns
        )

    def _name(self, source: Source, lang: str) -> str:
        template = source.location
        if isinstance(template, dict):
            template = template[str(closest(lang, tuple(template)))]
        spelled = closest(lang, tuple(source.langs or [lang]))
        return fill(str(template), self.pair, str(spelled))

    def _file(self, key: str, source: Source, name: str, lang: str) -> Input:
        if source.path:
            return user_file(key, name, self.store)
        pins = source.sha256
        if isinstance(pins, dict):
            pins = pins.get(file_name(name)) or pins.get(closest(lang, tuple(pins)) or "")
        return self._fetch(key, name, pins)

    def _fetch(self, key: str, origin: str, sha256: str | None) -> Step:
        if not sha256:
            raise UserError(
                f"config: {key}: {origin} has no sha256; `curl -L URL | sha256sum` gives it"
            )
        return self.steps.add("fetch", file_name(origin), {}, origin=origin, sha256=sha256)
