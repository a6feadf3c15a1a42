"""The checks on a row's own text. Each suits every script."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import product
from statistics import median

import regex

from stillhouse.config.cleaning import Rules
from stillhouse.corpus.mending import REPAIRS
from stillhouse.corpus.overlap import match_key
from stillhouse.errors import UserError
from stillhouse.text import spans
from stillhouse.text.lines import Row

_IDEOGRAPHS = regex.compile(r"\p{Han}")
_SYLLABLES = regex.compile(r"[\p{Hiragana}\p{Katakana}\p{Hangul}]")
_LETTERS = regex.compile(r"[\p{L}\p{M}]")
_ASCII_LETTERS = bytes(code for code in range(128) if chr(code).isalpha())
LEAST_SAMPLE = 20  # rows; fewer say nothing of a corpus as a whole
_RATIO_SLACK = 12
_MOST_USUAL_RATIO = 2
_LEAST_GAP = 5  # a smaller one between two numbers is a neighbouring item of a list
_LONGEST_COPY = 3  # words; names and terms often stay as they are
_LONGEST_COPY_LENGTH = 30
# A closing or empty tag, a tag with an attribute, or a bare one of HTML's. `<name>` is text.
_TAG = re.compile(
    r"</[a-z][\w:-]*>|<[a-z][\w:-]*(?: ?/>| [\w:-]+=)|<(?:br|hr|p|li|div)>|<!--", re.I
)
# UTF-8 read as Latin-1 or as the Windows code pages for western and Cyrillic text.
_MAYBE_GARBLED = re.compile("[Â-ðРС][\xa0-\xbfŒœŠšŸŽžƒˆ˜‘-›€™Ђ-Џђ-џ]|Ã |\ufffd")
_ASCII_DIGIT = re.compile("[0-9]")
_DIGITS = re.compile(r"\d+")
_NUMBER = re.compile(r"\d+(?:[.,:' \xa0\u202f]\d+)*")
_DIGIT_IN_WORD = re.compile(r"[a-z]\d[a-z]")
_WORD_WITH_LETTERS = re.compile(r"\b\d*[a-zA-Z]\w*")
# Units and eras that translators convert.
_CONVERTED = re.compile(
    r"\d[ -]?(?:°|%|[万萬億亿割]|"
    r"(?:miles?|mph|f[eo]{2}t|ft|inch|pounds?|lbs?|yards?|acres?|gallons?|degrees)(?:es)?\b)"
    r"|พ\.ศ|平成|昭和|令和"
)


def length(line: str) -> int:
    """Characters, weighted so that a sentence is about as long in any script."""
    if line.isascii() or len(line.encode()) < 1.3 * len(line):
        return len(line)
    return len(line) + 2 * len(_IDEOGRAPHS.findall(line)) + len(_SYLLABLES.findall(line))


def _empty(row: Row, _: Rules) -> bool:
    return not all(row)


def _too_long(row: Row, rules: Rules) -> bool:
    most = rules.max_length
    return 3 * (len(row[0]) + len(row[-1])) > most and max(map(length, row)) > most


def _length_ratio(row: Row, rules: Rules) -> bool:
    return _lopsided(length(row[0]), length(row[-1]), rules)


def _lopsided(first: float, second: float, rules: Rules) -> bool:
    return max(first, second) > rules.max_ratio * min(first, second) + _RATIO_SLACK


def _few_letters(row: Row, rules: Rules) -> bool:
    for line in row:
        needed = rules.min_letters * (len(line) - line.count(" "))
        encoded = line.encode()
        plain = len(encoded) - len(encoded.translate(None, _ASCII_LETTERS))  # mostly enough
        if plain < needed and len(_LETTERS.findall(line)) < needed:
            return True
    return False


def _untranslated(row: Row, _: Rules) -> bool:
    if len(row) == 1 or abs(len(row[0]) - len(row[1])) > len(row[0]) // 4 + 2:
        return False
    initials = (row[0][:1] + row[1][:1]).lower()
    if initials.isascii() and initials.isalpha() and initials[0] != initials[-1]:
        return False  # settles most pairs at once
    long = row[0].count(" ") >= _LONGEST_COPY or length(row[0]) > _LONGEST_COPY_LENGTH
    return long and match_key(row[0]) == match_key(row[1])


def _markup(row: Row, _: Rules) -> bool:
    """The sides have different tags. The same ones on both teach a model to keep them."""
    if not (("<" in row[0] or "<" in row[-1]) and any(map(_TAG.search, row))):
        return False
    tags = [
        sorted(line[start:end] for start, end, kind in spans.find(line) if kind == "tag")
        for line in row
    ]
    return len(row) == 1 or not tags[0] or tags[0] != tags[1]


def _broken_encoding(row: Row, _: Rules) -> bool:
    for line in row:
        if not line.isascii() and _MAYBE_GARBLED.search(line):
            import ftfy  # slow to load, and most text never needs it

            if "\ufffd" in line or ftfy.badness.is_bad(line):
                return True
    return False


def _different_numbers(row: Row, _: Rules) -> bool:
    """Both sides have numbers, and none of them could be the same number written differently."""
    if len(row) == 1 or (row[0].isascii() and not _ASCII_DIGIT.search(row[0])):  # is faster
        return False
    if not (first := _NUMBER.findall(row[0])):
        return False
    if not (second := _NUMBER.findall(row[1])) or not set(first).isdisjoint(second):
        return False
    written = [set().union(*map(_spellings, numbers)) for numbers in (first, second)]
    return written[0].isdisjoint(written[1]) and not any(map(_CONVERTED.search, row))


def _spellings(number: str) -> set[str]:
    """Its digits without outer zeros: whole, in parts, on a 12-hour clock, or without a century."""
    parts = ["".join(str(int(digit)) for digit in part) for part in _DIGITS.findall(number)]
    hours = [str(int(part[:2]) - 12) for part in parts if 12 < int(part[:2]) <= 24]
    years = [part[2:] for part in parts if len(part) == 4 and part[:2] in ("18", "19", "20")]
    return {digits.strip("0") for digits in ("".join(parts), *parts, *hours, *years)}


CHECKS: dict[str, Callable[[Row, Rules], bool]] = {
    "empty": _empty,
    "too long": _too_long,
    "length ratio": _length_ratio,
    "markup": _markup,
    "few letters": _few_letters,
    "broken encoding": _broken_encoding,
    "untranslated": _untranslated,
    "different numbers": _different_numbers,
}
# The checks that judge a row against its corpus, in the order in which they apply.
SWAPPED, WRONG_SCRIPT, WRONG_LANGUAGE, UNLIKELY, DISSIMILAR = _BY_MODELS = (
    "swapped sides",
    "wrong script",
    "wrong language",
    "unlikely pair",
    "dissimilar",
)


def check_names(key: str, names: Sequence[str]) -> None:
    for name in names:
        if name not in (known := [*REPAIRS, *CHECKS, *_BY_MODELS]):
            raise UserError(f"{key}: no check {name!r}; choose from {', '.join(known)}")


class Habits:
    """What a corpus's translations do so regularly that it is no fault in them.

    One language may need many more letters than the other, may count years or hours from
    another starting point, or may use digits as letters.
    """

    def __init__(self, sample: Sequence[Row] = ()) -> None:
        ratios = [length(row[0]) / length(row[-1]) for row in sample if all(row)]
        usual = median(ratios) if len(ratios) >= LEAST_SAMPLE else 1
        self._ratio = min(max(usual, 1 / _MOST_USUAL_RATIO), _MOST_USUAL_RATIO)
        spelt = sum(any(map(_DIGIT_IN_WORD.search, row)) for row in sample)
        self._digits_as_letters = spelt >= max(LEAST_SAMPLE, len(sample) / 3)
        rules = Rules()
        short = (row for row in sample if not _too_long(row, rules))
        differing = {_nearest_numbers(row) for row in short if _different_numbers(row, rules)}
        gaps = Counter(abs(first - second) for first, second in differing)
        near = Counter({gap: sum(gaps[each] for each in _about(gap)) for gap in gaps})
        self._gaps = {
            each
            for gap, count in near.items()
            if gap >= _LEAST_GAP and count >= max(3, len(differing) / 4)
            for each in _about(gap)
        }

    def excuse(self, reason: str, row: Row, rules: Rules) -> bool:
        if reason == "length ratio":
            return not _lopsided(length(row[0]), length(row[-1]) * self._ratio, rules)
        if reason != "different numbers":
            return False
        if self._digits_as_letters:
            row = [_WORD_WITH_LETTERS.sub("", line) for line in row]
            if not _different_numbers(row, rules):
                return True
        first, second = _nearest_numbers(row)
        return abs(first - second) in self._gaps


def _nearest_numbers(row: Row) -> tuple[int, int]:
    """The two whole numbers, one from each side, that differ least."""
    firsts, seconds = (
        [int(_DIGITS.findall(number)[0][:4]) for number in _NUMBER.findall(line)[:10]]
        for line in row
    )
    return min(product(firsts, seconds), key=lambda pair: abs(pair[0] - pair[1]))


def _about(gap: int) -> range:
    """The gaps within two per cent, as a lunar calendar drifts against a solar one."""
    return range(gap - gap // 50, gap + gap // 50 + 1)


def fault(row: Row, rules: Rules, habits: Habits | None = None) -> str | None:
    """The first check that the row fails, unless the corpus's habits excuse it."""
    for reason, fails in CHECKS.items():
        if not fails(row, rules) or reason in rules.skip:
            continue
        if not (habits and habits.excuse(reason, row, rules)):
            return reason
    return None
