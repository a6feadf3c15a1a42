"""Decide what a number in a line is, and how the target language may write it."""

import re
from decimal import Decimal
from itertools import permutations

from stillhouse.guards.item import Item
from stillhouse.text.languages import likely_script
from stillhouse.text.numbers import (
    SPACES,
    Conventions,
    Number,
    ascii_digits,
    conventions,
    is_currency_sign,
)

MINUS = "-−–"
_COMPOUND = re.compile(r"\d[:/–h-]\d")
_TIME = re.compile(r"([01]?\d|2[0-4])[:h]([0-5]\d)")
_DATE = re.compile(r"(\d\d?)/(\d\d?)/(\d{4})")
_ATTACHED_UNIT = re.compile(r"[a-z]?[A-Z][A-Za-z]{0,3}(?![\w])")  # GB, kW, 3D; not 21st or 10am
_WORD_BEFORE = re.compile(r"([^\W\d_]{1,30}|§)\.?[ \xa0]?$")
_WORD_AFTER = re.compile(r"[ \xa0-]?([^\W\d_]+)")
# Only a language with a decimal point has labels that look like quantities. In English they
# also follow these words in lower case; elsewhere a name with a capital has to show it.
_LABEL_WORDS = {
    *("version", "versions", "release", "v", "section", "sections", "chapter", "paragraph"),
    *("figure", "table", "rule", "article", "clause", "step", "§"),
}
# At the start of a sentence these have a capital, and are no names.
_BEFORE_QUANTITIES = set(
    """A An The Its Their About Around Almost Nearly Roughly Approximately Only Just Some Another
    Over Under From At In On By For With After Within Every Add Use Wait""".split()
)


class NumberReader:
    """Reads the numbers of one language, for translations into another."""

    def __init__(self, source: str, target: str) -> None:
        self._source, self._target = conventions(source), conventions(target)
        self._target_lang = target

    def item(self, line: str, start: int, end: int, room: tuple[int, int]) -> Item:
        """Describe the number at this place. Its signs are sought only within `room`."""
        text = ascii_digits(line[start:end])
        before, after = line[max(room[0], start - 40) : start], line[end : min(room[1], end + 40)]
        if _COMPOUND.search(text):
            return Item(start, end, "number", text, _compound_forms(text), text)
        source, target = self._source, self._target
        number = source.read(text) if source and target else None
        if not (source and target and number):
            unsure = not (source and target)  # so any separators will do
            forms = any_separators(text) if unsure else ""
            return self._signed(Item(start, end, "number", text, forms, text), before, after)
        digits = text if set(text) & set(SPACES) and not number.fraction else target.write(number)
        item = Item(start, end, "number", digits, target.forms(number), digits)
        if scale := _scale_at(after, source):
            return self._scaled(item, number, *scale, before, target)
        signed = self._signed(item, before, after)
        if signed == item and number.fraction and _is_label(text, before, after, source):
            return Item(start, end, "number", text, "", text)
        return signed

    def _scaled(
        self, item: Item, number: Number, size: int, length: int, before: str, target: Conventions
    ) -> Item:
        """Describe a number such as `2 million`, which is `200万` in Chinese."""
        value = number.value * size
        ways = [target.forms(Number.of(value))] + [
            rf"{target.forms(Number.of(value / Decimal(each)))}\s?{re.escape(word)}"
            for word, each in target.scales.items()
        ]
        if size in target.scales.values():  # the digits stay, and the model translates the word
            return self._signed(item._replace(forms="|".join([item.forms, *ways])), before, None)
        written = target.write_scaled(value)
        item = Item(item.start, item.end + length, "number", written, "|".join(ways), written)
        return self._signed(item, before, "")

    def _signed(self, item: Item, before: str, after: str | None) -> Item:
        """Take in the signs around a number. With no text `after`, they stay in front."""
        sign_before = _sign_at(before[::-1])[::-1]
        sign_after = "" if sign_before else _sign_at(after or "")
        sign = (sign_before + sign_after).strip()
        rest = before.removesuffix(sign_before)
        minus = re.search(rf"(?<![^\s(\[=:])(?<!\d\s)[{MINUS}]$", rest)
        written, signs, target = sign_before + item.written + sign_after, [sign], self._target
        if sign and target:
            usual = target.with_sign(item.written, sign)
            if after is not None and usual.startswith(sign) != bool(sign_before):
                written = usual
            signs += target.sign_names(sign)
        elif not sign and (unit := _ATTACHED_UNIT.match(after or "")):
            sign_after, written = unit[0], written + unit[0]
            signs = [unit[0].casefold()] * (likely_script(self._target_lang) == "Latn")
        if minus:
            forms = rf"[{MINUS}]\W{{0,2}}(?:{item.forms or re.escape(item.digits)})"
            item = item._replace(start=item.start - 1, forms=forms, digits=minus[0] + item.digits)
            written = minus[0] + written
        return item._replace(
            start=item.start - len(sign_before),
            end=item.end + len(sign_after),
            written=written,
            signs=tuple(filter(None, signs)),
        )


def any_separators(digits: str) -> str:
    """Return a pattern for a number's groups of digits with any separators between them."""
    return f"[.,'’{SPACES}]".join(map(re.escape, re.split(f"[.,'’{SPACES}]", digits)))


def _sign_at(text: str) -> str:
    """Return the currency or per cent sign that begins a text, with a space before it."""
    length = 2 if text[:1] in tuple(SPACES) else 1
    sign = text[length - 1 : length]
    if length == 2 and text[2:3].isdigit():
        return ""  # it belongs to the number on its other side
    return text[:length] if sign == "%" or is_currency_sign(sign) else ""


def _scale_at(text: str, source: Conventions) -> tuple[int, int] | None:
    """Return the value and length of a word such as million that begins a text."""
    rest = text.lstrip(SPACES)
    for word, size in source.scales.items():
        if rest.startswith(word):
            ending = rest[len(word) : len(word) + 1]
            if not (ending.islower() or ending.isupper()):
                return size, len(text) - len(rest) + len(word)
    return None


def _is_label(text: str, before: str, after: str, source: Conventions) -> bool:
    """Tell a version or a section's number, as in `Python 3.11`, from a quantity."""
    if source.decimal != "." or not text.replace(".", "").isdigit():
        return False
    previous, following = _WORD_BEFORE.search(before), _WORD_AFTER.match(after)
    if previous and previous[1] in _LABEL_WORDS:
        return True
    words = [word[1] for word in (previous, following) if word]
    if any(
        word in source.units and (len(word) > 3 or sum(map(str.isupper, word)) > 1)
        for word in words
    ):
        return False  # a short unit, such as `in`, is too often a plain word
    if previous and previous[1] in _BEFORE_QUANTITIES:
        return False
    if not before.strip():  # a heading's number
        return bool(following and following[1][0].isupper()) or after[:1] == "."
    return bool(previous and not previous[1].islower() and previous[1].lower() != previous[1])


def _compound_forms(text: str) -> str:
    """Return a pattern for a time on either clock, a date in any order, or a range in words."""
    if time := _TIME.fullmatch(text):
        hour, minutes = int(time[1]), time[2]
        hours = "|".join(map(str, {hour, (hour + 12) % 24, hour % 12 or 12}))
        return rf"0?(?:{hours})(?:\D{{1,5}}{minutes}){'?' * (minutes == '00')}"
    if date := _DATE.fullmatch(text):
        orders = permutations(f"0?{int(part)}" for part in date.groups())
        return "|".join(r"\D{1,2}".join(order) for order in orders)
    parts = re.findall(r"\d+", text)
    return r"\D{1,8}".join(parts) if len(parts) == 2 else ""
