"""Find the language marker in a URL: `/de/`, `de.host`, `page.de.html` or `?lang=de`."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

import langcodes

from stillhouse.text.languages import base_language, language_names

_CODE = r"[a-z]{2,3}(?:[-_](?:[a-z]{2}|hans|hant|latn|cyrl|\d{3})){0,2}"
_IN_NAME = re.compile(rf"(?:\.({_CODE})|[-_]([a-z]{{2}}[-_][a-z]{{2}}|[a-z]{{2,3}}))(?=\.|$)")
_PAGE_ENDING = re.compile(r"(?:(?:^|/)(?:index|default))?(?:\.(?:[sx]?html?|php|aspx?))?/*$")


class Marked(NamedTuple):
    code: str  # of the language, or empty
    site: str
    rest: str  # the same for a page and its translations


def split_marker(url: str, langs: Sequence[str]) -> Marked:
    """Split a URL into its language code, its site and the rest.

    Two-letter codes of any language count; longer codes and names count only for `langs`.
    """
    found = [""]

    def is_marker(word: str) -> bool:
        if code := _code_of(word, tuple(langs)):
            found.append(code)
        return bool(code)

    def without_marker(match: re.Match[str]) -> str:
        word = match[1] or match[2]
        # The end of a name is often a word, as in `how-to-do-it.html`.
        wanted = base_language(word) in map(base_language, langs)
        return "" if (wanted or match[1]) and is_marker(word) else match[0]

    parts = urlsplit(url.lower())
    first, _, domain = parts.netloc.partition(".")
    site = domain if "." in domain and (first == "www" or is_marker(first)) else parts.netloc
    kept = [part for part in unquote(parts.path).split("/") if part and not is_marker(part)]
    kept[-1:] = [_IN_NAME.sub(without_marker, name) for name in kept[-1:]]
    query = sorted(pair for pair in parse_qsl(parts.query) if not is_marker(pair[1]))
    return Marked(found[-1], site, f"{site}/{_PAGE_ENDING.sub('', '/'.join(kept))}?{query}")


@lru_cache(2**14)
def _code_of(word: str, langs: tuple[str, ...]) -> str:
    """Return the language code that a part of a URL stands for, or an empty string."""
    named = next((lang for lang in langs if word in language_names(lang)), "")
    if named or not re.fullmatch(_CODE, word):
        return named
    short = len(re.split("[-_]", word)[0]) == 2 and langcodes.tag_is_valid(word)
    return word if short or base_language(word) in map(base_language, langs) else ""
