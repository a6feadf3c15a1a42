"""Translate a line again with stand-ins for its items and without its tags, and put both back.

In between, each hidden item is one private-use character: its mark.
"""

import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from stillhouse.guards import marks
from stillhouse.guards.check import Check, is_positional, syntax_characters
from stillhouse.guards.item import Item
from stillhouse.guards.projection import Phrase, project
from stillhouse.text.numbers import ascii_digits
from stillhouse.text.sentences import joined
from stillhouse.text.spans import spliced
from stillhouse.text.tags import Element, elements, parents
from stillhouse.text.words import FINAL_PUNCTUATION, has_letter

_MARK = re.compile(f"[{marks.FIRST_MARK}-\U0010ffff]")
_NEIGHBOURS = re.compile(rf"({_MARK.pattern}|\d(?= ?{_MARK.pattern})) ?(?=({_MARK.pattern}|\d))")
_DIGITS = re.compile(r"\d+")
_CONTROL = re.compile("[\x00-\x1f]")
_MOST_STAND_INS = len(marks.NUMBERS + marks.OTHERS)
_NUMBER_STAND_INS = [str(number) for number in (*range(71, 100, 3), *range(32, 70, 3))]
_LONGEST_GAP = 3  # characters between two items that share a stand-in
_CLAUSE_END = re.compile(r"[.,;:!?。，、；：] ?")


class _Hidden(NamedTuple):
    written: str
    is_number: bool
    is_ordered: bool  # it must keep its order among others like it


class _Part(NamedTuple):
    """Holds a text for the model, and the mark that each of its stand-ins is for."""

    text: str
    marks: dict[str, str]


class Attempt:
    """One try at a line. The model translates `requests`, and `result` makes the line of them."""

    def __init__(
        self, line: str, items: Sequence[Item], shown: Sequence[Item], taught: bool, target: str
    ) -> None:
        """Hide the items that are not `shown`. A model not `taught` stand-ins gets numbers."""
        self._taught, self._target = taught, target
        self._hidden: dict[str, _Hidden] = {}
        tags = [item.span for item in items]
        paired = [each for each in elements(line, tags) if _content(line, each).strip()]
        self._text, places = self._hide(line, [i for i in items if i not in shown], paired)
        self._phrases, self._outermost = _phrases(line, paired, self._text, places)
        texts = [self._text, *("" if each.whole else each.source for each in self._phrases)]
        self._parts = [list(self._cut(text.strip())) for text in texts]
        self.requests = [
            part.text if has_letter(part.text) else "" for parts in self._parts for part in parts
        ]

    def result(self, translations: Sequence[str], spaced: bool = False) -> tuple[str, bool]:
        """Return the line's translation, and whether the model kept every stand-in by itself.

        With `spaced`, no item touches a letter or digit, which could read as a part of it.
        """
        each = iter(translations)
        text, *phrases = (
            joined([self._marked(part, next(each)) for part in parts], self._target)
            for parts in self._parts
        )
        for phrase, translation in zip(self._phrases, phrases, strict=True):
            phrase.translation = translation.rstrip(FINAL_PUNCTUATION) or translation
        whole = self._completed(text)
        tagged = self._numbers_apart(project(whole, self._outermost))
        if spaced:
            mark = _MARK.pattern
            tagged = re.sub(
                rf"(?<=[\w/.$&\\%-])(?={mark})|(?<={mark})(?=[\w/]|\S\w|{mark})", " ", tagged
            )
        seen: set[str] = set()

        def written(mark: re.Match[str]) -> str:
            is_first = mark[0] not in seen
            seen.add(mark[0])
            return self._hidden[mark[0]].written if is_first else "…"

        return _MARK.sub(written, tagged), whole == text

    def _numbers_apart(self, text: str) -> str:
        """Put a comma between two numbers that meet, as `200 400` would read as one."""

        def gap(pair: re.Match[str]) -> str:
            first, second = (
                self._hidden[m].written if m in self._hidden else m for m in pair.groups()
            )
            meet = first[-1].isdigit() and second[0].isdigit()
            return f"{pair[1]}, " if meet and pair[0] + pair[2] not in self._text else pair[0]

        return _NEIGHBOURS.sub(gap, text)

    def _hide(
        self, line: str, items: list[Item], paired: list[Element]
    ) -> tuple[str, dict[int, int]]:
        """Return the line with marks and no paired tags, and by each tag's start where it was."""
        partners = {tag.start for element in paired for tag in element}
        text, places, done, last = "", {}, 0, ""
        for item in items:
            gap, done = line[done : item.start], item.end
            if item.start in partners:
                text, last = text + gap, ""
                places[item.start] = len(text)
                continue
            is_ordered = item.kind == "tag" or is_positional(item.written)
            hidden = _Hidden(item.written, item.kind == "number", is_ordered)
            if last and len(gap) <= _LONGEST_GAP and not any(map(str.isalnum, gap)):
                before = self._hidden[last]
                written = before.written + gap + hidden.written
                hidden = _Hidden(written, hidden.is_number, is_ordered or before.is_ordered)
            else:
                last = chr(ord(marks.FIRST_MARK) + len(self._hidden))
                text += gap + last
            self._hidden[last] = hidden
        return text + line[done:], places

    def _cut(self, text: str) -> Iterator[_Part]:
        """Cut a text, at a clause if it can, so that no part needs a stand-in twice."""
        found, start = [mark.start() for mark in _MARK.finditer(text)], 0
        for index in range(_MOST_STAND_INS, len(found), _MOST_STAND_INS):
            clause = _CLAUSE_END.search(text, found[index - 1], found[index])
            end = clause.end() if clause else found[index]
            yield self._with_stand_ins(text[start:end].strip())
            start = end
        yield self._with_stand_ins(text[start:])

    def _with_stand_ins(self, text: str) -> _Part:
        found = _MARK.findall(text)
        if self._taught:
            chosen = marks.stand_ins([self._hidden[mark].is_number for mark in found])
        else:
            chosen = [number for number in _NUMBER_STAND_INS if number not in text][: len(found)]
        part = text.translate(dict(zip(map(ord, found), chosen, strict=False)))
        return _Part(part, dict(zip(chosen, found, strict=False)))

    def _marked(self, part: _Part, translation: str) -> str:
        """Turn the stand-ins of a part's translation into their marks, and any other into none."""
        text = _MARK.sub("", translation if has_letter(part.text) else part.text)
        if not self._taught:
            return re.sub(r"\d\d", lambda n: part.marks.get(ascii_digits(n[0]), n[0]), text)
        return _CONTROL.sub(lambda stand_in: part.marks.get(stand_in[0], ""), text)

    def _completed(self, text: str) -> str:
        """Make a translation have each mark once, those with an order in it, and no added span."""
        text = without_additions(text, self._text, self._target)
        counts, repeats = Counter[str](), []
        for mark in _MARK.finditer(text):
            counts[mark[0]] += 1
            repeats += [(*mark.span(), "")] * (counts[mark[0]] > 1)
        text = spliced(text, repeats)
        if lost := [mark for mark in self._hidden if mark not in counts]:
            text = self._with_lost(text, lost)
        ordered = [mark for mark, hidden in self._hidden.items() if hidden.is_ordered]
        found = [mark for mark in _MARK.findall(text) if self._hidden[mark].is_ordered]
        return text.translate(dict(zip(map(ord, found), ordered, strict=True)))

    def _with_lost(self, text: str, lost: list[str]) -> str:
        """Put lost marks where the model wrote a number of its own, or else where they fit."""
        shown, waiting = set(_DIGITS.findall(self._text)), deque(lost)

        def mark(number: re.Match[str]) -> str:
            return number[0] if number[0] in shown else waiting.popleft() if waiting else ""

        text = _DIGITS.sub(mark, text)
        for each in waiting:
            text = _inserted(text, each, self._text)
        return text


def without_additions(translation: str, source: str, target: str) -> str:
    """Remove the spans that a model made up, and the characters of syntax that `source` lacks."""
    while added := Check(source, [], translation, target).added:
        translation = spliced(translation, [(start, end, "") for start, end, _ in added])
    for character in syntax_characters(bool(_MARK.search(source))):
        extra = translation.count(character) - source.count(character)
        translation = translation.replace(character, "", max(0, extra))
    return translation


def _content(line: str, element: Element) -> str:
    return line[element.opening.end : element.closing.start]


def _phrases(
    line: str, paired: list[Element], text: str, places: dict[int, int]
) -> tuple[list[Phrase], list[Phrase]]:
    """Return the phrases of a line's elements, and those of them that are inside no other."""
    phrases, outermost = list[Phrase](), list[Phrase]()
    ranges = [(places[opening.start], places[closing.start]) for opening, closing in paired]
    for element, (start, end), parent in zip(paired, ranges, parents(paired), strict=True):
        first, last = (0, len(text)) if parent is None else ranges[parent]
        opening, closing = (line[tag.start : tag.end] for tag in element)
        position = ((start + end) / 2 - first) / max(1, last - first)
        whole = not (text[first:start] + text[end:last]).strip()
        phrases.append(Phrase(opening, closing, text[start:end].strip(), position, whole))
        (outermost if parent is None else phrases[parent].children).append(phrases[-1])
    return phrases, outermost


def _inserted(text: str, mark: str, source: str) -> str:
    """Insert a mark between words, about as far into the text as it is in the source."""
    body = text.rstrip(FINAL_PUNCTUATION + ": ")
    share = source.index(mark) / max(1, len(source.rstrip(FINAL_PUNCTUATION + ": ")) - 1)
    gaps = [0, *(space.start() for space in re.finditer(" ", body)), len(body)]
    at = min(gaps, key=lambda gap: abs(gap - share * len(body)))
    return f"{body[:at]} {mark} {body[at:].lstrip()}".strip() + text[len(body) :]
