"""Judge the language of each line, as far as the evidence can be trusted for this corpus."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stillhouse.corpus.characters import Flags, Numbers
from stillhouse.corpus.langid import Chances, LanguageId
from stillhouse.corpus.sides import Side
from stillhouse.corpus.spelling import Spelling, Spelt
from stillhouse.corpus.writing import in_usual_script

_RECOGNISED = 0.5  # a line with this probability of its own language
_RELIABLE = 0.9  # the share of lines that must be recognised in a language with little training
_ORDINARY = 1.0  # a line whose spelling is within this many standard deviations is of its side
_ODD = 3.0  # and this many confirm even an unreliable verdict
_LEAST_LINES = 100
_USUAL_MISTAKE = 0.02  # of the lines that are spelt as usual


class Evidence(NamedTuple):
    """What is known of the language of each line of one side."""

    chances: Chances
    spelt: Spelt
    recognised: float  # the share of this corpus's lines that language id recognises
    surprise: Numbers  # the probability of another language, less if it is a usual mistake
    foreign: Flags  # the verdict


class LanguageJudge:
    """The judge of one side, which learns from a sample how far language id can be trusted."""

    def __init__(
        self, model: LanguageId | None, sample: Sequence[Side], langs: Sequence[str], column: int
    ) -> None:
        self._model, self._lang, self._partner = model, langs[column], langs[-1 - column]
        self._spelling = Spelling(sample, column)
        self._glance = bool(model and model.knows_well(self._lang))
        self._sample_lines = sample[column].lines
        self.sample_chances = chances = self._chances(sample[column].lines, None)
        long = max(chances.long.sum(), 1)
        recognised = chances.expected >= _RECOGNISED
        self.recognised = float(recognised[chances.long].sum() / long)
        decisive = self.recognised + chances.foreign.sum() / long >= 0.5
        well_known = self._glance and in_usual_script(self._lang)
        self.trusted = bool(well_known and decisive) or self.recognised >= _RELIABLE
        # Usual spelling speaks for a line only where nearly all are in the right language.
        self._established = recognised.sum() >= max(_LEAST_LINES, 20 * chances.foreign.sum())
        # The languages that the model takes this side's ordinary lines for.
        ordinary = chances.long & (self._spelling.judge(sample[column]).oddness < _ORDINARY)
        self._mistakes = np.bincount(
            chances.other[ordinary],
            chances.likeliest_other[ordinary] / (ordinary.sum() + 1),
            len(model.languages) if model else 1,
        )

    def taken_for(self) -> str | None:
        """Name the language that the model takes most of the side for, if it is a wrong one."""
        likeliest = int(self._mistakes.argmax())
        return (
            self._model.languages[likeliest] if self._model and self._mistakes.max() > 0.5 else None
        )

    def judge(self, side: Side) -> Evidence:
        known = self.sample_chances if side.lines == self._sample_lines else None
        chances, spelt = self._chances(side.lines, known), self._spelling.judge(side)
        usual = self._mistakes[chances.other]
        surprise = chances.likeliest_other * _USUAL_MISTAKE / (usual + _USUAL_MISTAKE)
        foreign = chances.foreign
        if self.trusted and self._established:
            foreign = foreign & (spelt.oddness > _ORDINARY)
        elif not self.trusted:
            odd = (spelt.oddness > _ODD) & (usual < _USUAL_MISTAKE)
            foreign = foreign & (odd | (chances.partner > _RECOGNISED) & (spelt.leaning < -0.5))
        return Evidence(chances, spelt, self.recognised, surprise, foreign)

    def _chances(self, lines: Sequence[str], known: Chances | None) -> Chances:
        if not self._model:
            return Chances.unknown(len(lines))
        return known or self._model.chances(lines, self._lang, self._partner, self._glance)
