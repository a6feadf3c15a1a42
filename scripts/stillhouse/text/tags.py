"""Pair the inline tags of a line."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from stillhouse.text.spans import Span

CODE_ELEMENTS = {"code", "kbd", "samp", "tt", "var"}  # HTML's, whose content is no prose
_NAME = re.compile(r"</?([^\s/>]+)")


class Element(NamedTuple):
    """Holds an opening tag and the tag that closes it."""

    opening: Span
    closing: Span


def tag_name(tag: str) -> str:
    """Return a tag's name in lower case."""
    return next(_NAME.finditer(tag))[1].lower()


def elements(line: str, spans: Sequence[Span]) -> list[Element]:
    """Pair a line's tags, outer elements first. A tag that has no partner is left out."""
    found, stack, open_names = [], list[tuple[str, Span]](), Counter[str]()
    for span in spans:
        if span.kind != "tag" or line[span.end - 2] == "/":
            continue
        name = tag_name(line[span.start : span.end])
        if line[span.start + 1] != "/":
            stack.append((name, span))
            open_names[name] += 1
        elif open_names[name]:
            last = None
            while last != name:
                last, opening = stack.pop()
                open_names[last] -= 1
            found.append(Element(opening, span))
    return sorted(found)


def parents(found: Sequence[Element]) -> list[int | None]:
    """Give the index of the element that each one is directly inside."""
    result, stack = [], list[int]()
    for index, element in enumerate(found):
        while stack and found[stack[-1]].closing.start < element.opening.start:
            stack.pop()
        result.append(stack[-1] if stack else None)
        stack.append(index)
    return result
