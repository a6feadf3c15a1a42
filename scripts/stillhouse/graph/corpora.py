"""The jobs from corpora to training text for two languages. Both directions share them."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

from stillhouse.config.sources import HeldOut, Source
from stillhouse.corpus.filters import source_files
from stillhouse.corpus.rules import check_names
from stillhouse.errors import UserError
from stillhouse.graph import stages
from stillhouse.graph.held_out import add_held_out
from stillhouse.graph.jobs import COMPUTE, Graph
from stillhouse.graph.sources import SourceJobs


class CorpusJobs:
    """The cleaning, held-out sets and deduplication for two languages.

    For a multilingual model, `all_held_out` gives the held-out sets of every pair.
    """

    def __init__(
        self,
        graph: Graph,
        pair: tuple[str, str],
        all_held_out: Callable[[], list[Path]] | None = None,
    ) -> None:
        self.graph, self.experiment, self.pair = graph, graph.experiment, pair
        self.sources = SourceJobs(graph, pair)
        self.langs, self.counted = self.sources.langs, self.sources.counted
        self.languages = self.sources.languages
        self._all_held_out = all_held_out
        self._cleaned: dict[tuple[str, Path], list[Path]] = {}

    def covers(self, source: Source) -> bool:
        """Say whether a source has both languages."""
        taken_from = getattr(source, "holdout", None) or getattr(source, "mine", None)
        return all(map(source.has, self.langs)) and (
            not taken_from or self.covers(self.experiment.corpora[taken_from])
        )

    def usable(self, names: Sequence[str], langs: Sequence[str]) -> list[str]:
        """List those of the corpora that have text in all of `langs` for this pair."""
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

    @cached_property
    def tests(self) -> dict[str, Path]:
        """The test sets that have both languages, by name."""
        tests: dict[str, Path] = {}
        for name, test in self.experiment.tests.items():
            if self.covers(test):
                tests[name] = self._held_out(test, name, list(tests.values()))
        return tests

    @cached_property
    def valid_source(self) -> HeldOut | None:
        """The first validation set that has both languages, if there is one."""
        return next(filter(self.covers, self.experiment.valid_sets), None)

    @cached_property
    def valid(self) -> Path:
        if not self.valid_source:
            raise UserError(f"config: valid does not have both {' and '.join(self.langs)}")
        return self._held_out(self.valid_source, None, list(self.tests.values()))

    def training_text(
        self,
        names: Sequence[str],
        langs: list[str],
        limit: int | None = None,
        used: Sequence[Path] = (),
    ) -> Path:
        """Join the corpora's clean text in `langs`, without duplicates and held-out sentences.

        A line of the training texts in `used` counts as a duplicate too.
        """
        shards = [(name, shard) for name in names for shard in self.clean(name, langs)]
        others = self._all_held_out() if self._all_held_out else []
        call = stages.deduplicate(
            corpora=[shard for _, shard in shards],
            held_out=list(dict.fromkeys([self.valid, *self.tests.values(), *others])),
            langs=langs,
            limit=limit,
            near_duplicates=self.experiment.clean.near_duplicates,
            used=list(used) or None,
        )
        label = self.sources.job_name("+".join(names), langs, for_pair=True)
        label += f".lines{limit}" * bool(limit) + ".multilingual" * bool(others)
        label += "".join(f".without-{text.name.partition('.')[0]}" for text in used)
        text = self.graph.add(label, call)
        self.counted[text] = [name for name, _ in shards]
        return text

    def subword_text(self) -> list[Path]:
        """List the texts that the subword model learns from."""
        return [self.training_text(names, langs) for langs, names in self._subword_corpora]

    def language_text(self) -> list[Path]:
        """List the texts that a language-id model learns from."""
        return [self._read(name, langs) for langs, names in self._subword_corpora for name in names]

    def clean(self, name: str, langs: list[str]) -> list[Path]:
        """Clean a corpus, and return its shards, or its sample if it sets `lines`."""
        raw, corpus = self._read(name, langs), self.experiment.corpora[name]
        if (name, raw) in self._cleaned:
            return self._cleaned[name, raw]
        rules = self.experiment.clean.rules(corpus.clean)
        check_names(f"config: corpora.{name}.clean.skip", corpus.clean.skip)
        check_names("config: clean.skip", rules.skip)
        sources = (file for named in rules.filters for file in source_files(named))
        filter_sources = [self.graph.user_file("clean.filters", file) for file in sources]
        encoder = self.sources.encoder if rules.similarity and not corpus.monolingual else None
        columns = langs if corpus.monolingual else self.langs
        for_pair = self.experiment.clean.language_id == "train" or ".for-" in raw.name
        label = self.sources.job_name(name, columns, for_pair)
        outputs = [
            self.graph.add(
                label + f".shard{shard}" * (rules.shards > 1),
                stages.clean(
                    corpus=raw,
                    rules=rules,
                    language_id=self._language_id,
                    encoder=encoder,
                    shard=shard,
                    compute=COMPUTE,
                    filter_sources=filter_sources or None,
                ),
                self.experiment.hardware if encoder else None,
            )
            for shard in range(rules.shards)
        ]
        self.counted.update({shard: [name] for shard in outputs})
        if corpus.lines:
            call = stages.deduplicate(
                corpora=outputs, held_out=[], langs=columns, limit=corpus.lines
            )
            outputs = [self.graph.add(f"{label}.sample", call)]
            self.counted[outputs[0]] = [name] * rules.shards
        self._cleaned[name, raw] = outputs
        return outputs

    def _held_out(self, source: HeldOut, test: str | None, others: list[Path]) -> Path:
        """Read a test set, or without a name the validation set, or take it from a corpus."""
        key = f"tests.{test}" if test else "valid"
        if not source.holdout:
            return self.sources.read(key, source, self.langs)
        raw, clean = self._read(source.holdout, self.langs), self.clean(source.holdout, self.langs)
        return add_held_out(self.graph, f"{key}.{self.languages}", source, test, raw, clean, others)

    def _read(self, name: str, langs: list[str]) -> Path:
        corpus = self.experiment.corpora[name]
        langs = langs if corpus.monolingual else self.langs
        return self.sources.read(f"corpora.{name}", corpus, langs)

    @cached_property
    def _subword_corpora(self) -> list[tuple[list[str], list[str]]]:
        """The parallel corpora, then each language's monolingual ones, with their languages."""
        names = self.experiment.subwords.corpora or list(self.experiment.corpora)
        monolingual = [name for name in names if self.experiment.corpora[name].monolingual]
        groups = [(self.langs, self.usable(names, self.langs))]
        groups += [([lang], self.usable(monolingual, [lang])) for lang in self.langs]
        if not any(names for _, names in groups):
            raise UserError(f"config: corpora: none has text for {'-'.join(self.pair)}")
        return [(langs, names) for langs, names in groups if names]

    @cached_property
    def _language_id(self) -> Path | None:
        return self.sources.language_id_from(self.languages, self.language_text, self.langs)
