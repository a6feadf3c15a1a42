"""One spelling of languages, whatever the user or a file wrote."""

from functools import cache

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


@cache
def base_language(code: str) -> str:
    """`de` for `de`, `deu`, `de-DE` and `deu_Latn`; `zh` for `zh-Hans`, `zho` and `cmn`."""
    language = code.replace("_", "-").replace("@", "-").split("-")[0].lower()
    if len(language) == 3 and language.isascii() and language.isalpha():
        import langcodes  # slow to load, and most codes have two letters

        language = langcodes.standardize_tag(language, macro=True).split("-")[0]
    return language


def close_languages(code: str) -> set[str]:
    """The language itself and those easily taken for it."""
    language = base_language(code)
    return {language}.union(*(group for group in _CLOSE if language in group))
