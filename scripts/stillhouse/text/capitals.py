"""Change the case of text by the rules of its language.

Python's own methods know no language. These add Unicode's special casing as ICU applies it, and
the prefixes of Irish. ICU itself would add 40 MB to an install that only translates.
"""

import re
import unicodedata

from stillhouse.text.languages import base_language

_DOTLESS_I = {"tr", "az", "crh", "gag"}  # i and dotless i are two letters, each with its capital
_SMALL_DOTLESS_I = "\u0131"
_IRISH_VOWEL = "[aeiouáéíóú]"
# A mutation's prefix stays small before a capital. Only a capital after it shows that h is one.
_IRISH_PREFIX = re.compile(
    rf"\b((?i:m(?=b)|g(?=c)|n(?=[dg])|bh(?=f)|b(?=p)|d(?=t)|t(?=s)|[nt]-(?={_IRISH_VOWEL}))"
    rf"|[hnt](?={_IRISH_VOWEL.upper()}))(?<![A-Z])"
)
_IRISH_BEFORE_VOWEL = re.compile(rf"\b([nt])(?={_IRISH_VOWEL.upper()})")
_LITHUANIAN_DOT = re.compile("(?<=[ijį])\u0307")  # it keeps the dot of an i under an accent
# The Greek patterns read decomposed text.
_ACCENTS, _BREATHINGS, _DIAERESIS = "\u0300\u0301\u0342", "\u0304\u0306\u0313\u0314", "\u0308"
_GREEK_HIATUS = re.compile(f"([ΑΕΗΙΟΥΩ][{_BREATHINGS}]*[{_ACCENTS}][ΙΥ])(?![\u0300-\u036f])")
_GREEK_LETTER = re.compile(
    f"(?P<disjunction>(?<![\\w\u0300-\u036f])Η[{_ACCENTS}](?![\\w\u0300-\u036f]))"
    "|[Α-Ω][\u0300-\u036f]+"
)
_GREEK_MARKS = dict.fromkeys(map(ord, _ACCENTS + _BREATHINGS))


def upper(text: str, lang: str) -> str:
    """Return the text in capitals."""
    match base_language(lang):
        case language if language in _DOTLESS_I:
            return text.replace("i", "İ").upper()
        case "el" | "grc":
            return _without_greek_accents(text.upper())
        case "ga":
            parts = _IRISH_PREFIX.split(text)
            parts[::2] = map(str.upper, parts[::2])
            parts[1::2] = [prefix.rstrip("-").lower() for prefix in parts[1::2]]
            return "".join(parts)
        case "hy":
            return text.replace("և", "եվ").upper()
        case "lt":
            return unicodedata.normalize("NFC", _LITHUANIAN_DOT.sub("", text).upper())
    return text.upper()


def lower(text: str, lang: str) -> str:
    """Return the text in lower case."""
    language = base_language(lang)
    if language in _DOTLESS_I:
        text = text.replace("I", _SMALL_DOTLESS_I)
    elif language == "ga":
        text = _IRISH_BEFORE_VOWEL.sub(r"\1-", text)
    return text.replace("İ", "i").lower()  # Python would leave a second dot on the i


def capitalise(text: str, lang: str) -> str:
    """Begin the text with a capital, and leave the rest. Georgian has no such capitals."""
    match base_language(lang):
        case language if language in _DOTLESS_I and text.startswith("i"):
            return "İ" + text[1:]
        case "nl" if text.startswith("ij"):
            return "IJ" + text[2:]
        case "ga" if prefix := _IRISH_PREFIX.match(text):
            return prefix[0].rstrip("-") + capitalise(text[prefix.end() :], lang)
        case "hy" if text.startswith("և"):
            return "Եվ" + text[1:]
    return text[:1].title() + text[1:]


def is_upper(text: str, lang: str) -> bool:
    """Say whether the text is in capitals, apart from letters that may stay small among them."""
    if base_language(lang) == "ga":
        text = _IRISH_PREFIX.sub("", text)
    return text.replace("ß", "").isupper()


def _without_greek_accents(capitals: str) -> str:
    """Remove the accents from Greek capitals, except from the word for "or".

    Where an accent kept two vowels apart, a diaeresis takes over.
    """
    text = _GREEK_HIATUS.sub(rf"\1{_DIAERESIS}", unicodedata.normalize("NFD", capitals))
    text = _GREEK_LETTER.sub(lambda m: m["disjunction"] or m[0].translate(_GREEK_MARKS), text)
    return unicodedata.normalize("NFC", text)
