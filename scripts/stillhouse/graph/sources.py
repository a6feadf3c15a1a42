"""The jobs that turn a source of text into a corpus, for two languages."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

from stillhouse.config.cleaning import LID_176
from stillhouse.config.sources import NAMED, Corpus, Source, is_url
from stillhouse.config.values import file_name, fill
from stillhouse.corpus.formats.readers import check_format
from stillhouse.errors import UserError
from stillhouse.graph import stages
from stillhouse.graph.files import SourceFiles
from stillhouse.graph.jobs import COMPUTE, WORK, Graph
from stillhouse.text.languages import closest

_COUNTING = (stages.read, stages.read_named, stages.mine)


class SourceJobs:
    """The downloads and reading for two languages.

    `pair` is their first direction in the config, which fills in `{src}` and `{trg}`.
    """

    def __init__(self, graph: Graph, pair: tuple[str, str]) -> None:
        self.graph, self.experiment, self.pair = graph, graph.experiment, pair
        self.langs = sorted(pair)
        self.languages = "-".join(self.langs)
        self.counted: dict[Path, list[str]] = {}  # the jobs that drop text, with their corpora
        self._made: dict[tuple[str, ...], Path] = {}

    def read(self, key: str, source: Source, langs: list[str]) -> Path:
        """Read the text in `langs` of the source that the config has under `key`."""
        if (key, *langs) not in self._made:
            name = key.partition(".")[2] or key
            corpus = self._made[key, *langs] = self._read(key, name, source, langs)
            if self.graph.jobs[corpus].stage in _COUNTING:
                self.counted[corpus] = [name]
        return self._made[key, *langs]

    def job_name(self, text: str, langs: list[str], for_pair: bool) -> str:
        """Name a text by its languages. One language's names the pair too, if it depends on it."""
        return f"{text}.{'-'.join(langs)}" + f".for-{self.languages}" * (
            for_pair and len(langs) == 1
        )

    @cached_property
    def language_id(self) -> Path | None:
        """The existing language-id model that the config names, if any."""
        choice, key = self.experiment.clean.language_id, "clean.language_id"
        model = LID_176 if choice == "lid.176" else choice
        if isinstance(model, str):
            return None
        if model.hub:
            return self.graph.add(model.hub, stages.fetch_from_hub(name=model.hub, file=model.file))
        if model.url:
            return self._fetch(key, model.url, model.sha256)
        return self.graph.user_file(key, str(model.path))

    def language_id_from(
        self, name: str, corpora: Callable[[], list[Path]], langs: list[str]
    ) -> Path | None:
        """Give the model that the config names, or with `train` one learnt from the corpora."""
        if self.experiment.clean.language_id != "train":
            return self.language_id
        return self.graph.add(name, stages.language_id(corpora=corpora(), langs=langs))

    def local_model(self, key: str, where: str) -> Path | None:
        """Give the user's folder, unless `where` is a model's name on the Hugging Face hub."""
        path = Path(where).expanduser()
        if path.exists() or where.count("/") > 1 or where.startswith((".", "/", "~")):
            return self.graph.user_file(key, where, folder_allowed=True)
        return None

    def hub_model(self, key: str, where: str) -> Path:
        """Give the user's folder, or the download of a model on the Hugging Face hub."""
        local = self.local_model(key, where)
        return local or self.graph.add(where, stages.fetch_from_hub(name=where, file=None))

    @cached_property
    def encoder(self) -> Path:
        """The sentence encoder, converted for CTranslate2."""
        name = self.experiment.encoder
        if folder := self.local_model("encoder", name):
            return self.graph.add(folder.name, stages.convert_encoder(folder=folder))
        return self.graph.add(name, stages.convert_encoder(name=name))

    def _read(self, key: str, name: str, source: Source, langs: list[str]) -> Path:
        add, text = self.graph.add, key.removeprefix("corpora.")
        templated = any(field in str(source.location) for field in ("{src}", "{trg}", "{pair}"))
        for_pair = (
            source.wheels or source.opus or source.sacrebleu or getattr(source, "crawl", None)
        )
        label = self.job_name(text, langs, templated or bool(for_pair))
        if source.wheels:
            wheels = [self._fetch(key, pin, sha256) for pin, sha256 in source.wheels.items()]
            alone = langs if len(langs) == 1 else []
            catalogues = stages.read_catalogues(wheels=wheels, langs=self.langs, monolingual=alone)
            return add(label, catalogues)
        for library in NAMED:
            if title := getattr(source, library):
                # A test set differs by direction; other corpora serve both.
                pair = list(self.pair) if library == "sacrebleu" else self.langs
                wanted = langs if library == "mtdata" and len(langs) == 1 else pair
                options = source.options()
                codes = options.pop("codes", None)
                download = stages.fetch_named(
                    library=library, name=title, langs=wanted, work=WORK, codes=codes
                )
                files = add(f"{title}.{'-'.join(wanted)}", download)
                return add(
                    label, stages.read_named(files=files, langs=langs, options=options or None)
                )
        if isinstance(source, Corpus) and source.crawl:
            lang = langs[0] if source.monolingual else None
            return add(label, stages.read_crawled(corpus=self._align(key, name, source), lang=lang))
        if isinstance(source, Corpus) and source.mine:
            mined, mined_key = self.experiment.corpora[source.mine], f"corpora.{source.mine}"
            sides = [self.read(mined_key, mined, [lang]) for lang in langs]
            mining = stages.mine(corpora=sides, encoder=self.encoder, compute=COMPUTE)
            return add(label, mining, self.experiment.hardware)
        return self._read_files(key, label, source, langs)

    def _align(self, key: str, name: str, corpus: Corpus) -> Path:
        """Crawl, extract and align. The jobs are named by the site, which corpora may share."""
        filled = (fill(each, self.pair, lang) for each in corpus.crawl or [] for lang in self.langs)
        places, add, langs = list(dict.fromkeys(filled)), self.graph.add, self.langs
        saved = [self.graph.user_file(key, p, folder_allowed=True) for p in places if not is_url(p)]
        label = f"{urlsplit(places[0]).hostname or Path(places[0]).name}.{self.languages}"
        crawled = []
        if urls := list(filter(is_url, places)):
            crawl = stages.crawl(work=WORK, urls=urls, langs=langs, limits=corpus.limits)
            crawled.append(add(label, crawl))
        extract = stages.extract(pages=saved + crawled, langs=langs, language_id=self.language_id)
        pages = add(label, extract)
        encoder = self.encoder if corpus.align == "embeddings" else None
        align = stages.align(pages=pages, langs=langs, encoder=encoder, compute=COMPUTE)
        pairs = add(label, align, self.experiment.hardware if encoder else None)
        for output in (*crawled, pages, pairs):
            self.counted.setdefault(output, [name])
        return pairs

    def _read_files(self, key: str, label: str, source: Source, langs: list[str]) -> Path:
        check_format(f"config: {key}.format", source.format)
        try:
            found = SourceFiles(source, self.pair, langs)
        except UserError as error:
            raise UserError(f"config: {key}: {error}") from None
        call = stages.read(
            files=[self._file(key, source, name, lang or langs[0]) for name, lang in found.files],
            formats=found.formats,
            langs=langs,
            columns=found.order if source.one_file else None,
            names=[name for name, _ in found.files] if found.is_set else None,
            file_langs=[lang for _, lang in found.files] if found.is_set else None,
            options=source.options() or None,
        )
        return self.graph.add(label, call)

    def _file(self, key: str, source: Source, name: str, lang: str) -> Path:
        if source.path:
            return self.graph.user_file(key, name)
        pins = source.sha256
        if isinstance(pins, dict):
            pins = pins.get(file_name(name)) or pins.get(closest(lang, tuple(pins)) or "")
        return self._fetch(key, name, pins)

    def _fetch(self, key: str, origin: str, sha256: str | None) -> Path:
        if not sha256:
            raise UserError(
                f"config: {key}: {origin} has no sha256; `curl -L URL | sha256sum` gives it"
            )
        download = stages.fetch(origin=origin, sha256=sha256, work=WORK)
        return self.graph.add(file_name(origin), download)
