"""Make the spans that the robustness test inserts, and judge whether a translation kept them.

The forms and the judges share nothing with the guards or with the training data's variation, so
that a form which those miss shows as a failure.
"""

import re
import unicodedata
from collections.abc import Callable
from decimal import Decimal
from functools import cache
from random import Random
from string import ascii_lowercase, digits
from xml.etree import ElementTree

from babel import Locale, UnknownLocaleError
from babel.numbers import format_decimal, get_decimal_symbol

from stillhouse.text.languages import base_language

# In a form, WORD becomes letters, PATH letters with digits and dashes, and N a small number.
FORMS = {
    "codes": [
        *("vN.N.N", "N.N.N", "NxN", "N.N.N.N", "WORD_N", "WORD-N.N", "AN-BN", "#N", "0xNf"),
        *("/WORD/PATH.txt", "--WORD=N"),
    ],
    "URLs": [
        *("https://WORD.example/PATH?id=WORD", "www.WORD.example", "http://WORD.example:N/#PATH"),
        *("ftp://WORD.example/PATH.tar.gz", "WORD.WORD@WORD.example", "WORD.org/PATH"),
    ],
    "placeholders": [
        *("%s", "%d", "%ld", "%zu", "%.2f", "%-8s", "%1$s", "%@", "%1", "%1/%2", "%(WORD)s"),
        *("%(WORD)d", "{WORD}", "{}", "{0}", "{0:,.2f}", "{{WORD}}", "%{WORD}", "${WORD}"),
        *("$WORD", "%ROWNUMBER"),
    ],
    "emoji": ["🦉", "🙂", "🚀", "✅", "❤️", "👍🏽", "🇳🇴", "👩‍🔬", "🎉🎉", "★", "→"],
}
TAGS = [
    *("<b>{}</b>", "<em>{}</em>", "<code>{}</code>", "<b><i>{}</i></b>", '<g id="N">{}</g>'),
    *('<a href="/PATH">{}</a>', '<span class="WORD">{}</span>', "{}<br/>"),
]
ACCESS_KEYS = "_&"
_NUMBER = re.compile(r"((?<![\dA-Za-z])[-−])?(\d+(?:[.,:'’٫٬]\d+| \d{3}(?!\d))*)")
_GROUPED = re.compile(r"\d+|\d{1,3}(\D\d{2,3})*\D\d{3}")


def filled(form: str, random: Random) -> str:
    """Replace each WORD, PATH and N in a form."""

    def draw(slot: re.Match[str]) -> str:
        if slot[0] == "N":
            return str(random.randrange(1, 10 ** random.randint(1, 3)))
        letters = ascii_lowercase + (digits + "-_") * (slot[0] == "PATH")
        return "".join(random.choices(letters, k=random.randint(2, 7))) + random.choice("aeost")

    return re.sub("WORD|PATH|N(?!UMBER)", draw, form)


@cache
def _locale(lang: str) -> Locale | None:
    for name in (lang.replace("-", "_"), base_language(lang)):
        try:
            return Locale.parse(name)
        except (UnknownLocaleError, ValueError):
            continue
    return None


def conventions(source: str, target: str) -> tuple[Locale, Locale]:
    """Return the locales that write each side's numbers. An unknown one follows the other side."""
    first = _locale(source) or _locale(target) or Locale("en")
    return first, _locale(target) or first


def made_up_numbers(random: Random) -> Callable[[Locale], str]:
    """Draw a number, or five, with any sign or unit. Return what writes them for a locale."""
    small, large = Decimal(random.randint(2, 999)), Decimal(random.randint(1000, 2_000_000))
    fraction = Decimal(10 * random.randint(1, 300) + random.randint(1, 9)) / random.choice(
        [10, 100]
    )
    several = [Decimal(n) for n in random.sample(range(2, 500), 5)]
    form, values = random.choice(
        [
            *(("{}", [value]) for value in (Decimal(random.randint(2, 9)), small, large, fraction)),
            *((form, [small]) for form in ("-{}", "{}%", f"{random.randint(10, 23)}:30 ({{}})")),
            *((form, [fraction]) for form in ("{}GB", "€{}")),
            (", ".join(["{}"] * len(several)), several),
        ]
    )
    return lambda locale: form.format(*(format_decimal(value, locale=locale) for value in values))


def read_numbers(line: str, locale: Locale) -> list[Decimal | tuple[int, ...]]:
    """List the values in a line. What is no number in the locale, such as a time, is its parts."""
    point, values = get_decimal_symbol(locale), list[Decimal | tuple[int, ...]]()
    for sign, text in _NUMBER.findall(unicodedata.normalize("NFKC", line)):
        whole, _, fraction = text.replace("٫", point).partition(point)
        if ":" not in whole and _GROUPED.fullmatch(whole) and (fraction or "0").isdigit():
            whole = "".join(filter(str.isdigit, whole))
            values.append(Decimal(f"{'-' * bool(sign)}{whole}.{fraction or 0}"))
        else:
            values.append(tuple(map(int, re.findall(r"\d+", text))))
    return values


def count_span(line: str, span: str) -> int:
    """Count a span in a line, except where it has run into a Latin word or a number."""
    before, after = (edge.isascii() and edge.isalnum() for edge in (span[0], span[-1]))
    pattern = "(?<![0-9A-Za-z])" * before + re.escape(span) + "(?![0-9A-Za-z])" * after
    return len(re.findall(pattern, line))


def _elements(line: str) -> list[tuple[str, dict[str, str], str]] | None:
    """List each element's name, attributes and text, if the line is well formed."""
    try:
        root = ElementTree.fromstring(f"<line>{line.replace('&', '&amp;')}</line>")
    except ElementTree.ParseError:
        return None
    return [(e.tag, e.attrib, "".join(e.itertext())) for e in root.iterfind(".//*")]


def tags_intact(reference: str, output: str) -> bool:
    """Say whether the output has the reference's elements, well nested and around their text.

    The text may be other words if the output has the reference's nowhere. It may not be empty.
    """
    wanted, found = _elements(reference) or [], _elements(output) or []
    if [each[:2] for each in wanted] != [each[:2] for each in found]:
        return False
    shown = re.sub("<[^<>]*>", "", output).casefold()
    return all(
        bool(ours.strip()) == bool(theirs)
        and (theirs.casefold() in ours.casefold() or theirs.casefold() not in shown)
        for (*_, theirs), (*_, ours) in zip(wanted, found, strict=True)
    )


def access_key_intact(output: str, marker: str) -> bool:
    """Say whether the output has the marker once, before a letter."""
    return output.count(marker) == 1 and output.partition(marker)[2][:1].isalpha()
