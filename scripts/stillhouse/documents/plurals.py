"""Choose the text from which each plural form of a language is translated."""

import re
from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import pairwise

from babel.localedata import exists
from babel.messages.plurals import get_plural

from stillhouse.corpus.formats.gettext import plural_rule
from stillhouse.documents.inline import Tag, Text, plain
from stillhouse.text.languages import base_language, variety

_COUNTS = (*range(1, 1001), 0, 1_000_000)  # in order of preference as a sample
_INTEGER = re.compile(r"%.*(?:[diu]|<PRI[diu]\w+>)|%L?n|.*:,?[dn]\}")
_COUNT_NAME = re.compile(r"(?i)[({ ](?:n|num\w*|\w*count\w*)[)}: ]")
_MOST_WORDS_BEFORE_NOUN = 2  # as in "%d new unread messages"


def usual_plural_forms(lang: str) -> str:
    """Return the `Plural-Forms` header that the Unicode CLDR gives, or else that of English."""
    language = base_language(lang)
    locales = (f"{language}_{variety(lang).region}", {"tl": "fil"}.get(language, language), "en")
    return str(get_plural(next(filter(exists, locales))).plural_forms)


@cache
def counts_by_form(plural_forms: str) -> list[list[int]]:
    """List some counts that take each form. A header that is not valid gives no forms."""
    size, rule = re.search(r"nplurals\s*=\s*(\d)\b", plural_forms), plural_rule(plural_forms)
    if not size or not rule:
        return []
    try:
        forms = list(map(rule, _COUNTS))
    except ArithmeticError:
        return []
    if not set(forms) <= set(range(int(size[1]))):
        return []
    return [
        [count for count, taken in zip(_COUNTS, forms, strict=True) if taken == form]
        for form in range(int(size[1]))
    ]


def source_of_form(singular: Text, plural: Text, counts: list[int]) -> Text:
    """Return the text to translate for the form that these counts take.

    In the plural the model reads one of the counts in place of its placeholder, and so inflects
    the noun. A singular such as "One file" serves only a form that no other count takes.
    """
    in_singular, in_plural = _placeholders(singular), _placeholders(plural)
    fits = in_singular == in_plural or (counts == [1] and _omits_only(in_singular, in_plural))
    is_singular = 1 in counts and len(counts) < len(_COUNTS)
    if is_singular and fits:
        return singular
    taken = re.findall(r"\d+", plain(plural))
    samples = sorted((n for n in counts if str(n) not in taken), key=lambda n: n == 1)
    count = _count_placeholder(singular, plural)
    if not count or not samples:
        return plural
    shown = replace(count, shown_as=(str(samples[0]), *count.shown_as))
    return [shown if part is count else part for part in plural]


def _placeholders(text: Text) -> tuple[list[str], Counter[str]]:
    """Return the placeholders that go by their order, and those that go by name."""
    tags = [part for part in text if isinstance(part, Tag)]
    return [t.start for t in tags if t.ordered], Counter(t.start for t in tags if not t.ordered)


def _omits_only(
    singular: tuple[list[str], Counter[str]], plural: tuple[list[str], Counter[str]]
) -> bool:
    return singular[0] == plural[0][: len(singular[0])] and singular[1] <= plural[1]


def _count_placeholder(singular: Text, plural: Text) -> Tag | None:
    """Find the placeholder just before the first word in the plural, or the only numeric one."""
    unchanged = set(re.findall(r"\w+", plain(singular, " ")))
    before_noun = [
        part
        for part, following in pairwise(plural)
        if isinstance(part, Tag)
        and isinstance(following, str)
        and set(re.findall(r"\w+", following)[: _MOST_WORDS_BEFORE_NOUN + 1]) - unchanged
    ]
    numeric = [
        part
        for part in plural
        if isinstance(part, Tag)
        and (_INTEGER.fullmatch(part.start) or _COUNT_NAME.search(part.start))
    ]
    both = [tag for tag in numeric if tag in before_noun]
    return next(iter(both or (numeric if len(numeric) == 1 else before_noun)), None)
