"""Decide what a language code means, in a config, a file, a corpus index or a model."""

import re
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from typing import Any, NamedTuple, TypeVar

from stillhouse.runtime.progress import log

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
# Withdrawn codes, and those outside the standard that OPUS, OPUS-MT, M2M-100 and Windows use.
_RESPELLED = {
    "iw": "he",
    "in": "id",
    "ji": "yi",
    "jw": "jv",
    "mo": "ro",
    "tw": "twi",
    "jp": "ja",
    "jap": "ja",
    "ns": "nso",
    "pob": "pt-br",
    "zhs": "zh-hans",
    "zht": "zh-hant",
    "zh-chs": "zh-hans",
    "zh-cht": "zh-hant",
    "zh-yue": "yue",
    "no-nb": "nb",
    "no-nn": "nn",
}
# The usual written form of a macrolanguage, where the Unicode CLDR does not merge the two.
_USUAL_FORM_OF = {"nb": "no", "pbt": "ps", "quy": "qu", "fuv": "ff"}
_SCRIPT_WORDS = {
    "latin": "Latn",
    "iqtelif": "Latn",
    "cyrillic": "Cyrl",
    "arabic": "Arab",
    "devanagari": "Deva",
    "simplified": "Hans",
    "traditional": "Hant",
}
_SAME_SCRIPT = {"Kore": "Hang", "Aran": "Arab"}
_NO_REGION_DISTANCE = 4  # on CLDR's scale: after a neighbouring region, before a far one


T = TypeVar("T")


class Variety(NamedTuple):
    """What a code says. A part that it leaves open is empty."""

    language: str  # as `base_language` gives it
    member: str  # the language within a macrolanguage, as `arb` is within `ar`
    script: str
    region: str
    modifier: str  # such as `valencia` or `informal`


def _subtags(code: str) -> list[str]:
    spelled = re.sub("[_@]", "-", code.lower())
    first, *rest = _RESPELLED.get(spelled, spelled).split("-")
    return _RESPELLED.get(first, first).split("-") + rest


@lru_cache(2**14)
def base_language(code: str) -> str:
    """Return `de` for `de`, `deu`, `de-DE` and `deu_Latn`; `zh` for `zh-Hans`, `zho` and `cmn`."""
    language = _subtags(code)[0]
    if len(language) == 3 and language.isascii() and language.isalpha():
        import langcodes  # slow to load, and most codes have two letters

        language = langcodes.standardize_tag(language, macro=True).split("-")[0]
    return "tl" if language == "fil" else language


def same_language(one: str, other: str) -> bool:
    """Tell whether two codes name one language, such as `no` and `nb-NO`, in any script."""
    first, second = base_language(one), base_language(other)
    return _USUAL_FORM_OF.get(first, first) == _USUAL_FORM_OF.get(second, second)


@lru_cache(4096)
def variety(code: str) -> Variety:
    """Parse a BCP 47 tag, a POSIX locale such as `sr_RS@latin`, or a code of a corpus or model."""
    if len(code) == 2 and code.isalpha() and code not in (*_RESPELLED, "sh"):
        return Variety(base_language(code), "", "", "", "")  # without the time to load langcodes
    import langcodes

    first, *rest = _subtags(re.sub(r"\.[^@]*|@euro", "", code))  # a locale's encoding
    language, member, script, region, modifier = base_language(code), "", "", "", ""
    if len(first) in (2, 3) and first.isascii() and first.isalpha():
        tag = langcodes.Language.get(first)  # `prs` is `fa-AF`, and `sh` is `sr-Latn`
        script, region = tag.script or "", tag.territory or ""
        member = "" if tag.language in (language, "fil") else str(tag.language)
    for part in rest:
        if named := [tag for word, tag in _SCRIPT_WORDS.items() if part.endswith(word)]:
            script = named[0]
        elif is_script(part):
            script = part.title()
        elif re.fullmatch("[a-z]{2}|[0-9]{3}", part):
            region = "" if part == "xx" else part.upper()  # mBART writes `en_XX`
        else:
            modifier += part
    return Variety(language, member, script, region, modifier)


@lru_cache(4096)
def _completed(code: str) -> Variety:
    """Fill in the likeliest script and region, if the language is known to have any."""
    import langcodes
    from langcodes.data_dicts import LIKELY_SUBTAGS

    given = variety(code)
    if given.language in LIKELY_SUBTAGS:
        tag = langcodes.Language.make(
            given.language, script=given.script or None, territory=given.region or None
        ).maximize()
        given = given._replace(script=tag.script or "", region=tag.territory or "")
    return given._replace(script=_SAME_SCRIPT.get(given.script, given.script))


def is_script(subtag: str) -> bool:
    """Tell whether a word is a script's code, such as `Cyrl`, in any case."""
    from langcodes.data_dicts import ALL_SCRIPTS

    return subtag.title() in ALL_SCRIPTS


def likely_script(code: str) -> str:
    """Return the script that a code names or implies, such as `Hant` for `zh-TW`, or nothing."""
    return _completed(code).script


def _distance(lang: str, code: str) -> tuple[int, ...]:
    import langcodes

    wanted, found = variety(lang), variety(code)
    scripts, regions = zip(*(_completed(each)[2:4] for each in (lang, code)), strict=True)
    apart = 0 if regions[0] == regions[1] else _NO_REGION_DISTANCE
    if apart and found.region and all(regions):
        apart = langcodes.tag_distance(
            f"{wanted.language}-{regions[0]}", f"{wanted.language}-{regions[1]}"
        )
    return (
        all(scripts) and scripts[0] != scripts[1],
        found.language != wanted.language,
        found.modifier != wanted.modifier,
        found.region != wanted.region,
        apart,
        found.member != wanted.member,
    )


@lru_cache(4096)
def closest(lang: str, codes: tuple[str, ...]) -> str | None:
    """Return the code that best stands for `lang`. If `lang` implies a script, no other does."""
    if lang in codes:
        return lang
    same = [code for code in codes if same_language(code, lang)]
    if not same or (len(same) == 1 and len(lang) == 2):
        return next(iter(same), None)
    best = min(same, key=lambda code: _distance(lang, code))
    return None if _distance(lang, best)[0] and not names_language_only(lang) else best


def names_language_only(code: str) -> bool:
    """Tell whether a code leaves script and region open, as `pt` does and `pt-BR` does not."""
    return len(_subtags(code)) == 1


def spelled_alike(one: str, other: str) -> bool:
    """Tell whether two codes differ at most in case and separators."""
    return re.split("[-_]", one.lower()) == re.split("[-_]", other.lower())


def choose(
    lang: str, offered: Iterable[str], owner: str, override: str | None = None
) -> str | None:
    """Pick the code that `owner` has for `lang`: the user's `override`, or else the closest."""
    codes = tuple(offered)
    if override:
        return next((code for code in codes if spelled_alike(code, override)), None)
    if best := closest(lang, codes):
        log_choice(lang, [best], codes, owner)
    return best


def chosen_for(lang: str, choices: Mapping[str, T]) -> T | None:
    """Look a language up in a setting whose keys may spell it otherwise."""
    return choices.get(closest(lang, tuple(choices)) or "")


def log_choice(lang: str, chosen: list[str], offered: Iterable[str], owner: str) -> None:
    """Say which codes were taken for `lang`, unless there was nothing to decide."""
    others = [code for code in offered if code not in chosen and same_language(code, lang)]
    if others or not all(_evidently_means(code, lang) for code in chosen):
        also = f", not {', '.join(others)}" if others else ""
        hint = f"; {how_to_choose(lang, others[0])} changes that" if others else ""
        log.info(f"{owner}: taking {', '.join(chosen)} for {lang}{also}{hint}")


def _evidently_means(code: str, lang: str) -> bool:
    return spelled_alike(code, lang) or _completed(code) == _completed(lang)


def how_to_choose(lang: str, code: str = "CODE") -> str:
    """Name the setting and the option that override the choice of a code."""
    return f"`codes: {{{lang}: {code}}}` or `import --code {lang}={code}`"


def is_language(code: str) -> bool:
    """Tell whether this is written as a code usually is, such as `de` or `pt-BR`."""
    return bool(re.fullmatch(LANGUAGE, code))


def is_two_letter_language(code: str) -> bool:
    """Tell whether this is the code of a language in ISO 639-1, such as `fr`, `fra` or `fr_CA`.

    Nearly any three letters, such as `dev` and `tok`, are the code of some language.
    """
    import langcodes

    return (
        bool(re.fullmatch(r"(?i)[a-z]{2,3}([_-]([a-z]{2}|[a-z]{4}|\d{3}))*(@\w+)?", code))
        and len(base_language(code)) == 2
        and langcodes.tag_is_valid(base_language(code))
        and not variety(code).member
    )


@cache
def language_names(code: str) -> set[str]:
    """Return the language's name in English and in itself, in lower case."""
    import langcodes

    language = langcodes.Language.get(base_language(code))
    return {language.display_name().lower(), language.autonym().lower()}


def code_of_name(name: str, written_in: str = "und") -> str | None:
    """Return the code for a name such as `German`, `allemand` or `Portuguese (Brazil)`."""
    words = re.findall(r"[^\s(),_-]+", name.casefold())
    if code := _look_up("language", words, written_in):
        return code
    if re.fullmatch("(?i)[a-z]{2,3}[_-].*", name):  # a code: En and Ga are names of languages too
        return None
    for cut in range(len(words) - 1, 0, -1):
        if code := _look_up("language", words[:cut], written_in):
            rest = " ".join(words[cut:])
            detail = _SCRIPT_WORDS.get(rest) or _look_up("territory", words[cut:], "und")
            if not detail and re.fullmatch("[a-z]{2}", rest) and rest != code:
                detail = rest.upper()
            return f"{code}-{detail}" if detail else None
    return None


def _look_up(category: str, words: list[str], written_in: str) -> str | None:
    found = _names(category, written_in).get(" ".join(words))
    return found[0].decode() if found else None


@cache
def _names(category: str, written_in: str) -> Any:
    """Load CLDR's names. The library's own search also takes any text that begins with one."""
    from language_data.names import data_filename, load_trie

    return load_trie(data_filename(f"trie/{written_in}/name_to_{category}.marisa"))


def close_languages(code: str) -> set[str]:
    """Return the language itself and those easily taken for it."""
    language = base_language(code)
    return {language}.union(*(group for group in _CLOSE if language in group))
