"""The checks on a row's own text. Each suits every script."""

from collections.abc import Callable

import regex

from stillhouse.config.schema import Rules
from stillhouse.text import Row

_IDEOGRAPHS = regex.compile(r"\p{Han}")
_SYLLABLES = regex.compile(r"[\p{Hiragana}\p{Katakana}\p{Hangul}]")
_LETTERS = regex.compile(r"[\p{L}\p{M}]")
_ASCII_LETTERS = bytes(code for code in range(128) if chr(code).isalpha())
_RATIO_SLACK = 12
_LONGEST_COPY = 3  # words; names and terms often stay as they are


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
    return len(row) == 2 and row[0] == row[1] and row[0].count(" ") >= _LONGEST_COPY


CHECKS: dict[str, Callable[[Row, Rules], bool]] = {
    "empty": _empty,
    "too long": _too_long,
    "length ratio": _length_ratio,
    "few letters": _few_letters,
    "untranslated": _untranslated,
}


def fault(row: Row, rules: Rules) -> str | None:
    """The first check that the row fails."""
    for reason, fails in CHECKS.items():
        if fails(row, rules):
            return reason
    return None
