"""Handle the characters that only lay text out: invisible ones, spaces and ligatures."""

import re
import unicodedata
from collections.abc import Callable, Container


def _characters(*ranges: str) -> str:
    """Spell out ranges, each given as one character or as its first and last."""
    return "".join(chr(code) for each in ranges for code in range(ord(each[0]), ord(each[-1]) + 1))


# Hints for line breaks and direction. Joiners and variation selectors are spelling, and stay.
_INVISIBLE = _characters(
    "\xad", "\u061c", "\u200b", "\u200e\u200f", "\u202a\u202e", "\u2060\u206f", "\ufeff"
)
_SPACES = _characters("\xa0", "\u1680", "\u2000\u200a", "\u202f", "\u205f", "\u3000")
# The last two ranges are the presentation forms of Latin, Armenian, Hebrew and Arabic letters.
_LIGATURES = _characters("Ĳĳ", "Ǆǌ", "Ǳǳ", "\ufb00\ufdfb", "\ufe70\ufefc")
_PLAIN = {
    **{
        each: plain for each in _LIGATURES if (plain := unicodedata.normalize("NFKC", each)) != each
    },
    **dict.fromkeys(_INVISIBLE, ""),
    **dict.fromkeys(_SPACES, " "),
    **dict.fromkeys("\u2010\u2011", "-"),  # the second is the no-break hyphen
}
_TYPOGRAPHIC = re.compile(f"[{''.join(_PLAIN)}]")
# Typesetters tie punctuation, numbers and one-letter words. Between words it is an accident.
_STRAY_NO_BREAK_SPACE = re.compile(r"(?<=[^\W\d_]{2})\xa0(?=[^\W\d_])")
_BLANKS = " \t" + _SPACES
_MARGIN = _BLANKS + _INVISIBLE + "\r\n"


def plain_text(line: str, known: Callable[[], Container[str]]) -> str:
    """Remove invisible characters, and give special spaces and ligatures their plain form.

    A character stays if it is among those that the model was trained on, which `known` returns.
    """
    if line.isascii() or not _TYPOGRAPHIC.search(line):
        return line
    kept = known()
    line = _TYPOGRAPHIC.sub(lambda match: match[0] if match[0] in kept else _PLAIN[match[0]], line)
    return _STRAY_NO_BREAK_SPACE.sub(" ", line)


def with_outer_spaces(text: str, original: str) -> str:
    """Put the spaces and tabs that begin and end the original around the text."""
    body = original.strip(_MARGIN)
    if len(body) == len(original):
        return text
    start = len(original) - len(original.lstrip(_MARGIN))
    before, after = (
        "".join(each for each in margin if each in _BLANKS)
        for margin in (original[:start], original[start + len(body) :])
    )
    return before + text + after
