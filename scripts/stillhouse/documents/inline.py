"""Represent a document's text together with the markup inside it."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

_LETTER = re.compile(r"[^\W\d_]")


@dataclass(frozen=True, eq=False)
class Tag:
    """Markup as the document writes it: a pair around some content, or one piece by itself."""

    start: str
    content: "Sequence[Part]" = ()
    end: str = ""
    is_word: bool = False  # it is read as part of the sentence, as code and placeholders are
    ordered: bool = False  # it must not change places with other ordered tags
    shown_as: tuple[str, ...] = ()  # what the model reads in its place, in the order of trying


Part = str | Tag
Text = Sequence[Part]


class Edge(NamedTuple):
    """A start or end tag whose partner, with the same `name`, is yet to be found."""

    markup: str
    name: str
    opens: bool


def nested(
    pieces: Iterable[Part | Edge], pair: Callable[[str, Text, str], Tag] = Tag
) -> list[Part]:
    """Make pairs of the edges that nest well, and single ordered tags of the others."""
    found: list[Part] = []
    waiting: list[tuple[Edge, int]] = []
    for piece in pieces:
        if not isinstance(piece, Edge):
            found.append(piece)
        elif not piece.opens and waiting and waiting[-1][0].name == piece.name:
            start, at = waiting.pop()
            found[at:] = [pair(start.markup, found[at + 1 :], piece.markup)]
        else:
            if not piece.opens or len(waiting) >= 50:  # a pair cannot reach across a stray end
                waiting.clear()
            if piece.opens:
                waiting.append((piece, len(found)))
            found.append(Tag(piece.markup, ordered=True))
    return found


def cut_at(text: str, pattern: re.Pattern[str]) -> Iterator[tuple[str, bool]]:
    """Yield all the pieces of a string, each with whether it is a match of the pattern."""
    done = 0
    for match in pattern.finditer(text):
        if match.start() > done:
            yield text[done : match.start()], False
        yield match[0], True
        done = match.end()
    if text[done:]:
        yield text[done:], False


def written(text: Text, escape: Callable[[str], str] = str) -> str:
    """Write the tags as they were, and all else through `escape`, so that it stays text."""
    return "".join(
        escape(part)
        if isinstance(part, str)
        else part.start + written(part.content, escape) + part.end
        for part in merged(text)
    )


def merged(text: Iterable[Part]) -> list[Part]:
    """Join neighbouring strings, and drop empty ones."""
    parts: list[Part] = []
    strings: list[str] = []
    for part in (*text, None):
        if isinstance(part, str):
            strings.append(part)
            continue
        if whole := "".join(strings):
            parts.append(whole)
        strings.clear()
        if part:
            parts.append(part)
    return parts


def plain(text: Text, word: str = "Thing") -> str:
    """Return the text without markup, and with `word` for each tag that is read as one."""
    return "".join(
        part if isinstance(part, str) else word if part.is_word else plain(part.content, word)
        for part in text
    )


def has_words(text: Text) -> bool:
    """Tell whether there is anything to translate."""
    return bool(_LETTER.search(plain(text, "")))


def strings_in(text: Text) -> Iterator[str]:
    """Yield each string, at any depth."""
    for part in text:
        yield from [part] if isinstance(part, str) else strings_in(part.content)


def with_strings(text: Text, change: Callable[[str], Text]) -> list[Part]:
    """Replace each string, at any depth, by the parts that `change` makes of it."""
    parts: list[Part] = []
    for part in text:
        if isinstance(part, str):
            parts += change(part)
        else:
            content = with_strings(part.content, change)
            parts.append(replace(part, content=content) if content else part)
    return parts


def margins(text: Text) -> tuple[list[Part], list[Part], list[Part]]:
    """Split off the spaces and the silent tags that come before and after the words."""
    parts = merged(text)
    read = [at for at, part in enumerate(parts) if plain([part]).strip()]
    if not read:
        return parts, [], []
    before, body, after = parts[: read[0]], parts[read[0] : read[-1] + 1], parts[read[-1] + 1 :]
    if isinstance(first := body[0], str):
        body[0] = stripped = first.lstrip()
        before.append(first.removesuffix(stripped))
    if isinstance(last := body[-1], str):
        body[-1] = stripped = last.rstrip()
        after.insert(0, last.removeprefix(stripped))
    return before, body, after


def collapsed(text: Text, spaces: re.Pattern[str]) -> list[Part]:
    """Make a single space of each match of `spaces`, but for those around the whole text."""
    before, body, after = margins(text)
    return [*before, *with_strings(body, lambda string: [spaces.sub(" ", string)]), *after]
