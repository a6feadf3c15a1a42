"""Read a glossary, and find its terms in a line."""

import csv
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from stillhouse.errors import UserError
from stillhouse.guards.item import Item
from stillhouse.text.languages import base_language, is_language, same_language
from stillhouse.text.lines import normalise, read_lines
from stillhouse.text.spans import LATIN
from stillhouse.text.words import word_places

_LONGEST_TERM = 20  # words, or characters of an unspaced script
_SHORTEST_STEM = 4


class Glossary:
    """Holds terms and their translations. A term in lower case is found in any case."""

    def __init__(self, terms: Mapping[str, str]) -> None:
        """Take each term's translation, which is empty if the term stays as it is."""
        self._terms = {_words(normalise(term)): normalise(to) for term, to in terms.items()}
        self._longest: dict[str, int] = {}  # by a term's first word
        for words in filter(None, self._terms):
            first = words[0].lower()
            self._longest[first] = max(len(words), self._longest.get(first, 0))

    def find(self, line: str) -> Iterator[Item]:
        """Yield a line's terms. Of two that overlap, the first or longer."""
        places = word_places(line)
        words, at = tuple(line[a:b] for a, b in places), 0
        while at < len(words):
            for stop in range(
                min(len(words), at + self._longest.get(words[at].lower(), 0)), at, -1
            ):
                if (translation := self._translation(words[at:stop])) is not None:
                    a, b = places[at][0], places[stop - 1][1]
                    written = translation or line[a:b]
                    yield Item(a, b, "term", written, _forms(written, inflected=bool(translation)))
                    at = stop - 1
                    break
            at += 1

    def _translation(self, words: tuple[str, ...]) -> str | None:
        return self._terms.get(words, self._terms.get(tuple(map(str.lower, words))))


def read_glossary(path: Path, source: str, target: str) -> Glossary:
    """Read a TSV of terms and translations. A header may name the languages, in either order."""
    rows = [
        (number, [normalise(cell) for cell in [*next(csv.reader([line], "excel-tab")), ""]])
        for number, line in enumerate(read_lines(path), 1)
        if line.strip()
    ]
    if rows and all(not row[1] and re.search("[,;]", row[0]) for _, row in rows):
        raise UserError(
            f"{path} has no tabs; save it with a tab between a term and its translation"
        )
    columns = (0, 1)
    if rows and _names(rows[0][1][0], source, "source") and _names(rows[0][1][1], target, "target"):
        del rows[0]
    elif rows and _names(rows[0][1][1], source, "") and _names(rows[0][1][0], target, ""):
        columns, rows = (1, 0), rows[1:]
    terms: dict[str, str] = {}
    for number, row in rows:
        term, translation = (row[column] for column in columns)
        if not 0 < len(_words(term)) <= _LONGEST_TERM:
            raise UserError(f"{path}, line {number}: a term has 1 to {_LONGEST_TERM} words")
        if terms.setdefault(term, translation) != translation:
            raise UserError(f"{path}, line {number}: {term!r} has a second translation")
    return Glossary(terms)


def _names(heading: str, lang: str, role: str) -> bool:
    roles = {"source": ["source", "term"], "target": ["target", "translation"]}.get(role, [])
    if heading.lower() in roles or (is_language(heading) and same_language(heading, lang)):
        return True
    from babel import Locale, localedata

    code = base_language(lang)
    readers = [Locale(each) for each in ("en", code) if localedata.exists(each)]
    return heading.lower() in {reader.languages.get(code, code).lower() for reader in readers}


def _words(term: str) -> tuple[str, ...]:
    return tuple(term[start:end] for start, end in word_places(term))


def _forms(term: str, inflected: bool) -> str:
    """Return a pattern for a term, which may begin a sentence or a compound, or be inflected."""
    if not inflected:
        return rf"(?<![{LATIN}]){re.escape(term)}(?!(?!s\b)[{LATIN}])"
    words = [
        rf"{re.escape(word[:-1])}[^\W\d_]{{1,3}}"
        if len(word) > _SHORTEST_STEM and word[-1].islower()
        else re.escape(word)
        for word in term.split(" ")
    ]
    return f"(?i:{re.escape(term)}|{' '.join(words)}\\b)"
