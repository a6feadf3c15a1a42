"""A block of lines as arrays of characters, so that counting needs no loop over the text."""

import sys
import unicodedata
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Counts = NDArray[np.int64]
Hashes = NDArray[np.uint64]
Flags = NDArray[np.bool_]
Numbers = NDArray[np.floating]

UPPER, LOWER, CASELESS, DIGIT, SPACE, STOP, QUERY, COMMA, COLON, BRACKET, QUOTE, DASH, SYMBOL = (
    KINDS
) = range(13)
# Punctuation is sorted by its Unicode name, so that the marks of every script are covered.
_NAMED_MARKS = {
    STOP: ("FULL STOP", "DANDA", "HORIZONTAL ELLIPSIS", "MARK SHAD", "SIGN KHAN", "MUCAAD"),
    QUERY: ("QUESTION MARK", "EXCLAMATION MARK"),
    COMMA: ("COMMA",),
    COLON: ("COLON",),
    QUOTE: ("QUOTATION MARK", "APOSTROPHE", "CORNER BRACKET"),
}
_CATEGORIES = {"Lu": UPPER, "Ll": LOWER, "Nd": DIGIT, "Ps": BRACKET, "Pe": BRACKET, "Pd": DASH}
_CATEGORIES |= {"Pi": QUOTE, "Pf": QUOTE, "L": CASELESS, "M": CASELESS, "Z": SPACE, "C": SPACE}
_MIX = np.uint64(0x9E3779B97F4A7C15)


class CharacterTable:
    """A function of one character, applied to arrays of code points and called once for each."""

    def __init__(self, function: Callable[[str], int], dtype: type[np.integer]) -> None:
        self._function = function
        self._values = np.zeros(sys.maxunicode + 1, dtype)  # one more than the value, once known

    def __call__(self, codes: Counts) -> NDArray[np.integer]:
        values = self._values.take(codes)
        if not values.all():
            for code in set(codes[values == 0].tolist()):
                self._values[code] = self._function(chr(code)) + 1
            values = self._values.take(codes)
        return values - 1


def kind_of(character: str) -> int:
    category, name = unicodedata.category(character), unicodedata.name(character, "")
    if category[0] == "P" and not name.startswith("INVERTED"):
        for kind, names in _NAMED_MARKS.items():
            if any(part in name for part in names):
                return kind
    return _CATEGORIES.get(category, _CATEGORIES.get(category[0], SYMBOL))


def _plain_form(character: str) -> int:
    """Strip a character of case and accents, make a digit ASCII, and reduce a mark to its kind."""
    kind = kind_of(character)
    if kind >= DIGIT:
        return ord(str(unicodedata.decimal(character))) if kind == DIGIT else kind
    plain = unicodedata.normalize("NFKD", character)[0] if kind <= LOWER else character
    return ord(plain.lower()[0])


_kinds = CharacterTable(kind_of, np.int8)
_plain_forms = CharacterTable(_plain_form, np.uint32)


class Characters:
    """The characters of some lines in one array, with a space after each line."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.size = len(lines)
        text = " ".join([*lines, ""]).encode("utf-32-le")
        self.codes = np.frombuffer(text, np.uint32).astype(np.int64)
        self.kinds, self.plain = _kinds(self.codes), _plain_forms(self.codes)
        self.lengths = np.fromiter(map(len, lines), np.int64, self.size) + 1
        self.line = np.repeat(np.arange(self.size), self.lengths)  # of each character
        ends = np.cumsum(self.lengths)
        self.starts = ends - self.lengths
        self.first_kind, self.last_kind = self.kinds[self.starts], self.kinds[ends - 2]

    @cached_property
    def counts(self) -> Counts:
        """Each line's number of characters of each kind, with one space added."""
        cells = self.size * len(KINDS)
        counts = np.bincount(self.line * len(KINDS) + self.kinds, minlength=cells)
        return counts.reshape(self.size, len(KINDS))

    def words(self, marks: bool = False) -> tuple[Counts, Hashes, NDArray[np.integer]]:
        """Give the line, hash and first kind of each run of cased letters, others or digits.

        With `marks`, each run of punctuation is a word too, known by its kind alone.
        """
        group = np.maximum(self.kinds, LOWER)
        starts = np.flatnonzero(np.diff(group, prepend=-1))
        offsets = np.arange(len(group)) - np.repeat(starts, np.diff(starts, append=len(group)))
        codes = self.plain.astype(np.uint64)
        hashes = np.add.reduceat(
            _mixed(codes + (offsets.astype(np.uint64) << np.uint64(21))), starts
        )
        wanted = group[starts] != SPACE if marks else group[starts] <= DIGIT
        return self.line[starts[wanted]], hashes[wanted], self.kinds[starts[wanted]]

    def trigrams(self) -> tuple[Counts, Hashes]:
        """Give the line and hash of each three letters in a row."""
        letter, codes = self.kinds <= CASELESS, self.plain.astype(np.uint64)
        at = np.flatnonzero(letter[:-2] & letter[1:-1] & letter[2:])
        packed = codes[at] << np.uint64(42) | codes[at + 1] << np.uint64(21) | codes[at + 2]
        return self.line[at], _mixed(packed)


def _mixed(values: Hashes) -> Hashes:
    values = values * _MIX
    return (values ^ values >> np.uint64(32)) * _MIX
