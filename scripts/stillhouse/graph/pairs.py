"""The text of all an experiment's language pairs, and the subwords that its models share."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from stillhouse.config.values import fill, split_pair
from stillhouse.graph import stages
from stillhouse.graph.corpora import CorpusJobs
from stillhouse.graph.jobs import COMPUTE, Graph
from stillhouse.runtime.digests import file_sha256

Pair = tuple[str, str]


def languages_of(pairs: Iterable[Pair]) -> list[str]:
    return sorted({lang for pair in pairs for lang in pair})


@dataclass(frozen=True)
class Subwords:
    """The job that makes a subword model, and the languages that the model is for."""

    path: Path
    langs: list[str]
    multilingual: bool  # it has a tag for each language
    learnt: bool = True  # from the experiment's text


class PairJobs:
    """Adds the jobs that prepare text and subwords, each once for all the systems."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.experiment = graph, graph.experiment
        self.pairs = list(map(split_pair, dict.fromkeys(self.experiment.pairs)))
        self._corpora: dict[tuple[frozenset[str], bool], CorpusJobs] = {}
        self._subwords: dict[tuple[tuple[Pair, ...], bool], Subwords] = {}
        self._given: dict[tuple[object, ...], Subwords] = {}

    def corpora(self, pair: Pair, multilingual: bool = False) -> CorpusJobs:
        """Give a pair's corpora. A multilingual model's lack every pair's held-out sentences."""
        key = frozenset(pair), multilingual
        if key not in self._corpora:
            first = next((each for each in self.pairs if set(each) == set(pair)), pair)
            all_held_out = (lambda: self._all_held_out) if multilingual else None
            self._corpora[key] = CorpusJobs(self.graph, first, all_held_out)
        return self._corpora[key]

    def subwords(self, pairs: list[Pair], multilingual: bool) -> Subwords:
        """Learn one subword model for all the languages of these pairs, or take the user's."""
        if template := self.experiment.subwords.model:
            file = self.graph.user_file(
                "subwords.model", fill(template, self.corpora(pairs[0]).pair)
            )
            return self.given_subwords(file, languages_of(pairs), multilingual)
        unordered = tuple(sorted({(min(pair), max(pair)) for pair in pairs}))
        if (unordered, multilingual) not in self._subwords:
            settings, langs = self.experiment.subwords, languages_of(pairs)
            texts = (
                t for pair in unordered for t in self.corpora(pair, multilingual).subword_text()
            )
            call = stages.subwords(
                corpora=list(dict.fromkeys(texts)),
                size=settings.size,
                sample=settings.sample,
                targets=langs if multilingual else None,
            )
            path = self.graph.add("-".join(langs) + ".multilingual" * multilingual, call)
            self._subwords[unordered, multilingual] = Subwords(path, langs, multilingual)
        return self._subwords[unordered, multilingual]

    def given_subwords(self, file: Path, langs: list[str], multilingual: bool) -> Subwords:
        """Take a subword model from a file. Files with the same content are the same subwords."""
        key = (file_sha256(file) if file.is_file() else file, multilingual, *langs)
        if key not in self._given:
            call = stages.import_subwords(model=file, targets=langs if multilingual else None)
            path = self.graph.add("-".join(langs) + ".given", call)
            self._given[key] = Subwords(path, langs, multilingual, learnt=False)
        return self._given[key]

    def binarise(self, corpus: Path, subwords: Subwords) -> Path:
        call = stages.binarise(corpus=corpus, subwords=subwords.path, compute=COMPUTE)
        usual = subwords.learnt and not subwords.multilingual
        return self.graph.add(corpus.name + f".{subwords.path.name}" * (not usual), call)

    @cached_property
    def language_id(self) -> Path | None:
        """The model that tells which language a multilingual model wrote, if there is one."""
        if not (pairs := self._multilingual_pairs):
            return None

        def texts() -> list[Path]:
            return list(
                dict.fromkeys(t for pair in pairs for t in self.corpora(pair).language_text())
            )

        langs = languages_of(pairs)
        name = f"{'-'.join(langs)}.multilingual"
        return self.corpora(pairs[0]).sources.language_id_from(name, texts, langs)

    def counted(self) -> dict[Path, tuple[str, list[str]]]:
        """Map each job that drops text to its languages and its corpora."""
        return {
            path: (corpora.languages, names)
            for corpora in self._corpora.values()
            for path, names in corpora.counted.items()
        }

    @cached_property
    def _all_held_out(self) -> list[Path]:
        each = list(map(self.corpora, [*self.pairs, *self._multilingual_pairs]))
        sets = [corpora.valid for corpora in each if corpora.valid_source]
        return sets + [test for corpora in each for test in corpora.tests.values()]

    @cached_property
    def _multilingual_pairs(self) -> list[Pair]:
        systems = self.experiment.systems.values()
        return [split_pair(pair) for each in systems for pair in getattr(each, "pairs", None) or []]
