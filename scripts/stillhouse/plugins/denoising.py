"""Make examples from unpaired text: noised lines to restore, and masked pieces to predict.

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
    """Group a line's pieces into words. A line without spaces has a word for each piece."""
    spaced = any(starts_word[piece] for piece in line[1:])
    words: list[Ids] = []
    for piece in line:
        if words and spaced and not starts_word[piece]:
            words[-1].append(piece)
        else:
            words.append([piece])
    return words


def add_noise(words: list[Ids], noise: Noise, random: Generator) -> Ids:
    """Apply BART's noise (Lewis et al. 2020) to words, all but its shuffling of sentences."""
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


def mask_pieces(
    units: list[Ids], share: float, pieces: range, random: Generator
) -> tuple[Ids, Ids]:
    """Apply BERT's masking (Devlin et al. 2019).

    Returns the input, and a target that is padding except where a piece is to be predicted.
    """
    count = max(1, int(share * len(units) + random.random()))
    chosen = set(random.permutation(len(units))[:count].tolist())
    source: Ids = []
    target: Ids = []
    for number, unit in enumerate(units):
        chance = random.random() if number in chosen else 1
        target += unit if number in chosen else [PAD] * len(unit)
        if chance < _MASKED:
            source += [MASK] * len(unit)
        elif chance < _REPLACED:
            source += random.integers(pieces.start, pieces.stop, len(unit)).tolist()
        else:
            source += unit
    return source, target


class Examples:
    """Turns each line of an unpaired corpus into a source and a target."""

    def __init__(self, lines: Any, starts_word: list[bool], joined: bool) -> None:
        self._lines, self._starts_word = lines, starts_word
        lengths = lines.sizes.astype(np.int32)
        halves = np.minimum(lengths - 1, _HALF)
        self.sizes = np.maximum(lengths, halves + np.roll(halves, -1) + 3) if joined else lengths

    def _line(self, number: int) -> Ids:
        return list(self._lines[number % len(self._lines)].tolist()[:-1])

    def denoising(self, number: int, noise: Noise, random: Generator) -> tuple[Ids, Ids]:
        """Return a line with noise, and the line as it was."""
        lines = shuffled = [self._line(number)]
        if random.random() < noise.permute:
            lines = [lines[0][:_HALF], self._line(number + 1)[:_HALF]]
            shuffled = lines[:: random.choice([1, -1])]
        source = add_noise(words_of(list(chain(*shuffled)), self._starts_word), noise, random)
        return [*source[: MAX_PIECES - 2], EOS], [*chain(*lines), EOS]

    def masked(
        self, number: int, masking: Masking, pieces: range, random: Generator
    ) -> tuple[Ids, Ids]:
        """Return a line with masked pieces, and the target that holds those pieces."""
        lines = [self._line(number)]
        source: Ids = []
        target: Ids = []
        if masking.next_sentence:
            follows, second = random.random() < 0.5, self._line(number + 1)[:_HALF]
            other = self._line(int(random.integers(len(self._lines))))[:_HALF]
            lines = [lines[0][:_HALF], second if follows else other]
            source, target = [BOS], [IS_NEXT if follows else IS_NOT_NEXT]
        for line in lines:
            units = (
                words_of(line, self._starts_word) if masking.whole_words else [[p] for p in line]
            )
            line_source, line_target = mask_pieces(units, masking.share, pieces, random)
            source, target = [*source, *line_source, EOS], [*target, *line_target, PAD]
        return source, target
