"""Pairs whose quality is known: ParaCrawl's human judgements, and professional translations."""

from collections.abc import Iterator
from typing import NamedTuple

from benchmarks.common import DATA
from stillhouse.text.lines import Row, normalise, read_lines

PARACRAWL = "bg cs da de es fi fr hu it lv mt nl pl ro sl".split()
LEFT_OUT = PARACRAWL[2::3]  # nothing is fitted or tuned on these
GOOD, BAD = ("V", "F"), ("A", "L")


class Labelled(NamedTuple):
    langs: list[str]
    pairs: list[Row]
    labels: list[str]


def paracrawl(lang: str, release: str = "v3") -> Labelled:
    file = DATA / f"paracrawl-human/{release}/sorted.en-{lang}.gz"
    rows = [line.split("\t") for line in read_lines(file)]
    labels = [row[7 if release == "v3" else 5] for row in rows]
    return Labelled(["en", lang], [list(map(normalise, row[2:4])) for row in rows], labels)


def translations(lang: str, english: str, other: str) -> Labelled:
    sides = (map(normalise, read_lines(DATA / name)) for name in (english, other))
    pairs: list[Row] = list(zip(*sides, strict=True))
    return Labelled(["en", lang], pairs, ["V"] * len(pairs))


def clean_test_sets() -> Iterator[tuple[str, Labelled]]:
    for file in sorted(DATA.glob("ntrex/*-ref.*")):
        lang = file.name.split(".")[1]
        yield f"NTREX {lang}", translations(lang, "ntrex/newstest2019-src.eng.txt", str(file))
    for file in sorted(DATA.glob("flores/*.dev")):
        if file.stem != "eng_Latn":
            yield f"FLORES {file.stem}", translations(file.stem, "flores/eng_Latn.dev", str(file))
