"""Check a translation against the items of its source."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from stillhouse.guards.expected import writes_per_cent_first
from stillhouse.guards.item import Item
from stillhouse.guards.numbers import any_separators
from stillhouse.text import spans
from stillhouse.text.numbers import ascii_digits
from stillhouse.text.spans import LATIN, Place, Span, spliced
from stillhouse.text.tags import elements, parents
from stillhouse.text.words import has_letter

# A translation has exactly its source's spans of these kinds.
EXACT = ("address", "tag", "placeholder")
_TAKEN = "\x00"
_POSITIONAL = re.compile(r"%(?![%({<]|L?\d+\$|L?\d$|[A-Z]\w\w).*|\{(?:[:!].*)?\}|[{}]")
_WHOLE_NUMBER = r"(?<!\d)(?<!\d[.,'’٫٬])(?:{})(?![.,'’٫٬]?\d)"


def is_positional(placeholder: str) -> bool:
    """Say whether a placeholder is filled by its position, as `%s` and `{}` are."""
    return bool(_POSITIONAL.fullmatch(placeholder))


def syntax_characters(is_format_string: bool) -> str:
    """Return what a model must not add: what breaks markup or a format string, and broken bytes."""
    return "<>\ufffd" + "%" * is_format_string


def has_only_the_same_placeholders(source: str, items: Sequence[Item], translation: str) -> bool:
    """Say quickly whether a line has nothing but placeholders to keep, and kept them in order."""
    found = spans.find(translation)
    return (
        len(found) == len(items)
        and all(
            item.kind == "placeholder" and item.written == translation[start:end]
            for item, (start, end, _) in zip(items, found, strict=True)
        )
        and _is_tidy(source, translation, bool(items))
    )


class Check:
    """Compares one translation with its source."""

    def __init__(self, source: str, items: Sequence[Item], translation: str, target: str) -> None:
        self._source, self._items, self._text, self._target = source, items, translation, target
        self._exact = [span for span in spans.find(translation) if span.kind in EXACT]
        self._unclaimed = ""  # the translation without the items that were found in it
        self.places = self._located()  # of each item in the translation, if it is there

    @cached_property
    def passed(self) -> bool:
        """Whether every item is there, in its order and nesting, and no span is added."""
        is_format_string = any(item.kind == "placeholder" for item in self._items)
        is_tidy = _is_tidy(self._source, self._text, is_format_string)
        return not self.lost and not self.added and self._in_order() and is_tidy

    @property
    def lost(self) -> list[Item]:
        """The items that the translation lacks."""
        return [item for item, place in zip(self._items, self.places, strict=True) if not place]

    @property
    def added(self) -> list[Span]:
        """The translation's addresses, tags and placeholders that the source does not have."""
        added = [span for span in self._exact if span[:2] not in self.places]
        if added and "%" in self._source and writes_per_cent_first(self._target):
            return [span for span in added if not self._text[span.start + 1 : span.end].isdigit()]
        return [span for span in added if span.start not in self._inside_codes]

    def adds_a_number(self) -> bool:
        """Say whether the source has numbers or codes, and the translation more digits.

        That is no proof of a fault, as `May` is `5月` in Chinese, but a reason to try again.
        """
        has_numbers = any(item.kind in ("number", "code") for item in self._items)
        return has_numbers and any(map(str.isdigit, self._unclaimed))

    def copies_tagged_words(self) -> bool:
        """Say whether the words between two tags are untranslated, as a name or by mistake."""
        between = (
            self._source[one.start : other.end]
            for one, other in pairwise(self._items)
            if one.kind == other.kind == "tag" and has_letter(self._source[one.end : other.start])
        )
        return any(map(self._text.__contains__, between))

    def with_right_separators(self) -> str:
        """Return the translation, with numbers rewritten that have only their separators wrong."""
        changes, rest = [], self._unclaimed
        for digits in (item.digits for item in self.lost if item.digits):
            if found := _number_at(digits, any_separators(digits), rest):
                changes.append((*found, digits))
                rest = _without(rest, [found])
        return spliced(self._text, changes)

    @cached_property
    def _inside_codes(self) -> set[int]:
        """The indices within codes and terms, where anything may stand."""
        found = zip(self._items, self.places, strict=True)
        return {at for item, p in found if p and item.kind in ("code", "term") for at in range(*p)}

    def _located(self) -> list[Place | None]:
        text, items = self._text, self._items
        places: list[Place | None] = [None] * len(items)
        # A code comes first, as that of a `<code>` element can hold the other kinds.
        for index, (tag, item) in enumerate(pairwise(items), 1):
            is_content = (tag.kind, item.kind) == ("tag", "code") and tag.end == item.start
            if is_content and (at := text.find(tag.written + item.written)) >= 0:
                content = at + len(tag.written), at + len(tag.written + item.written)
                places[index], text = content, _without(text, [content])
        waiting = defaultdict(list)
        for start, end, _ in reversed(self._exact):
            waiting[text[start:end]].append((start, end))
        for index, item in enumerate(items):
            if item.kind in EXACT and waiting[item.written]:
                places[index] = waiting[item.written].pop()
        text = _without(text, [place for place in places if place])
        rest = [n for n, item in enumerate(items) if item.kind not in EXACT and not places[n]]
        # The longest go first, or `5` could claim the place of `-5`.
        for index in sorted(rest, key=lambda n: (bool(items[n].digits), -len(items[n].written))):
            if place := self._place(items[index], text):
                places[index], text = place, _without(text, [place])
        self._unclaimed = text
        return places

    def _place(self, item: Item, text: str) -> Place | None:
        if item.kind == "number":
            if item.signs and not any(map(self._text.casefold().__contains__, item.signs)):
                return None
            return _number_at(item.digits, item.forms, text)
        form = item.forms or re.escape(item.written)
        found = re.search(
            rf"(?<![{LATIN}]){form}(?![{LATIN}])" if item.kind == "code" else form, text
        )
        return found.span() if found else None

    def _in_order(self) -> bool:
        placed = zip(self._items, self.places, strict=True)
        pairs = [(item, place) for item, place in placed if place and item.kind in EXACT]
        ours = [item.span for item, _ in pairs]
        theirs = sorted(Span(*place, item.kind) for item, place in pairs)
        return _structure(self._source, ours) == _structure(self._text, theirs)


def _is_tidy(source: str, translation: str, is_format_string: bool) -> bool:
    """Say whether a translation has no more of the characters of syntax than its source."""
    syntax = syntax_characters(is_format_string)
    return all(translation.count(each) <= source.count(each) for each in syntax)


def _structure(line: str, found: list[Span]) -> tuple[list[str], Counter[tuple[str, str, bool]]]:
    """Return the spans whose order counts, and each element with its parent and if it is empty."""
    paired = elements(line, found)
    partners = {tag for element in paired for tag in element}
    texts = [(span, line[span.start : span.end]) for span in found if span not in partners]
    ordered = [text for _, text in texts if is_positional(text)]
    ordered += [text for span, text in texts if span.kind == "tag"]
    names = [line[opening.start : opening.end] for opening, _ in paired]
    return ordered, Counter(
        (name, "" if parent is None else names[parent], not line[start.end : end.start].strip())
        for name, parent, (start, end) in zip(names, parents(paired), paired, strict=True)
    )


def _number_at(digits: str, forms: str, text: str) -> Place | None:
    text = ascii_digits(text)
    if (at := text.find(digits)) >= 0:  # usually enough, and faster than compiling a pattern
        around = text[max(0, at - 2) : at] + text[at + len(digits) : at + len(digits) + 2]
        if not any(map(str.isdigit, around)):
            return at, at + len(digits)
    found = re.search(_WHOLE_NUMBER.format(f"{re.escape(digits)}|{forms or '(?!)'}"), text)
    return found.span() if found else None


def _without(text: str, places: list[Place]) -> str:
    return spliced(text, [(start, end, _TAKEN * (end - start)) for start, end in places])
