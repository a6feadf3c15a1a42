"""The words of a block of lines as arrays of hashes, found in the same way in every script."""

from collections.abc import Sequence

import numpy as np
import regex
from numpy.typing import NDArray

from stillhouse.corpus.characters import (
    CASELESS,
    DIGIT,
    LOWER,
    SPACE,
    Characters,
    CharacterTable,
    Counts,
    Flags,
    Numbers,
)

TRIGRAM_BITS = 17
_STEM_TRIGRAMS = 3  # they cover a word's first four letters
_LINE_SLOTS = 4096  # for the hashes of one line's trigrams
_IDEOGRAPH, _UNSPACED = 1, 2
_PATTERNS = {_IDEOGRAPH: r"\p{Han}", _UNSPACED: r"[\p{Line_Break=SA}\p{Hiragana}]"}
_spacing = CharacterTable(
    lambda character: sum(n for n, found in _PATTERNS.items() if regex.match(found, character)),
    np.int8,
)


class Words:
    """Each run of letters, of digits or of one kind of punctuation is a word.

    A Chinese character is a word too, and other text without spaces is cut into short pieces.
    Every character has a trigram: itself and its two neighbours within the word.
    """

    def __init__(self, lines: Sequence[str]) -> None:
        self.characters = characters = Characters(lines)
        self.size = len(lines)
        begins = _beginnings(characters)
        self.trigrams = _trigrams(characters.plain.astype(np.uint32, copy=False), begins)
        bounds = np.append(np.flatnonzero(begins), len(begins))
        visible = np.flatnonzero(characters.kinds[bounds[:-1]] != SPACE)
        self.start, self.end = bounds[visible], bounds[visible + 1]
        self.line, self.kind = characters.line[self.start], characters.kinds[self.start]
        self.length = self.end - self.start
        running = _running_sum(self.trigrams)
        self.hash = running[self.end] - running[self.start]
        stem_end = np.minimum(self.end, self.start + _STEM_TRIGRAMS)
        self.stem = np.where(self.kind == DIGIT, self.hash, running[stem_end] - running[self.start])
        offset = self.start - characters.starts[self.line] + self.length / 2
        self.place = offset / characters.lengths[self.line]  # from 0 to 1 within its line
        self.alphabetic = self.kind <= CASELESS
        self.trigram_slots = (self.trigrams >> 32 - TRIGRAM_BITS).astype(np.int64)

    def by_line(self, values: Numbers | Flags | Counts) -> Numbers:
        """Sum a value of each word over each line."""
        return np.bincount(self.line, values, self.size).astype(float, copy=False)

    def by_word(self, values: NDArray[np.generic]) -> Counts:
        """Sum a whole number of each character over each word."""
        running = _running_sum(values.astype(np.int32, copy=False))
        return np.asarray(running[self.end] - running[self.start], np.int64)

    def counterparts(self, other: "Words") -> Counts:
        """Find each word in the other side's line, and give its number there, or -1."""
        if not len(other.line):
            return np.full(len(self.line), -1)
        wanted, keys = (side.line << 32 | side.hash for side in (self, other))
        order = np.argsort(keys, kind="stable")
        found = order[np.searchsorted(keys[order], wanted).clip(max=len(keys) - 1)]
        return np.where(keys[found] == wanted, found, -1)

    def resemblance(self, other: "Words") -> Numbers:
        """Give the share of each word's trigrams that the other side's line has too."""
        wanted, slots = (
            side.characters.line * _LINE_SLOTS + (side.trigram_slots & _LINE_SLOTS - 1)
            for side in (self, other)
        )
        present = np.zeros(self.size * _LINE_SLOTS, bool)
        present[slots] = True
        return np.asarray(self.by_word(present.take(wanted)) / self.length)


def _beginnings(characters: Characters) -> Flags:
    group = np.maximum(characters.kinds, LOWER)
    begins = np.ones(len(group), bool)
    begins[1:] = group[1:] != group[:-1]
    caseless = np.flatnonzero(group == CASELESS)
    # A combining accent or a modifier letter belongs to the cased word that it stands in.
    inside = caseless[group[caseless - 1] == LOWER]
    inside = inside[characters.codes[inside] < ord("Ͱ")]
    begins[inside], begins[inside + 1] = False, group[inside + 1] > CASELESS
    spacing, plain = _spacing(characters.codes[caseless]), characters.plain
    cut = (plain[caseless] * 31 + plain[caseless - 1]) % 3 == 0  # the same text is cut alike
    begins[caseless[(spacing == _IDEOGRAPH) | (spacing == _UNSPACED) & cut]] = True
    begins[caseless[spacing == _IDEOGRAPH] + 1] = True
    return begins


def _trigrams(plain: NDArray[np.uint32], begins: Flags) -> NDArray[np.uint32]:
    joined, hashes = ~begins[1:], plain * np.uint32(0x9E3779B1)
    hashes[1:] += plain[:-1] * joined * np.uint32(0x85EBCA77)
    hashes[:-1] += plain[1:] * joined * np.uint32(0xC2B2AE3D)
    hashes ^= hashes >> 15
    hashes *= np.uint32(0x27D4EB2F)
    return hashes


def _running_sum(values: NDArray[np.integer]) -> NDArray[np.integer]:
    """Sum the values before each place. Overflow does not affect the sums' differences."""
    running = np.zeros(len(values) + 1, values.dtype)
    np.cumsum(values, dtype=values.dtype, out=running[1:])
    return running
