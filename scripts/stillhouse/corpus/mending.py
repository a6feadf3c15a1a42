"""Mend the faults of a line that leave its meaning clear: entities, soft hyphens, tokenisation."""

import html
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from html.entities import html5

from stillhouse.config.cleaning import Rules
from stillhouse.text.languages import base_language
from stillhouse.text.lines import Row, normalise

ENTITIES, SOFT_HYPHENS, TOKENISED = REPAIRS = ("entities", "soft hyphens", "tokenised")
_HOPELESS = 8  # times `max_length`; such a row stays too long however it is mended

# An entity may be escaped again, and a tokeniser may have split it before that.
_ENTITY = re.compile(r"&(?:amp;)*(?:amp; (\w+|# \d+) ;|(\w{2,32}|#\d{1,7}|#[xX]\w{1,6});)")
_ABOUT_ENTITIES = re.compile(
    r"\b(?:X?HTML|XML|SGML)|(?i:\bentit[yiéäàa]|\bescap(?:ed|ing)\b|ampersand)"
    r"|[\"'`“„«‘]&#?\w+;[\"'`”“»’]|</[a-z]+>.*&[lg]t;|&[lg]t;.*</[a-z]+>"
)
_SPECIAL = "&<>\"'"  # a text that is escaped throughout never has these bare
_BARE = re.compile(f"[{_SPECIAL}]")
_LEAST_ESCAPED_LINES = 20

_LOOSE_MARK = re.compile(r"\S (?:,(?: |$)|\.$)")
_TIGHT_MARK = re.compile(r"[^\W\d](?:,(?: |$)|[?!]$)|[^\W\d]{4}\.$")
_ANY_LOOSE_MARK = re.compile(r" [,.?!:;)](?: |$)|[(¿¡] | @-@ ")
_LOOSE_APOSTROPHE = re.compile(r"(?<=[^\W\d]) ['’] (?=[^\W\d])")
_SPLIT_APOSTROPHE = re.compile(r"(?<=[^\W\d])( ?)(['’])( ?)([^\W\d]+)")
_TIGHT_APOSTROPHE = re.compile(r"[^\W\d]['’][^\W\d]")
_QUOTATION = re.compile(r"‘[^’]*’|(?<!\S)'[^']*'(?= ?(?:[^\w\s]|$))")
_ELIDED_WORD = re.compile(r"['’] ?([^\W\d]{1,2}) [^'’]*$")
_CURLY_QUOTATION = re.compile(r"“ ?([^“”]*?) ?”")
_COMPOUND = re.compile(r"(?<!\S)(?:[@#]\w{1,40}|\w{1,40}(?:[-_:/.@]{1,3}\w{1,40}){1,10})")
_SUBWORD_JOINT = "@@ "
_TOKENISED_SHARE = 0.1  # of the lines that show it one way or the other


class Mender:
    """Mends rows, after learning from a sample what was done to the corpus as a whole."""

    def __init__(self, langs: Sequence[str], rules: Rules, sample: Sequence[Row]) -> None:
        self.mended: Counter[str] = Counter()  # rows, by repair
        self._skip, self._longest = rules.skip, _HOPELESS * rules.max_length
        sample = [row for row in sample if sum(map(len, row)) <= self._longest]
        cells = [cell for row in sample for cell in row if "&" in cell and _ENTITY.search(cell)]
        escaped = sum(not _BARE.search(_ENTITY.sub("", cell)) for cell in cells)
        self._all_escaped = escaped >= max(_LEAST_ESCAPED_LINES, 0.95 * len(cells))
        rows = [self._unescaped(row) for row in sample]
        self._detokenisers = [
            Detokeniser(lang, [row[column] for row in rows]) for column, lang in enumerate(langs)
        ]
        self._tokenised = TOKENISED not in rules.skip and any(
            each.needed for each in self._detokenisers
        )
        self.mended.clear()

    def mend(self, row: Row) -> Row:
        """Normalise a row, and make the repairs that it needs."""
        whole = "".join(row)
        if len(whole) > self._longest:
            return list(map(normalise, row))
        if "&" in whole:
            whole = "".join(row := self._unescaped(row))
        if "\xad" in whole and SOFT_HYPHENS not in self._skip:
            row = self._noted(SOFT_HYPHENS, row, [cell.replace("\xad", "") for cell in row])
        row = list(map(normalise, row))
        if self._tokenised:
            joined = [each.join(row[n], row[-1 - n]) for n, each in enumerate(self._detokenisers)]
            row = self._noted(TOKENISED, row, joined)
        return row

    def _noted(self, repair: str, before: Row, after: list[str]) -> Row:
        if after != list(before):
            self.mended[repair] += 1
        return after

    def _unescaped(self, row: Row) -> Row:
        if ENTITIES in self._skip or not any(map(_ENTITY.search, row)):
            return row
        if not self._all_escaped and any(map(_about_entities, row)):
            return row
        return self._noted(ENTITIES, row, list(map(unescape, row)))


def unescape(line: str) -> str:
    """Replace the character entities that are complete, so that `?a=1&copy=2` stays as it is."""
    return _ENTITY.sub(_character, line)


def _character(entity: re.Match[str]) -> str:
    name = (entity[1] or entity[2]).replace(" ", "")
    if name.startswith("#") or f"{name};" in html5:
        return html.unescape(f"&{name};")
    return entity[0].replace("&amp;", "&")


def _about_entities(line: str) -> bool:
    """Say whether a line names the subject, quotes an entity, or has one beside its character."""
    if _ABOUT_ENTITIES.search(line):
        return True
    meant = {_character(entity) for entity in _ENTITY.finditer(line)}
    rest = _ENTITY.sub("", line)
    return any(re.search(rf"(?<!\w){mark}(?!\w)", rest) for mark in meant & {*"&<>"})


class Detokeniser:
    """Undoes tokenisation on one side of a corpus, as far as a sample of that side shows any."""

    def __init__(self, lang: str, sample: Sequence[str]) -> None:
        self._lang = lang
        spaced = [line for line in sample if " ," in line or line.endswith(" .")]
        self._marks = _common(_LOOSE_MARK, spaced, _TIGHT_MARK, sample)
        # A space before the last full stop and nowhere else is how some people type.
        self._marks &= any(_ANY_LOOSE_MARK.search(line.removesuffix(" .")) for line in spaced)
        spaced = [_QUOTATION.sub("", line) for line in sample if " '" in line or " ’" in line]
        self._apostrophes = _common(_LOOSE_APOSTROPHE, spaced, _TIGHT_APOSTROPHE, sample)
        self._subwords = sum(_SUBWORD_JOINT in line for line in sample) > len(sample) / 4
        self.needed = self._marks or self._apostrophes or self._subwords
        # What can begin a line is a word of its own, such as the Afrikaans `'n`.
        self._elided = {found[1].lower() for found in map(_ELIDED_WORD.match, sample) if found}

    def join(self, line: str, other_side: str) -> str:
        if not self.needed:
            return line
        for whole in _COMPOUND.findall(other_side):  # a handle or address shows how it is written
            if whole not in line and whole in line.replace(" ", ""):
                line = re.sub(" ?".join(map(re.escape, whole)), whole, line)
        if self._subwords:
            line = line.replace(_SUBWORD_JOINT, "")
        tokenised = self._marks and not _TIGHT_MARK.search(line)
        if (tokenised or self._apostrophes) and ("'" in line or "’" in line):
            quoted = [found.span() for found in _QUOTATION.finditer(line)]
            line = _SPLIT_APOSTROPHE.sub(lambda found: self._rejoined(found, quoted), line)
        line = _CURLY_QUOTATION.sub(r"“\1”", line) if "”" in line else line
        return self._moses(line) if tokenised and _ANY_LOOSE_MARK.search(line) else line

    def _rejoined(self, found: re.Match[str], quoted: list[tuple[int, int]]) -> str:
        before, mark, _, word = found.groups()
        if not before or any(found.start(2) in (start, end - 1) for start, end in quoted):
            return found[0]
        return " " * (word.lower() in self._elided) + mark + word

    @cached_property
    def _moses(self) -> Callable[[str], str]:
        from sacremoses import MosesDetokenizer  # slow to load, and most text never needs it

        moses = MosesDetokenizer(base_language(self._lang))
        return lambda line: str(moses.detokenize(line.split(" "), unescape=False))


def _common(
    loose: re.Pattern[str], spaced: Sequence[str], tight: re.Pattern[str], sample: Sequence[str]
) -> bool:
    """Say whether enough lines set a mark off by spaces, against those that attach it."""
    found = sum(bool(loose.search(line)) for line in spaced)
    if not found or found < len(sample) / 100:
        return False
    return found >= _TOKENISED_SHARE * (found + sum(bool(tight.search(line)) for line in sample))
