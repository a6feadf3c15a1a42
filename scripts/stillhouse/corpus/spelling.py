"""A model of how each side of a corpus is spelt, which tells languages apart without knowing them.

It counts letter trigrams in a sample of the corpus.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stillhouse.corpus.characters import CASELESS, UPPER, Counts, Numbers
from stillhouse.corpus.sides import Side
from stillhouse.corpus.words import TRIGRAM_BITS

_UNITS = 64  # log probabilities are summed as whole numbers of this many to one
_SMOOTHING = 0.3
_NAME_WEIGHT = 0.3  # of a capitalised word, which may be a foreign name
_ENOUGH_LETTERS = 60  # beyond this, lines differ by topic more than by chance
_DOUBT_LETTERS = 8
_DOUBT_LINES = 30
_SLOT_MASK = (1 << TRIGRAM_BITS) - 1


class Spelt(NamedTuple):
    """What the spelling of each line says."""

    oddness: Numbers  # standard deviations by which it is less usual than its side's other lines
    leaning: Numbers  # mean log odds for its own side's language against the other side's
    astray: Numbers  # the share of its letters in words that look like the other side's
    letters: Numbers  # how many letters that rests on
    copy_oddness: Numbers  # how unusual the words are that both sides have
    rarity: Numbers  # of its rarest letter or symbol, as a negative log share of the lines


class Spelling:
    """The model of one side."""

    def __init__(self, sample: Sequence[Side], column: int) -> None:
        counts, partner = _counts(sample[column]), _counts(sample[-1 - column])
        # One is taken off for the line that is judged, which may be part of the sample.
        logs = np.log((counts - 1).clip(0) + _SMOOTHING)
        scale = (counts.sum() + 1) / (partner.sum() + 1)
        self._logs = (_UNITS * logs).astype(np.int32)
        self._odds = (_UNITS * (logs - np.log(partner * scale + _SMOOTHING))).astype(np.int32)
        characters = sample[column].words.characters
        uses = np.bincount(characters.codes & _SLOT_MASK, minlength=_SLOT_MASK + 1)
        self._rarities = np.log((characters.size + 1) / uses.clip(1)).clip(0).astype(np.float32)
        self._usual, self._spread = 0.0, 1.0
        scores, letters = _mean(
            sample[column], self._word_logs(sample[column]), _weights(sample[column])
        )
        if (letters > 0).any():
            self._usual = float(np.median(scores[letters > 0]))
            deviation = np.median(abs(self._oddness(scores, letters)[letters > 0]))
            self._spread = (1.48 * deviation + 0.5) * (1 + _DOUBT_LINES / (letters > 0).sum())

    def judge(self, side: Side) -> Spelt:
        words, weights, logs = side.words, _weights(side), self._word_logs(side)
        scores, letters = _mean(side, logs, weights)
        odds = words.by_word(self._odds.take(words.trigram_slots)) / _UNITS
        leaning = words.by_line(odds * weights) / (letters + _DOUBT_LETTERS)
        lower = words.length * (words.alphabetic & (words.kind != UPPER))
        astray = words.by_line(lower * (odds < -words.length)) / (words.by_line(lower) + 5)
        copy_oddness = self._oddness(*_mean(side, logs, 1.0 * (lower > 0) * ~side.translated))
        characters = words.characters
        rarities = self._rarities.take(characters.codes & _SLOT_MASK) * (characters.codes > 127)
        rarity = np.maximum.reduceat(rarities, characters.starts)
        return Spelt(self._oddness(scores, letters), leaning, astray, letters, copy_oddness, rarity)

    def _word_logs(self, side: Side) -> Numbers:
        return side.words.by_word(self._logs.take(side.words.trigram_slots)) / _UNITS

    def _oddness(self, scores: Numbers, letters: Numbers) -> Numbers:
        certainty = np.sqrt(letters * _ENOUGH_LETTERS / (letters + _ENOUGH_LETTERS))
        return np.asarray((self._usual - scores) * certainty / self._spread)


def _mean(side: Side, sums: Numbers, weights: Numbers) -> tuple[Numbers, Numbers]:
    """Turn each word's sum into its line's weighted mean for a letter, and total weight."""
    letters = side.words.by_line(side.words.length * weights)
    return side.words.by_line(sums * weights) / np.maximum(letters, 1e-9), letters


def _weights(side: Side) -> Numbers:
    return np.where(side.words.kind == UPPER, _NAME_WEIGHT, 1.0) * side.translated


def _counts(side: Side) -> Counts:
    """Count the lines that have each trigram of letters."""
    characters = side.words.characters
    keys = characters.line << TRIGRAM_BITS | side.words.trigram_slots
    keys = np.sort(keys[characters.kinds <= CASELESS])
    distinct = keys[np.diff(keys, prepend=-1) != 0]
    return np.bincount(distinct & _SLOT_MASK, minlength=_SLOT_MASK + 1)
