"""A block of lines as arrays of characters, so that counting needs no loop over the text."""

import sys
import unicodedata
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Counts = NDArray[np.int64]
Hashes = NDArray[np.uint64]

UPPER, LOWER, CASELESS, DIGIT, SPACE, STOP, QUERY, COMMA, COLON, BRACKET, QUOTE, DASH, SYMBOL = (
    KINDS
) = range(13)
_MARKS = {
    STOP: ".。।…۔",
    QUERY: "?!？！؟",
    COMMA: ",，、،",
    COLON: ":;：；؛",
    QUOTE: "\"'„「」『』",
}
_CATEGORIES = {"Lu": UPPER, "Ll": LOWER, "Nd": DIGIT, "Ps": BRACKET, "Pe": BRACKET, "Pd": DASH}
_CATEGORIES |= {"Pi": QUOTE, "Pf": QUOTE, "L": CASELESS, "M": CASELESS, "Z": SPACE, "C": SPACE}
_MIX = np.uint64(0x9E3779B97F4A7C15)

# By code point, filled in as characters are met.
_kinds = np.full(sys.maxunicode + 1, -1, np.int8)
_folded = np.zeros(sys.maxunicode + 1, np.uint64)


def _learn(code: int) -> None:
    """Note a character's kind, and its form without case, accents or a script's own digits."""
    character = chr(code)
    category = unicodedata.category(character)
    general = _CATEGORIES.get(category, _CATEGORIES.get(category[0], SYMBOL))
    _kinds[code] = next((kind for kind, marks in _MARKS.items() if character in marks), general)
    plain = unicodedata.normalize("NFKD", character)[0] if general <= LOWER else character
    plain = str(unicodedata.decimal(character)) if general == DIGIT else plain.lower()[0]
    _folded[code] = ord(plain)


class Characters:
    def __init__(self, lines: Sequence[str]) -> None:
        self.size = len(lines)
        codes = np.frombuffer(" ".join([*lines, ""]).encode("utf-32-le"), np.uint32)
        for code in np.unique(codes[_kinds[codes] < 0]).tolist():
            _learn(code)
        self.kinds, self._codes = _kinds[codes], _folded[codes]
        lengths = np.fromiter(map(len, lines), np.int64, self.size) + 1
        self.line = np.repeat(np.arange(self.size), lengths)  # of each character
        ends = np.cumsum(lengths)
        self.first_kind, self.last_kind = self.kinds[ends - lengths], self.kinds[ends - 2]

    @cached_property
    def counts(self) -> Counts:
        """Each line's number of characters of each kind, with one space added."""
        cells = self.size * len(KINDS)
        counts = np.bincount(self.line * len(KINDS) + self.kinds, minlength=cells)
        return counts.reshape(self.size, len(KINDS))

    def words(self, marks: bool = False) -> tuple[Counts, Hashes, NDArray[np.int8]]:
        """The line, hash and first kind of each run of cased letters, other letters or digits.

        With `marks`, each run of punctuation is a word too, known by its kind alone.
        """
        group = np.maximum(self.kinds, LOWER)
        starts = np.flatnonzero(np.diff(group, prepend=-1))
        offsets = np.arange(len(group)) - np.repeat(starts, np.diff(starts, append=len(group)))
        codes = np.where(group > DIGIT, group.astype(np.uint64), self._codes)
        hashes = np.add.reduceat(
            _mixed(codes + (offsets.astype(np.uint64) << np.uint64(21))), starts
        )
        wanted = group[starts] != SPACE if marks else group[starts] <= DIGIT
        return self.line[starts[wanted]], hashes[wanted], self.kinds[starts[wanted]]

    def trigrams(self) -> tuple[Counts, Hashes]:
        """The line and hash of each three letters in a row."""
        letter, codes = self.kinds <= CASELESS, self._codes
        at = np.flatnonzero(letter[:-2] & letter[1:-1] & letter[2:])
        packed = codes[at] << np.uint64(42) | codes[at + 1] << np.uint64(21) | codes[at + 2]
        return self.line[at], _mixed(packed)


def _mixed(values: Hashes) -> Hashes:
    values = values * _MIX
    return (values ^ values >> np.uint64(32)) * _MIX
