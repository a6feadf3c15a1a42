"""Find the language that each of a set of paths is marked with, in its name or its folders."""

import re
from collections.abc import Callable, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from stillhouse.corpus.formats.readers import ONE_LANGUAGE, format_of, stem_of
from stillhouse.text.languages import (
    closest,
    code_of_name,
    is_script,
    is_two_letter_language,
    log_choice,
    same_language,
    variety,
)

_SIDES = ({"src", "source"}, {"trg", "tgt", "target", "ref"})
# In lower case only the usual regions and scripts count: `de_aa` is a part of a corpus.
_LOWER_CASE_SUBTAGS = "us|gb|ca|br|pt|cn|tw|hk|mx|es|de|at|ch|fr|hans|hant|latn|cyrl|419"
_SUBTAGS = re.compile(
    rf"(?:[_-](?:[A-Z]{{2}}|[A-Z][a-z]{{3}}|{_LOWER_CASE_SUBTAGS})(?![^\W_]))*(?:@\w+)?"
)
_WORD = re.compile(r"[^\W_]+")
_PAIR = re.compile(r"(?<![^\W_])(?=([a-z]{2,3})[-_]([a-z]{2,3})(?![^\W_]))")
_Span = tuple[str, int, int]  # a code, and where it stands in a part of a path


class _Mark(NamedTuple):
    code: str
    rest: str  # the path without it
    ends_name: bool


class PathMarks:
    """The marks of the languages `order` in a set of paths.

    With `by_side`, if no path names a language, `src` marks the first of two and `tgt` the second.
    """

    def __init__(self, names: Sequence[str], order: Sequence[str], by_side: bool = True) -> None:
        self._order = order
        # What all the paths share, such as /home/de/, does not tell them apart.
        folders = [PurePosixPath(name).parent.parts for name in names]
        self._shared = next(
            (n for n, level in enumerate(zip(*folders, strict=False)) if len(set(level)) > 1),
            min(map(len, folders), default=0),
        )
        self._marks = {name: self._find(name, self._languages_in) for name in names}
        if by_side and len(order) == 2 and not any(self._marks.values()):
            sides = {name: self._find(name, self._sides_in) for name in names}
            rests = [{m.rest for m in sides.values() if m and m.code == lang} for lang in order]
            if rests[0] & rests[1] or not all(rests):  # `src.spa` and `ref.fra` say more
                self._marks = sides
        # `fr` is another language, and no mark of ours, if there is a `train.de-fr.fr`.
        self._others = {self._ending(n) for n in names if self._ending(n) in self._partners(n)}
        marked = [
            mark for name, mark in self._marks.items() if mark and not self._of_other_pair(name)
        ]
        self._offered = tuple(dict.fromkeys(mark.code for mark in marked))
        self._best = {lang: closest(lang, self._offered) for lang in order}
        self._stems = {self.without_language(name) for name in names if self.language(name)}

    def language(self, name: str) -> str | None:
        """Return the language that a path is marked with, if it is the closest variant."""
        if (mark := self._marks[name]) and not self._of_other_pair(name):
            for lang, best in self._best.items():
                if best and variety(mark.code) == variety(best):
                    return lang
        return None

    def ends_in_language(self, name: str) -> bool:
        return bool((mark := self._marks[name]) and mark.ends_name)

    def without_language(self, name: str) -> str:
        return mark.rest if (mark := self._marks[name]) else "/".join(self._parts(name))

    def is_foreign(self, name: str) -> bool:
        """Tell whether a path has another variant or language where other paths have ours."""
        if mark := self._marks[name]:
            # The name of a file with several languages says little: `en-ca.tmx` may be Catalan.
            telling = format_of(name) in (None, *ONE_LANGUAGE) or mark.rest in self._stems
            return telling and not self.language(name)
        parts = self._parts(name)
        return any(
            "/".join([*parts[:at], part[: word.start()], *parts[at + 1 :]]) in self._stems
            and is_two_letter_language(part[word.start() :])
            for at, part in enumerate(parts)
            for word in _WORD.finditer(part)
        )

    def log_choices(self) -> None:
        """Say which variant of each language is taken, if the paths have several."""
        for lang, best in self._best.items():
            offered = [code for code in self._offered if same_language(code, lang)]
            if best and len(offered) > 1:
                alike = [code for code in offered if variety(code) == variety(best)]
                log_choice(lang, alike, offered, "file names")

    def _parts(self, name: str) -> list[str]:
        """Split a path into its folders below the shared ones, and its name's dotted parts."""
        return [*PurePosixPath(name).parent.parts[self._shared :], *stem_of(name).split(".")]

    def _is_ours(self, word: str) -> bool:
        return any(same_language(word, lang) for lang in self._order)

    def _ending(self, name: str) -> str:
        return stem_of(name).rpartition(".")[2]

    def _partners(self, name: str) -> set[str]:
        """Return the words that a path pairs with one of our languages, as `fr` in `de-fr`."""
        pairs = _PAIR.findall("/".join(self._parts(name)[:-1]))
        words = {word for pair in pairs if any(map(self._is_ours, pair)) for word in pair}
        return {word for word in words if not self._is_ours(word)}

    def _of_other_pair(self, name: str) -> bool:
        """Tell whether a file has another language, or is one side of a pair with another."""
        others = self._others and self._others & self._partners(name)
        return bool(others) and (len(self._order) > 1 or self._ending(name) in others)

    def _find(self, name: str, spans_in: Callable[[str], list[_Span]]) -> _Mark | None:
        """Find the last part of a path that names one language, and not a pair."""
        parts = self._parts(name)
        for at in reversed(range(len(parts))):
            spans = spans_in(parts[at])
            if len({variety(code).language for code, _, _ in spans}) == 1:
                code, start, end = spans[-1]
                rest = [*parts[:at], parts[at][:start] + parts[at][end:], *parts[at + 1 :]]
                return _Mark(code, "/".join(rest), at == len(parts) - 1 and end == len(parts[at]))
        return None

    def _sides_in(self, part: str) -> list[_Span]:
        return [
            (lang, *word.span())
            for word in _WORD.finditer(part)
            for lang, words in zip(self._order, _SIDES, strict=True)
            if word[0].lower() in words
        ]

    def _languages_in(self, part: str) -> list[_Span]:
        spans: list[_Span] = []
        for word in _WORD.finditer(part):
            code = (len(word[0]) > 3 and code_of_name(word[0], "en")) or word[0]
            code = word[0] if self._is_ours(word[0]) else code
            if self._is_ours(code) and not (spans and word.start() < spans[-1][2]):
                tail = _SUBTAGS.match(part, word.end())
                if tail and all(self._is_subtag(each, code) for each in _WORD.findall(tail[0])):
                    spans.append((code + tail[0], word.start(), tail.end()))
                else:
                    spans.append((code, *word.span()))
        return spans

    def _is_subtag(self, word: str, code: str) -> bool:
        """Tell variants such as `de-DE` and `srp_Cyrl` from the pair `en-de` and from `de_Test`."""
        if len(word) == 4:
            return is_script(word)
        return word.isupper() or not self._is_ours(word) or same_language(word, code)
