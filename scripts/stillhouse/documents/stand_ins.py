"""Write a sentence with markup as a line for the model, and read its translation back."""

import re
from collections import defaultdict, deque
from dataclasses import replace

from stillhouse.documents.inline import Part, Tag, Text, cut_at, plain
from stillhouse.text.numbers import ascii_digits

_STAND_IN = re.compile(r"</?[gx]\d+/?>")
# Text that would be taken for a stand-in, or that the translator would turn into a space.
_UNSAFE_TEXT = re.compile(rf"{_STAND_IN.pattern}|[\x00-\x1f\x7f-\x9f\u2028\u2029]+")
_NUMBER = r"\d+(?:[.,'’\xa0\u202f ]\d{3}(?!\d))*"


class Line:
    """A sentence in which pairs read `<g1>`...`</g1>` and single tags `<x2/>`.

    A tag with other ways to be shown takes the one numbered `attempt`, as long as it has one.
    """

    def __init__(self, sentence: Text, attempt: int = 0) -> None:
        self._attempt = attempt
        self._tags: dict[str, list[tuple[Part, str]]] = defaultdict(list)  # each with its parent
        self._ordered: list[Tag] = []
        self.text = self._write(sentence, "")

    def _write(self, text: Text, parent: str) -> str:
        pieces = []
        for part in text:
            if isinstance(part, Tag):
                pieces.append(self._write_tag(part, parent))
                continue
            for piece, is_unsafe in cut_at(part, _UNSAFE_TEXT):
                pieces.append(
                    self._add(f"<x{len(self._tags) + 1}/>", piece, parent) if is_unsafe else piece
                )
        return "".join(pieces)

    def _write_tag(self, tag: Tag, parent: str) -> str:
        while len(tag.content) == 1 and isinstance(inner := tag.content[0], Tag) and inner.content:
            tag = Tag(tag.start + inner.start, inner.content, inner.end + tag.end)
        if tag.ordered:
            self._ordered.append(tag)
        number = len(self._tags) + 1
        if any(isinstance(part, str) and part.strip() for part in tag.content) or tag.content[1:]:
            start = self._add(f"<g{number}>", tag, parent)
            return f"{start}{self._write(tag.content, start)}</g{number}>"
        return self._add("".join(tag.shown_as[self._attempt :][:1]) or f"<x{number}/>", tag, parent)

    def _add(self, stand_in: str, part: Part, parent: str) -> str:
        self._tags[stand_in].append((part, parent))
        return stand_in

    def read(self, translation: str) -> list[Part] | None:
        """Put the tags back, or return None unless each is there once and inside its own parent."""
        waiting = {stand_in: deque(tags) for stand_in, tags in self._tags.items()}
        parts: list[Part] = []
        around: list[tuple[str, Tag, list[Part]]] = []  # open pairs, with the parts before each
        ordered = []
        for piece, is_stand_in in cut_at(translation, self._pattern()):
            parent = around[-1][0] if around else ""
            stand_in = _digits(piece) if is_stand_in and piece[0].isdecimal() else piece
            if not is_stand_in or (stand_in.isdecimal() and stand_in not in waiting):
                parts.append(piece)
            elif piece.replace("</", "<") not in waiting and not stand_in.isdecimal():
                continue  # the model made it up
            elif around and piece == parent.replace("<", "</"):
                _, pair, before = around.pop()
                if not plain(parts).strip() and plain(pair.content).strip():
                    return None
                parts = [*before, replace(pair, content=parts)]
            elif waiting.get(stand_in) and waiting[stand_in][0][1] == parent:
                part = waiting[stand_in].popleft()[0]
                if isinstance(part, Tag) and part.ordered:
                    ordered.append(part)
                if isinstance(part, Tag) and stand_in.startswith("<g"):
                    around.append((stand_in, part, parts))
                    parts = []
                else:
                    parts.append(part)
            else:
                return None
        whole = not around and not any(waiting.values()) and ordered == self._ordered
        return parts if whole else None

    def _pattern(self) -> re.Pattern[str]:
        shown = sorted((each for each in self._tags if each[0] != "<"), key=len, reverse=True)
        patterns = [_NUMBER if each.isdecimal() else re.escape(each) for each in shown]
        return re.compile("|".join([_STAND_IN.pattern, *patterns]))


def pieces_of(sentence: Text) -> list[Part]:
    """Cut a sentence at all that a `Line` hides from the model."""
    cut = ([p for p, _ in cut_at(x, _UNSAFE_TEXT)] if isinstance(x, str) else [x] for x in sentence)
    return [piece for pieces in cut for piece in pieces]


def _digits(number: str) -> str:
    """Return a whole number in ASCII digits and without grouping, however a language writes it."""
    return "".join(filter(str.isdecimal, ascii_digits(number)))
