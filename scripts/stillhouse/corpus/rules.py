"""The checks on a row's own text. Each suits every script."""

import re
from collections.abc import Callable, Sequence

import regex

from stillhouse.config.cleaning import Rules
from stillhouse.corpus.overlap import match_key
from stillhouse.errors import UserError
from stillhouse.text.lines import Row

_IDEOGRAPHS = regex.compile(r"\p{Han}")
_SYLLABLES = regex.compile(r"[\p{Hiragana}\p{Katakana}\p{Hangul}]")
_LETTERS = regex.compile(r"[\p{L}\p{M}]")
_ASCII_LETTERS = bytes(code for code in range(128) if chr(code).isalpha())
_RATIO_SLACK = 12
_LONGEST_COPY = 3  # words; names and terms often stay as they are
_LONGEST_COPY_LENGTH = 30
# A closing or empty tag, a tag with an attribute, or a bare one of HTML's. `<name>` is text.
_TAG = re.compile(
    r"</[a-z][\w:-]*>|<[a-z][\w:-]*(?: ?/>| [\w:-]+=)|<(?:br|hr|p|li|div)>|<!--", re.I
)
# UTF-8 read as Latin-1 or as the Windows code pages for western and Cyrillic text.
_MAYBE_GARBLED = re.compile("[Â-ðРС][\xa0-\xbfŒœŠšŸŽžƒˆ˜‘-›€™Ђ-Џђ-џ]|Ã |\ufffd")
_DIGITS = re.compile(r"\d+")
_NUMBER = re.compile(r"\d+(?:[.,:' \xa0\u202f]\d+)*")
# Units and eras that translators convert.
_CONVERTED = re.compile(
    r"\d[ -]?(?:°|%|[万萬億亿割]|"
    r"(?:miles?|mph|f[eo]{2}t|ft|inch|pounds?|lbs?|yards?|acres?|gallons?|degrees)(?:es)?\b)"
    r"|พ\.ศ|平成|昭和|令和"
)


def length(line: str) -> int:
    """Characters, weighted so that a sentence is about as long in any script."""
    if len(line.encode()) < 1.3 * len(line):
        return len(line)
    return len(line) + 2 * len(_IDEOGRAPHS.findall(line)) + len(_SYLLABLES.findall(line))


def _empty(row: Row, _: Rules) -> bool:
    return not all(row)


def _too_long(row: Row, rules: Rules) -> bool:
    return any(3 * len(line) > rules.max_length < length(line) for line in row)


def _length_ratio(row: Row, rules: Rules) -> bool:
    lengths = list(map(length, row))
    return max(lengths) > rules.max_ratio * min(lengths) + _RATIO_SLACK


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
    long = row[0].count(" ") >= _LONGEST_COPY or length(row[0]) > _LONGEST_COPY_LENGTH
    return long and match_key(row[0]) == match_key(row[1])


def _markup(row: Row, _: Rules) -> bool:
    return any("<" in line and _TAG.search(line) for line in row)


def _broken_encoding(row: Row, _: Rules) -> bool:
    for line in row:
        if not line.isascii() and _MAYBE_GARBLED.search(line):
            import ftfy  # slow to load, and most text never needs it

            if "\ufffd" in line or ftfy.badness.is_bad(line):
                return True
    return False


def _different_numbers(row: Row, _: Rules) -> bool:
    """Both sides have numbers, and none of them could be the same number written differently."""
    if len(row) == 1 or not (first := _NUMBER.findall(row[0])):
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
_BY_MODELS = ("swapped sides", "wrong language", "unlikely pair", "dissimilar")  # in clean.py


def check_names(key: str, names: Sequence[str]) -> None:
    for name in names:
        if name not in (known := [*CHECKS, *_BY_MODELS]):
            raise UserError(f"{key}: no check {name!r}; choose from {', '.join(known)}")


def fault(row: Row, rules: Rules) -> str | None:
    """The first check that the row fails."""
    for reason, fails in CHECKS.items():
        if fails(row, rules) and reason not in rules.skip:
            return reason
    return None
