"""Work out what one column of a table holds, from its heading and its first values."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from stillhouse.text.languages import code_of_name, is_script, is_two_letter_language, same_language

SOURCE_WORDS = {"source", "src", "original", "input"}
TARGET_WORDS = {"target", "trg", "tgt", "translation", "translated", "reference", "ref", "output"}
_TEXT_WORDS = {"text", "sentence", "sent", "segment", "string", "content"}
_PLAIN_WORDS = SOURCE_WORDS | TARGET_WORDS | _TEXT_WORDS
_LANGUAGE_WORDS = {"lang", "language", "locale", "langpair", "lp"}
_KEY_HEADINGS = {"id", "no"}  # Indonesian and Norwegian, but more often a row's number
_LONGEST_HEADING = 60
_WORD = re.compile(r"[^\s_.:/()\[\]-]+")
_CAMEL_CASE = re.compile(r"(?<=[a-z]{2})(?=[A-Z])")
_REGION = re.compile(r"[a-z]{2}|\d{3}")
_KEY = re.compile(r"[\W\d_]*|[!-~]*(\d|\w[_./]\w)[!-~]*")


class Column(NamedTuple):
    number: int  # from 0
    heading: str
    values: list[str]  # the first that are not empty

    @property
    def words(self) -> list[str]:
        """Split the heading, as in `text_de`, `textDe` and `Text (de)`."""
        if len(self.heading) > _LONGEST_HEADING:
            return []
        return _WORD.findall(_CAMEL_CASE.sub("_", self.heading).lower())

    @property
    def holds_keys(self) -> bool:
        """Tell whether the values are numbers or identifiers, such as `17` and `menu.open`."""
        keys = sum(len(value) < 200 and bool(_KEY.fullmatch(value)) for value in self.values)
        return keys > 0.9 * len(self.values)

    @property
    def is_row_key(self) -> bool:
        return self.heading.lower() in _KEY_HEADINGS and self.holds_keys

    @property
    def role(self) -> str | None:
        """Return `source`, `target` or `text` for a heading such as `Source text`."""
        words = set(self.words)
        if not words or words - _PLAIN_WORDS:
            return None
        return "target" if words & TARGET_WORDS else "source" if words & SOURCE_WORDS else "text"

    @property
    def names_any_language(self) -> bool:
        """Tell whether the heading is like `fr`, `French` or `text_fr`, for any major language."""
        words = [word for word in self.words if word not in _PLAIN_WORDS]
        if len(self.heading) <= 3 or not words:
            return not self.heading.istitle() and is_two_letter_language(self.heading)
        name = code_of_name(" ".join(words), "en")
        written_as_code = (
            " " not in self.heading.replace(" (", "(") and self.heading[-1] not in ".:"
        )
        return is_two_letter_language(name or "-".join(words) * written_as_code)

    def holds_languages(self, langs: Sequence[str]) -> bool:
        """Tell whether the column gives each row's language, as `target_lang` does."""
        if any(word.rstrip("12") in _LANGUAGE_WORDS for word in self.words):
            return not any(word.startswith("orig") for word in self.words)
        if any(len(value) > 30 for value in self.values):
            return False
        codes = [code_in_cell(value) for value in set(self.values)]
        ours = any(same_language(code, lang) for code in codes for lang in langs)
        return ours and all(map(is_two_letter_language, codes))


class Mention(NamedTuple):
    """A column whose heading names a language."""

    column: Column
    code: str
    rest: tuple[str, ...]  # the heading's other words

    @property
    def plain(self) -> bool:
        """Tell whether the heading says no more than that this is the text in that language."""
        return not set(self.rest) - _PLAIN_WORDS


def mention_of(lang: str, column: Column) -> Mention | None:
    """Find a language in a heading such as `de-DE`, `text_de`, `German` or `Title (Deutsch)`."""
    words = column.words
    if column.heading.count(" ") > 3:
        return None
    # The longest run of words that names the language, at either end of the heading.
    for size in range(min(len(words), 3), 0, -1):
        for named, rest in ((words[-size:], words[:-size]), (words[:size], words[size:])):
            if code := _code_in(named, lang):
                said_twice = [word for word in rest if _code_in([word], lang)]
                return Mention(column, code, tuple(w for w in rest if w not in said_twice))
    return None


def _code_in(words: list[str], lang: str) -> str | None:
    code = "-".join(words)
    if same_language(words[0], lang) and all(
        _REGION.fullmatch(word) or is_script(word) for word in words[1:]
    ):
        return code
    name = code_of_name(" ".join(words)) if len(code) > 3 or not code.isascii() else None
    return name if name and same_language(name, lang) else None


def code_in_cell(cell: str) -> str:
    """Return the code of the language that a cell names, by its code or by its name."""
    cell = cell.strip()
    return (len(cell) > 3 and code_of_name(cell)) or cell
