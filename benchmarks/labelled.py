"""Pairs whose quality is known: ParaCrawl's human judgements, and professional translations."""

import random
from collections.abc import Iterator, Sequence
from functools import cache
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


def ntrex() -> Iterator[Labelled]:
    for file in sorted(DATA.glob("ntrex/*-ref.*")):
        yield translations(file.name.split(".")[1], "ntrex/newstest2019-src.eng.txt", str(file))


def flores_languages(left_out: bool) -> list[str]:
    """Nothing is fitted or tuned on every third language, in whichever script it comes."""
    codes = sorted(file.stem for file in DATA.glob("flores/first400/*.gz"))
    codes.remove("eng_Latn")
    unseen = sorted({code[:3] for code in codes})[2::3]
    return [code for code in codes if (code[:3] in unseen) == left_out]


@cache
def flores_lines(code: str) -> list[str]:
    return list(map(normalise, read_lines(DATA / f"flores/first400/{code}.gz")))


def flores(code: str, source: str = "eng_Latn") -> Labelled:
    pairs: list[Row] = list(zip(flores_lines(source), flores_lines(code), strict=True))
    return Labelled([source, code], pairs, ["V"] * len(pairs))


def planted(
    clean: Labelled, seed: str, misaligned: float, foreign: float = 0, others: Sequence[str] = ()
) -> Labelled:
    """Give some pairs another pair's target, and some their FLORES line in one of `others`.

    Half of the misaligned pairs get a neighbour's target, which mostly has the same subject.
    """
    draw, size = random.Random(seed), len(clean.pairs)
    pairs, labels = list(clean.pairs), list(clean.labels)
    chosen = draw.sample(range(size), round((misaligned + foreign) * size))
    for rank, number in enumerate(chosen):
        if rank < round(misaligned * size):
            step = draw.choice([-1, 1]) if rank % 2 else draw.randrange(1, size)
            target, labels[number] = clean.pairs[(number + step) % size][1], "A"
        else:
            lines = flores_lines(draw.choice(others))
            target, labels[number] = lines[number % len(lines)], "L"
        pairs[number] = [pairs[number][0], target]
    return Labelled(clean.langs, pairs, labels)


def same_script(code: str, among: Sequence[str]) -> list[str]:
    """The other languages in the code's script, which are the hardest to tell from it, or all."""
    others = [other for other in among if other[:3] != code[:3]]
    return [other for other in others if other[3:] == code[3:]] or others
