"""Count the sentence splitter's false and missed cuts on FLORES and NTREX, against sentencex's.

`several_sentences.tsv` is model-labelled, by reading. It lists the English lines that are several
sentences, which are left out in every language, and the lines that a translator split. All other
lines count as one sentence, so a cut that nobody has read counts as false.
"""

from collections.abc import Callable, Iterator
from itertools import accumulate
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

import sentencex

from benchmarks.common import DATA, Row, row
from stillhouse.text.languages import base_language
from stillhouse.text.lines import normalise, read_lines, read_rows
from stillhouse.text.sentences import joined, sentences

Splitter = Callable[[str, str], list[str]]
LABELS = Path(__file__).with_name("several_sentences.tsv")
TUNING_LINES = {"flores": 150, "ntrex": 700}  # the first of each file; they are not measured
ENGLISH = {"flores": "eng_Latn", "ntrex": "eng"}


class Errors(NamedTuple):
    """One language's errors, in percent."""

    false: float  # of the lines that are one sentence
    missed: float  # of the joints between two such lines
    unlabelled: float  # cut, of the lines whose English is one sentence


def sentencex_alone(line: str, lang: str) -> list[str]:
    return [part for part in sentencex.segment(base_language(lang), line) if part.strip()]


def files_of(name: str) -> dict[str, Path]:
    if name == "ntrex":
        return {file.name.split(".")[1]: file for file in sorted(DATA.glob("ntrex/news*.txt"))}
    files = [*sorted(DATA.glob("flores/first400/*.gz")), *sorted(DATA.glob("flores/*.dev"))]
    return {file.stem: file for file in files}  # the whole file, where there is one


def errors_by_language(name: str, split: Splitter) -> dict[str, Errors]:
    several = {
        lang: set(map(int, numbers.split()))
        for labelled, lang, numbers in read_rows(LABELS)
        if labelled == name
    }
    errors = {}
    for lang, file in files_of(name).items():
        lines = {
            number: normalise(line)
            for number, line in enumerate(read_lines(file), 1)
            if number > TUNING_LINES[name] and number not in several[ENGLISH[name]]
        }
        is_cut = {number: len(split(line, lang)) > 1 for number, line in lines.items()}
        single = lines.keys() - several.get(lang, set())
        joints = [(lines[number], lines[number + 1]) for number in single if number + 1 in single]
        errors[lang] = Errors(
            100 * fmean(is_cut[number] for number in single),
            100 * fmean(_is_missed(first, second, lang, split) for first, second in joints),
            100 * fmean(is_cut.values()),
        )
    return errors


def _is_missed(first: str, second: str, lang: str, split: Splitter) -> bool:
    """Only letters and digits place a cut, so a quotation mark may go to either side."""

    def size(text: str) -> int:
        return sum(map(str.isalnum, text))

    return size(first) not in accumulate(map(size, split(joined([first, second], lang), lang)))


def _figures(errors: dict[str, Errors]) -> Iterator[tuple[str, str, float]]:
    false, missed, unlabelled = zip(*errors.values(), strict=True)
    yield "languages", "languages", len(errors)
    yield "false cuts, mean", "%", fmean(false)
    yield "false cuts, worst language", "%", max(false)
    yield "languages with 1% false cuts or more", "languages", sum(share >= 1 for share in false)
    yield "cut lines whose English is one sentence, mean", "%", fmean(unlabelled)
    yield "missed cuts, median", "%", median(missed)
    yield "missed cuts, mean", "%", fmean(missed)
    thai = next(each for lang, each in errors.items() if base_language(lang) == "th")
    yield "missed cuts, Thai", "%", thai.missed


def measure() -> list[Row]:
    rows = []
    for name in TUNING_LINES:
        ours, theirs = (_figures(errors_by_language(name, s)) for s in (sentences, sentencex_alone))
        for (what, unit, value), (*_, baseline) in zip(ours, theirs, strict=True):
            rows.append(row(f"{name.upper()}, {what}", unit, value, baseline))
    return rows
