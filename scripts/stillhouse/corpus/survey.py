"""What a sample of a corpus shows to be usual in it, and whether it is labelled rightly at all."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from stillhouse.config.cleaning import Rules
from stillhouse.corpus.characters import Flags
from stillhouse.corpus.funnel import shown
from stillhouse.corpus.langid import LanguageId
from stillhouse.corpus.language_judge import Evidence, LanguageJudge
from stillhouse.corpus.mending import Mender
from stillhouse.corpus.rules import (
    LEAST_SAMPLE,
    SWAPPED,
    WRONG_LANGUAGE,
    WRONG_SCRIPT,
    Habits,
    fault,
)
from stillhouse.corpus.sides import Side, sides_of
from stillhouse.corpus.writing import named_script, swapped_scripts, wrong_script
from stillhouse.errors import UserError
from stillhouse.text.lines import Row

_SURELY_SWAPPED = 0.5  # each side is this likely to be in the other's language
_LEANING = 0.3  # mean log odds of a letter
_LEAST_LETTERS = 12  # of both sides, for their spelling to count


class Screened(NamedTuple):
    """A block of rows after every check but the noise model."""

    reasons: list[str | None]  # why each row is dropped
    judged: list[int]  # the numbers of the rows that passed the rules; the rest is about those
    sides: list[Side]
    languages: list[Evidence]


class Survey:
    """Learns a corpus's habits from a sample, and checks the corpus's rows against them."""

    def __init__(
        self, langs: Sequence[str], rules: Rules, model: LanguageId | None, sample: Sequence[Row]
    ) -> None:
        self._langs, self._rules = list(langs), rules
        self.mender = Mender(langs, rules, sample)
        rows = list(map(self.mender.mend, sample))
        self.mender.mended.clear()
        self._habits = Habits(rows)
        self._rows = [row for row in rows if not fault(row, rules, self._habits)]
        self._sides = sides_of(self._rows, len(langs))
        self.judges = [LanguageJudge(model, self._sides, langs, n) for n in range(len(langs))]

    def screen(self, rows: Sequence[Row]) -> Screened:
        """Check mended rows by the rules, then by script and language."""
        reasons = [fault(row, self._rules, self._habits) for row in rows]
        judged = [number for number, reason in enumerate(reasons) if not reason]
        sides = sides_of([rows[number] for number in judged], len(self._langs))
        languages = [judge.judge(side) for judge, side in zip(self.judges, sides, strict=True)]
        failing = {
            SWAPPED: self._swapped(sides, languages),
            WRONG_SCRIPT: np.any(list(map(wrong_script, sides, self._langs)), axis=0),
            WRONG_LANGUAGE: np.any([evidence.foreign for evidence in languages], axis=0),
        }
        for reason, failed in failing.items():
            for at in np.flatnonzero(failed & (reason not in self._rules.skip)).tolist():
                reasons[judged[at]] = reasons[judged[at]] or reason
        return Screened(reasons, judged, sides, languages)

    def _swapped(self, sides: list[Side], languages: list[Evidence]) -> Flags:
        if len(sides) == 1:
            return np.zeros(len(sides[0].lines), bool)
        by_id = np.all([each.chances.partner > _SURELY_SWAPPED for each in languages], axis=0)
        leanings = np.array([each.spelt.leaning for each in languages])
        by_spelling = (leanings.max(0) < -_LEANING / 3) & (leanings.mean(0) < -_LEANING)
        by_spelling &= np.sum([each.spelt.letters for each in languages], axis=0) >= _LEAST_LETTERS
        if len(self._rows) < LEAST_SAMPLE:
            by_spelling[:] = False
        else:  # language id alone is not believed of a word or two
            by_id &= np.all([each.chances.long for each in languages], axis=0) | (
                leanings.mean(0) < 0
            )
        return np.asarray(by_id | by_spelling | swapped_scripts(sides, self._langs))

    def check_labels(self) -> None:
        """Refuse a corpus whose columns are mostly swapped, or mostly in another script."""
        total, skip = len(self._rows), self._rules.skip
        if len(self._langs) == 2 and SWAPPED not in skip:
            chances = [judge.sample_chances for judge in self.judges]
            balance = sum(each.partner - each.expected for each in chances)
            swapped = swapped_scripts(self._sides, self._langs) | (balance > 0.2)
            right = ~swapped & (balance < -0.2)
            if swapped.sum() >= max(LEAST_SAMPLE, total / 2, 3 * right.sum()):
                raise UserError(
                    f"in a sample, {swapped.sum():,} of {total:,} pairs have their "
                    f"{self._langs[0]} and {self._langs[1]} sides swapped, such as "
                    f"{self._example(swapped)}; name the languages in the order of the columns"
                )
        for side, lang in zip(self._sides, self._langs, strict=True):
            wrong = wrong_script(side, lang)
            if WRONG_SCRIPT not in skip and wrong.sum() >= max(LEAST_SAMPLE, (total + 1) / 2):
                raise UserError(
                    f"in a sample, {wrong.sum():,} of {total:,} lines of {lang} are not in the "
                    f"script {named_script(lang)}, such as {self._example(wrong)}; correct the "
                    f"language code, or skip `{WRONG_SCRIPT}` to keep them"
                )

    def doubts(self) -> Iterator[str]:
        """Warn of each side that is kept although language id takes it for another language."""
        for judge, lang in zip(self.judges, self._langs, strict=True):
            other = judge.taken_for()
            if other and not judge.trusted and len(self._rows) >= LEAST_SAMPLE:
                yield (
                    f"language id takes most of the {lang} text for {other}. It knows {lang} too "
                    "little to be believed, so that text is kept; make sure that it is right"
                )

    def _example(self, among: Flags) -> str:
        return f"“{shown(self._rows[int(among.argmax())])}”"
