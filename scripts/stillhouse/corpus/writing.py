"""Whether lines are written in the script that their language code names or implies."""

from functools import cache

import numpy as np
from fontTools import unicodedata

from stillhouse.corpus.characters import CharacterTable, Flags, Numbers
from stillhouse.corpus.sides import Side
from stillhouse.text.languages import base_language, likely_script, variety

# The ISO 15924 codes that stand for one or more of Unicode's scripts under another name.
_PARTS = {
    "Hans": {"Hani"},
    "Hant": {"Hani"},
    "Jpan": {"Hani", "Hira", "Kana"},
    "Hrkt": {"Hira", "Kana"},
    "Kore": {"Hang", "Hani"},
    "Aran": {"Arab"},
}
# A Chinese character that just one of these national character sets has shows its variety.
_CHARACTER_SETS = {"Hans": ("gb2312", "big5"), "Hant": ("big5", "gb2312")}
_NEUTRAL = {"Zinh", "Zyyy", "Zzzz"}
_LATIN_WEIGHT = 1 / 8  # text in any script has names and terms in Latin letters


def named_script(lang: str) -> str | None:
    """Give the script that the code names, if Unicode tells that one from others."""
    script = variety(lang).script
    return script if _parts(script) <= unicodedata.Scripts.NAMES.keys() else None


def in_usual_script(lang: str) -> bool:
    """Say whether the code means its language as that is mostly written, unlike `ar-Latn`."""
    meant, usual = (_parts(likely_script(code)) for code in (lang, base_language(lang)))
    return not meant.isdisjoint(usual)


def _parts(script: str) -> set[str]:
    return _PARTS.get(script, {script})


@cache
def _votes(script: str) -> CharacterTable:
    """Give each letter's vote: 2 for the script, 0 against it, and 1 if it belongs to none."""

    def vote(character: str) -> int:
        found = unicodedata.script(character)
        return 1 if found in _NEUTRAL else 2 * (found in _parts(script))

    return CharacterTable(vote, np.int8)


@cache
def _variety_votes(script: str) -> CharacterTable:
    def vote(character: str) -> int:
        right, wrong = (bool(character.encode(name, "ignore")) for name in _CHARACTER_SETS[script])
        return 1 + right - wrong if unicodedata.script(character) == "Hani" else 1

    return CharacterTable(vote, np.int8)


def fit(side: Side, script: str) -> Numbers:
    """Score each line: above 0 if its translated words are mostly in the script, else below."""
    words, codes = side.words, side.words.characters.codes
    right, latin = (words.by_word(_votes(each)(codes) - 1) for each in (script, "Latn"))
    votes = words.by_line(right * np.where(latin >= 0, _LATIN_WEIGHT, 1) * side.translated)
    if script not in _CHARACTER_SETS:
        return votes
    variety = words.by_line(words.by_word(_variety_votes(script)(codes) - 1))
    return np.where(variety < 0, variety, votes)


def wrong_script(side: Side, lang: str) -> Flags:
    """Flag the lines that are not in the script that the code names. Most codes name none."""
    named = named_script(lang)
    return fit(side, named) < 0 if named else np.zeros(len(side.lines), bool)


def swapped_scripts(sides: list[Side], langs: list[str]) -> Flags:
    """Flag the pairs that have each side in the other language's script, and not in its own."""
    first, second = map(likely_script, langs)
    swapped = np.full(len(sides[0].lines), first != second)
    for side, right, other in ((sides[0], first, second), (sides[1], second, first)):
        if swapped.any():
            swapped &= (fit(side, right) < 0) & (fit(side, other) > 0)
    return swapped
