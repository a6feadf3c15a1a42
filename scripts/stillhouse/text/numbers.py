"""Read and write numbers by a language's conventions, which Babel takes from Unicode's CLDR."""

import re
import unicodedata
from decimal import Decimal
from functools import cache, cached_property
from typing import NamedTuple

from stillhouse.text.languages import variety

SPACES = " \xa0\u202f"
_GROUPS_ANYWHERE = SPACES + "'’٬"  # no language has them for a decimal sign
_ARABIC_DECIMAL = "٫"
_MOST_DIGITS = 24  # a longer number is a code
_OTHER_DIGIT = re.compile(r"[^\D0-9]")


class Number(NamedTuple):
    """Holds a number's digits, before and after the decimal sign."""

    whole: str
    fraction: str = ""
    grouped: bool = False

    @property
    def value(self) -> Decimal:
        """The number's value."""
        return Decimal(f"{self.whole}.{self.fraction}")

    @classmethod
    def of(cls, value: Decimal) -> "Number":
        """Give a value's digits, without zeros at the end of the fraction."""
        whole, _, fraction = f"{value:f}".partition(".")
        return cls(whole, fraction.rstrip("0"), grouped=len(whole) > 4)


def ascii_digits(text: str) -> str:
    """Write the digits of any script as 0 to 9. The text keeps its length."""
    if text.isascii():
        return text
    return _OTHER_DIGIT.sub(lambda digit: str(unicodedata.decimal(digit[0])), text)


def is_currency_sign(character: str) -> bool:
    """Say whether this is one character, such as $ or €."""
    return len(character) == 1 and unicodedata.category(character) == "Sc"


class Conventions:
    """How one language writes numbers. Get it from `conventions`."""

    def __init__(self, identifier: str) -> None:
        from babel import Locale

        self._locale = locale = Locale.parse(identifier)
        symbols = locale.number_symbols["latn"]
        self.decimal: str = symbols["decimal"]
        group = f"[{re.escape(symbols['group'])}{_GROUPS_ANYWHERE}]"
        self._group, self._point = group, f"[{self.decimal}{_ARABIC_DECIMAL}]"
        whole = rf"[1-9]\d{{0,2}}(?:{group}\d{{2,3}})*{group}\d{{3}}|[1-9]\d*|0"
        self._number = re.compile(rf"({whole})(?:{self._point}(\d+))?")

    def read(self, text: str) -> Number | None:
        """Read digits and separators as a number, if they are one here. A version is none."""
        if len(text) > _MOST_DIGITS or not (match := self._number.fullmatch(text)):
            return None
        whole = "".join(filter(str.isdigit, match[1]))
        return Number(whole, match[2] or "", whole != match[1])

    def write(self, number: Number) -> str:
        """Write a number, with groups of thousands if it had them."""
        from babel.numbers import format_decimal

        whole = number.whole
        if number.grouped:
            whole = format_decimal(int(whole), locale=self._locale)
        return whole + (self.decimal + number.fraction if number.fraction else "")

    def forms(self, number: Number) -> str:
        """Return a pattern for the right ways to write a number, with or without groups."""
        groups = re.findall(r"\d+", self.write(Number(number.whole, grouped=True)))
        thousands = f"{int(number.whole):,}".split(",")
        ways = dict.fromkeys([number.whole, *map(self._group.join, (groups, thousands))])
        fraction = number.fraction.rstrip("0")
        ending = f"{self._point}{fraction}0*" if fraction else f"(?:{self._point}0{{1,2}})?"
        return f"(?:{'|'.join(ways)}){ending}"

    def with_sign(self, digits: str, sign: str) -> str:
        """Put a currency or per cent sign before or after a number, as the language does."""
        locale, money = self._locale, is_currency_sign(sign)
        pattern = locale.currency_formats["standard"] if money else locale.percent_formats[None]
        text = pattern.prefix[0] + digits + pattern.suffix[0]
        return re.sub("[\u200e\u200f]", "", text).replace("¤" if money else "%", sign)

    def plural_form(self, number: Number) -> str:
        """Name the form that a noun takes after a number, such as `one` or `few`."""
        return self._locale.plural_form(number.value)

    def sign_names(self, sign: str) -> list[str]:
        """List the words, in lower case, that can stand for a currency or per cent sign."""
        if sign == "%":
            names = self._locale.unit_display_names.get("concentr-percent", {})
            return [name.casefold() for name in names.values()]
        codes = [code for code, each in _currency_signs().items() if each == sign]
        return [
            word.casefold()
            for code in codes
            for word in [code, *re.findall(r"[^\s-]{2,}", self._locale.currencies.get(code, ""))]
        ]

    @cached_property
    def scales(self) -> dict[str, int]:
        """The words for large numbers, such as million or 万, with their values."""
        found = {}
        for patterns in self._locale.compact_decimal_formats["long"].values():
            for size, pattern in patterns.items():
                if word := pattern.pattern.replace("0", "").replace("'", "").strip():
                    found[word] = int(size) // 10 ** max(0, pattern.pattern.count("0") - 1)
        return dict(sorted(found.items(), key=lambda item: -len(item[0])))

    def write_scaled(self, value: Decimal) -> str:
        """Write a large value exactly, with a word such as million or 万."""
        from babel.numbers import format_compact_decimal

        return format_compact_decimal(
            value, format_type="long", locale=self._locale, fraction_digits=_MOST_DIGITS // 2
        )

    @cached_property
    def units(self) -> set[str]:
        """The names of units and currencies, such as GB, miles or USD."""
        names = self._locale.unit_display_names.values()
        return {name for each in names for name in each.values()} | {*self._locale.currencies}


@cache
def _currency_signs() -> dict[str, str]:
    from babel import Locale

    return dict(Locale("en").currency_symbols)


@cache
def conventions(lang: str) -> Conventions | None:
    """Return a language's conventions, or none if CLDR does not have the language."""
    from babel.localedata import exists

    language, _, script, region, _ = variety(lang)
    for parts in ((script, region), (region,), (script,), ()):
        if exists(identifier := "_".join([language, *filter(None, parts)])):
            return Conventions(identifier)
    return None
