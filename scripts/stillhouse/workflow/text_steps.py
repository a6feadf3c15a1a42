"""The steps from corpora to training text for two languages. Both directions share them."""

from collections.abc import Callable, Sequence
from functools import cached_property

from stillhouse.config.cleaning import Rules
from stillhouse.config.schema import Experiment
from stillhouse.config.sources import HeldOut, Source
from stillhouse.corpus.rules import check_names
from stillhouse.errors import UserError
from stillhouse.workflow.source_steps import SourceSteps
from stillhouse.workflow.steps import Input, Step, Steps


class TextSteps:
    def __init__(
        self,
        experiment: Experiment,
        steps: Steps,
        pair: tuple[str, str],
        also_held: Callable[[], list[Step]] = list,
    ) -> None:
        """`also_held` gives other pairs' held-out sets, for a model that has those too."""
        self._also_held = also_held
        self.experiment, self.steps, self.pair = experiment, steps, pair
        self.sources = SourceSteps(experiment, steps, pair)
        self.langs, self.counted = self.sources.langs, self.sources.counted
        self.name = "-".join(self.langs)
        self._shards: dict[tuple[str, Step], list[Step]] = {}

    def covers(self, source: Source) -> bool:
        held_from = getattr(source, "holdout", None) or getattr(source, "mine", None)
        return all(map(source.has, self.langs)) and (
            not held_from or self.covers(self.experiment.corpora[held_from])
        )

    def held_out(self, held: HeldOut, test: str | None) -> Step:
        """A test set, or without a name the validation set."""
        key = f"tests.{test}" if test else "valid"
        if not self.covers(held):
            raise UserError(f"config: {key} does not have both {' and '.join(self.langs)}")
        if not held.holdout:
            return self.sources.read(key, held, self.langs)
        inputs = {"corpora": self._cleaned(held.holdout, self.langs)}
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
        shards = [(name, shard) for name in names for shard in self._cleaned(name, langs)]
        inputs = {
            "corpora": [shard for _, shard in shards],
            "held_out": list(dict.fromkeys([self.valid, *self.tests.values(), *self._also_held()])),
        }
        label, near = f"{'-'.join(langs)}.{'+'.join(names)}", self.experiment.clean.near_duplicates
        step = self.steps.add(
            "gather", label, inputs, langs=langs, limit=limit, near_duplicates=near
        )
        self.counted[step] = [name for name, _ in shards]
        return step

    def subword_text(self) -> list[Step]:
        return [self.gathered(names, langs) for langs, names in self._subword_corpora]

    def language_text(self) -> list[Step]:
        """What a language-id model learns from."""
        return [self._raw(name, langs) for langs, names in self._subword_corpora for name in names]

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

    def _raw(self, name: str, langs: list[str]) -> Step:
        corpus = self.experiment.corpora[name]
        langs = langs if corpus.monolingual else self.langs
        return self.sources.read(f"corpora.{name}", corpus, langs)

    def _cleaned(self, name: str, langs: list[str]) -> list[Step]:
        """The corpus's clean text, in shards."""
        raw, corpus = self._raw(name, langs), self.experiment.corpora[name]
        if (name, raw) not in self._shards:
            usual = self.experiment.clean.model_dump(include=set(Rules.model_fields))
            rules = Rules(**usual | corpus.clean.model_dump(exclude_unset=True))
            check_names(f"config: corpora.{name}.clean.skip", corpus.clean.skip)
            check_names("config: clean.skip", rules.skip)
            encoder = self.sources.encoder if rules.similarity and not corpus.monolingual else {}
            self._shards[name, raw] = shards = [
                self.steps.add(
                    "clean",
                    raw.label + f".{shard}" * (rules.shards > 1),
                    {"corpus": raw, **self._language_id, **encoder},
                    self.experiment.hardware if encoder else None,
                    rules=rules.model_dump(exclude_defaults=True),
                    shard=shard,
                )
                for shard in range(rules.shards)
            ]
            self.counted.update({shard: [name] for shard in shards})
            if corpus.lines:
                inputs = {"corpora": shards, "held_out": []}
                columns = langs if corpus.monolingual else self.langs
                sample = self.steps.add(
                    "gather", f"{raw.label}.sample", inputs, langs=columns, limit=corpus.lines
                )
                self._shards[name, raw], self.counted[sample] = [sample], [name] * len(shards)
        return self._shards[name, raw]

    @cached_property
    def _language_id(self) -> dict[str, Input]:
        return self.sources.language_id_from(self.language_text, self.langs)
