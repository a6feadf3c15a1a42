"""One spelling of languages, whatever the user or a file wrote."""

import re
from functools import cache, lru_cache

LANGUAGE = r"[a-z]{2,3}(?:[_-](?:[A-Z][a-z]{3}|[A-Z]{2}|[0-9]{3}))*"
UNSPACED = {"zh", "yue", "ja", "th", "lo", "km", "my", "bo", "dz"}  # no spaces between words

# Languages that language id tells apart poorly. A label within the group counts as right.
_CLOSE = [
    {"no", "nb", "nn", "da"},
    {"sr", "hr", "bs", "sh", "cnr"},
    {"ms", "id"},
    {"zh", "yue", "wuu"},
    {"ar", "arz"},
    {"tl", "fil"},
]
_RENAMED = {"iw": "he", "in": "id", "ji": "yi"}


@cache
def base_language(code: str) -> str:
    """`de` for `de`, `deu`, `de-DE` and `deu_Latn`; `zh` for `zh-Hans`, `zho` and `cmn`."""
    language = code.replace("_", "-").replace("@", "-").split("-")[0].lower()
    language = _RENAMED.get(language, language)
    if len(language) == 3 and language.isascii() and language.isalpha():
        import langcodes  # slow to load, and most codes have two letters

        language = langcodes.standardize_tag(language, macro=True).split("-")[0]
    return language


def is_language(code: str) -> bool:
    """Whether this is written as a code usually is, such as `de` or `pt-BR`."""
    return bool(re.fullmatch(LANGUAGE, code))


@cache
def language_names(code: str) -> set[str]:
    """The language's name in English and in itself, in lower case."""
    import langcodes

    language = langcodes.Language.get(base_language(code))
    return {language.display_name().lower(), language.autonym().lower()}


def close_languages(code: str) -> set[str]:
    """The language itself and those easily taken for it."""
    language = base_language(code)
    return {language}.union(*(group for group in _CLOSE if language in group))


@lru_cache(4096)
def closest(lang: str, codes: tuple[str, ...]) -> str | None:
    """The code that best stands for `lang`. If `lang` implies a script, no other script does."""
    same = [code for code in codes if base_language(code) == base_language(lang)]
    if lang in same or not same or (len(same) == 1 and lang.isalpha()):
        return lang if lang in same else next(iter(same), None)
    import langcodes

    def parsed(code: str) -> langcodes.Language:
        return langcodes.Language.get(code if langcodes.tag_is_valid(code) else base_language(code))

    def distance(code: str) -> tuple[bool, ...]:
        wanted, found = parsed(lang), parsed(code)
        return (
            found.maximize().script != wanted.maximize().script,
            found.language != wanted.language,
            found.territory != wanted.territory,
            found.maximize().territory != wanted.maximize().territory,
        )

    best = min(same, key=distance)
    return None if distance(best)[0] and not lang.isalpha() else best
