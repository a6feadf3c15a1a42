"""Arrange the counts of `lines.tsv` as one funnel for each corpus, under plain headings."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from stillhouse.config.values import split_pair
from stillhouse.corpus.funnel import KEPT
from stillhouse.report.counts import read_counts

Outcome = dict[str, Any]
_TITLES = {
    "crawl": "Crawling",
    "extract": "Extracting text",
    "align": "Aligning",
    "mine": "Mining",
    "read": "Reading",
    "clean": "Cleaning",
    "deduplicate": "Removing repeats",
    "merge": "Translating",
    "binarise": "Encoding",
}
_COUNT_PAGES = ("crawl", "extract")


class Step(NamedTuple):
    """What one job kept and dropped of a corpus."""

    title: str
    remark: str  # tells it from other jobs of its kind
    unit: str
    kept: int
    dropped: list[Outcome]  # the most frequent first

    @property
    def total(self) -> int:
        return self.kept + sum(int(outcome["lines"]) for outcome in self.dropped)


class CorpusFunnel(NamedTuple):
    """The steps of one text. Its branches are its pairs, and each language by itself."""

    heading: str
    languages: str
    branches: dict[str, list[Step]]

    def widest(self, unit: str) -> int:
        """Return the count that a full bar stands for."""
        return max(s.total for steps in self.branches.values() for s in steps if s.unit == unit)


class _Place(NamedTuple):
    """Where in the report a job's counts go."""

    rank: int  # of the funnel
    heading: str
    branch: str = ""
    remarks: Sequence[str] = ()


def read_funnels(tsv: Path, systems: Iterable[str]) -> list[CorpusFunnel]:
    """Read the funnels: of each corpus, of those used together, of synthetic and held-out text."""
    # Encoding comes last. The sort is stable, so the other steps keep their order.
    rows = sorted(read_counts(tsv), key=lambda row: row["step"] == "binarise")
    corpora = {row["corpus"] for row in rows if row["step"] not in ("merge", "binarise")}
    names = _JobNames(corpora, systems)
    funnels: dict[tuple[int, str, str], CorpusFunnel] = {}
    for key, group in groupby(rows, itemgetter("languages", "corpus", "step", "job")):
        (languages, corpus, step, job), outcomes = key, list(group)
        # Encoding has its text's name as the corpus, and adds that of any unusual subword model.
        text = corpus if step == "binarise" else job
        place, subwords = names.place(text, corpus, languages), job[len(text) + 1 :]
        funnel = funnels.setdefault(
            (place.rank, languages, place.heading), CorpusFunnel(place.heading, languages, {})
        )
        funnel.branches.setdefault(place.branch, []).append(
            Step(
                _TITLES.get(step, step),
                ", ".join([*place.remarks, *[f"subwords {subwords}"] * bool(subwords)]),
                "pages" if step in _COUNT_PAGES else "lines",
                sum(outcome["lines"] for outcome in outcomes if outcome["outcome"] == KEPT),
                [outcome for outcome in outcomes if outcome["outcome"] != KEPT],
            )
        )
    return [funnels[key] for key in sorted(funnels)]


class _JobNames:
    """Reads the names that the graph gives jobs. A corpus or a system may have dots in its own."""

    def __init__(self, corpora: Iterable[str], systems: Iterable[str]) -> None:
        corpus, self._system = _one_of(corpora), _one_of(systems)
        self._corpora = rf"(?P<corpora>{corpus}(?:\+{corpus})*)"

    def place(self, job: str, corpus: str, languages: str) -> _Place:
        """Place a job. One whose name says nothing more, such as a crawl, goes under its corpus."""
        if job in (f"valid.{languages}", f"tests.{corpus}.{languages}"):
            return _Place(
                3, f"Test set: {corpus}" if job.startswith("tests.") else "Validation set"
            )
        lang = _one_of(split_pair(languages))
        end = rf"(?:\.for-{languages})?(?P<settings>\..*?)??(?P<varied>(?:\.robust)?\.to-{lang})?"
        translated = rf"(?P<source>{lang})-(?P<target>{lang})\.(?P<system>{self._system})"
        synthetic = rf"{translated}(?P<round>\.round\d+)?\.{self._corpora}{end}"
        if name := re.fullmatch(rf"{self._corpora}\.(?:{languages}|(?P<lang>{lang})){end}", job):
            return _real(name, corpus)
        if name := re.fullmatch(synthetic, job):
            return _synthetic(name)
        return _Place(0, corpus)


def _real(name: re.Match[str], corpus: str) -> _Place:
    together, remarks = name["corpora"].split("+"), _spelled_out(name["settings"]) + _varied(name)
    branch = f"The {name['lang']} text by itself" if name["lang"] else ""
    if corpus not in together and len(together) > 1:
        return _Place(1, f"{_listed(together)} together", branch, remarks)
    at = together.index(corpus) if corpus in together else 0
    # Of a repeated line, the earlier corpus keeps its own.
    others = (("after", together[:at]), ("before", together[at + 1 :]))
    order = [f"{word} {_listed(names)}" for word, names in others if names]
    return _Place(0, together[at], branch, order + remarks)


def _synthetic(name: re.Match[str]) -> _Place:
    details = ", ".join(_spelled_out(name["round"]) + _spelled_out(name["settings"]))
    heading = (
        f"Synthetic: {_listed(name['corpora'].split('+'))}, translated by {name['system']} "
        f"from {name['source']} to {name['target']}"
    )
    return _Place(2, f"{heading} ({details})" if details else heading, remarks=_varied(name))


def _varied(name: re.Match[str]) -> list[str]:
    return ["with varied lines added"] if name["varied"] else []


def _one_of(names: Iterable[str]) -> str:
    """Make a pattern that prefers the longest name."""
    return f"(?:{'|'.join(map(re.escape, sorted(names, key=len, reverse=True)))})"


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _spelled_out(settings: str | None) -> list[str]:
    """Turn the end of a job's name, such as `.beam2.drop_worst0.1`, into words."""
    parts = re.split(r"\.(?!\d)", settings or "")[1:]
    return [re.sub(r"^([a-z_]+)(?:-|(?=\d))", r"\1 ", part) for part in parts]
