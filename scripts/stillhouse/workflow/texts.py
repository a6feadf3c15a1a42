"""The text of all an experiment's languages, and the subwords that its models share."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from stillhouse.config.schema import Experiment
from stillhouse.config.values import split_pair
from stillhouse.workflow.steps import Input, Step, Steps, given
from stillhouse.workflow.text_steps import TextSteps

Pair = tuple[str, str]


def languages_of(pairs: Iterable[Pair]) -> list[str]:
    return sorted({lang for pair in pairs for lang in pair})


@dataclass(frozen=True)
class Subwords:
    step: Step
    langs: list[str]
    tagged: bool  # it has a tag for each language


class Texts:
    def __init__(self, experiment: Experiment, steps: Steps) -> None:
        self.experiment, self.steps = experiment, steps
        self.pairs = list(map(split_pair, dict.fromkeys(experiment.pairs)))
        self._made: dict[tuple[frozenset[str], bool], TextSteps] = {}
        self._subwords: dict[tuple[tuple[Pair, ...], bool], Subwords] = {}

    def of(self, pair: Pair, shared: bool = False) -> TextSteps:
        """Text that is `shared` with other pairs is also free of their held-out sentences."""
        key = frozenset(pair), shared
        if key not in self._made:
            first = next((each for each in self.pairs if set(each) == set(pair)), pair)
            held = (lambda: self._all_held_out) if shared else list
            self._made[key] = TextSteps(self.experiment, self.steps, first, held)
        return self._made[key]

    @cached_property
    def _all_held_out(self) -> list[Step]:
        valid = self.experiment.valid
        texts = list(map(self.of, [*self.pairs, *self._tagged_pairs()]))
        held = [text.valid for text in texts if valid and text.covers(valid)]
        return held + [test for text in texts for test in text.tests.values()]

    def _tagged_pairs(self) -> list[Pair]:
        systems = self.experiment.systems.values()
        return [split_pair(pair) for each in systems for pair in getattr(each, "pairs", None) or []]

    def subwords(self, pairs: list[Pair], tagged: bool) -> Subwords:
        unordered = tuple(sorted({(min(pair), max(pair)) for pair in pairs}))
        if (unordered, tagged) not in self._subwords:
            settings, langs = self.experiment.subwords, languages_of(pairs)
            corpora = [step for pair in unordered for step in self.of(pair, tagged).subword_text()]
            step = self.steps.add(
                "subwords",
                "-".join(langs),
                {"corpora": list(dict.fromkeys(corpora))},
                size=settings.size,
                sample=settings.sample,
                **given(targets=langs if tagged else None),
            )
            self._subwords[unordered, tagged] = Subwords(step, langs, tagged)
        return self._subwords[unordered, tagged]

    def binarised(self, corpus: Step, subwords: Subwords) -> Step:
        inputs = {"corpus": corpus, "subwords": subwords.step}
        return self.steps.add("binarise", corpus.label, inputs)

    @cached_property
    def language_id(self) -> dict[str, Input]:
        """What tells the languages of a multilingual model's output apart, if there is one."""
        if not (pairs := self._tagged_pairs()):
            return {}

        def corpora() -> list[Step]:
            return list(dict.fromkeys(s for pair in pairs for s in self.of(pair).language_text()))

        return self.of(pairs[0]).sources.language_id_from(corpora, languages_of(pairs))

    def counted(self) -> dict[Step, tuple[str, list[str]]]:
        """The steps that drop text, each with its languages and corpora."""
        texts = self._made.values()
        return {step: (text.name, names) for text in texts for step, names in text.counted.items()}
