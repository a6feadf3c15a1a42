"""Examples from unpaired text: damaged lines to restore, and hidden pieces to guess.

fairseq's datasets for this need tags that our subwords lack, and take several torch calls a line.
"""

from itertools import chain
from typing import Any

import numpy as np
from numpy.random import Generator

from stillhouse.config.recipe import MAX_PIECES, Masking, Noise
from stillhouse.subwords.vocabulary import BOS, EOS, MASK, PAD, UNK

Ids = list[int]
_MASKED, _REPLACED = 0.8, 0.9
_HALF = MAX_PIECES // 2 - 2  # the most pieces of each of two joined lines
IS_NEXT, IS_NOT_NEXT = BOS, UNK  # the output layer gives this verdict at the first place


def words_of(line: Ids, starts_word: list[bool]) -> list[Ids]:
    """A line without spaces has a word for each piece."""
    spaced = any(starts_word[piece] for piece in line[1:])
    words: list[Ids] = []
    for piece in line:
        if words and spaced and not starts_word[piece]:
            words[-1].append(piece)
        else:
            words.append([piece])
    return words


def damaged(words: list[Ids], noise: Noise, random: Generator) -> Ids:
    """The noise of BART (Lewis et al. 2020), but for the order of lines."""
    kept: list[Ids] = []
    # A span takes `span` words on average, or none and only adds its mask.
    opens = noise.infill / (noise.infill + noise.span * (1 - noise.infill))
    chances, at = iter(random.random(4 * len(words) + 1).tolist()), 0
    while at < len(words):
        if next(chances, 1) < opens:
            kept.append([MASK])
            at += random.poisson(noise.span)
            continue
        chance = next(chances, 1)
        if chance >= noise.delete:
            kept.append([MASK] if chance < noise.delete + noise.mask else words[at])
        at += 1
    turn = random.integers(len(kept)) if kept and random.random() < noise.rotate else 0
    return list(chain(*kept[turn:], *kept[:turn]))


def hidden(units: list[Ids], share: float, pieces: range, random: Generator) -> tuple[Ids, Ids]:
    """BERT's masking (Devlin et al. 2019): the input, and the hidden pieces among padding."""
    count = max(1, int(share * len(units) + random.random()))
    chosen = set(random.permutation(len(units))[:count].tolist())
    seen: Ids = []
    wanted: Ids = []
    for number, unit in enumerate(units):
        chance = random.random() if number in chosen else 1
        wanted += unit if number in chosen else [PAD] * len(unit)
        if chance < _MASKED:
            seen += [MASK] * len(unit)
        elif chance < _REPLACED:
            seen += random.integers(pieces.start, pieces.stop, len(unit)).tolist()
        else:
            seen += unit
    return seen, wanted


class Examples:
    """The source and target that each line of a corpus becomes."""

    def __init__(self, lines: Any, starts_word: list[bool], joined: bool) -> None:
        self._lines, self._starts_word = lines, starts_word
        own = lines.sizes.astype(np.int32)
        halves = np.minimum(own - 1, _HALF)
        self.sizes = np.maximum(own, halves + np.roll(halves, -1) + 3) if joined else own

    def _line(self, number: int) -> Ids:
        return list(self._lines[number % len(self._lines)].tolist()[:-1])

    def denoising(self, number: int, noise: Noise, random: Generator) -> tuple[Ids, Ids]:
        lines = shuffled = [self._line(number)]
        if random.random() < noise.permute:
            lines = [lines[0][:_HALF], self._line(number + 1)[:_HALF]]
            shuffled = lines[:: random.choice([1, -1])]
        source = damaged(words_of(list(chain(*shuffled)), self._starts_word), noise, random)
        return [*source[: MAX_PIECES - 2], EOS], [*chain(*lines), EOS]

    def masked(
        self, number: int, masking: Masking, pieces: range, random: Generator
    ) -> tuple[Ids, Ids]:
        lines = [self._line(number)]
        seen: Ids = []
        wanted: Ids = []
        if masking.next_sentence:
            follows, second = random.random() < 0.5, self._line(number + 1)[:_HALF]
            other = self._line(int(random.integers(len(self._lines))))[:_HALF]
            lines = [lines[0][:_HALF], second if follows else other]
            seen, wanted = [BOS], [IS_NEXT if follows else IS_NOT_NEXT]
        for line in lines:
            units = (
                words_of(line, self._starts_word) if masking.whole_words else [[p] for p in line]
            )
            shown, asked = hidden(units, masking.share, pieces, random)
            seen, wanted = [*seen, *shown, EOS], [*wanted, *asked, PAD]
        return seen, wanted
