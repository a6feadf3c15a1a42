"""List what a line's translation has to keep."""

from collections.abc import Iterable
from functools import cached_property

from stillhouse.guards.glossary import Glossary
from stillhouse.guards.item import Item
from stillhouse.guards.numbers import NumberReader
from stillhouse.text import spans
from stillhouse.text.numbers import conventions
from stillhouse.text.spans import Span
from stillhouse.text.tags import CODE_ELEMENTS, elements, tag_name


class Expectations:
    """Finds the items of source lines, for one direction and glossary."""

    def __init__(self, source: str, target: str, glossary: Glossary | None = None) -> None:
        self.source, self.target, self._glossary = source, target, glossary

    @cached_property
    def _numbers(self) -> NumberReader:
        return NumberReader(self.source, self.target)

    def items(self, line: str) -> list[Item]:
        """Return a line's items, in order."""
        items = self._described(line, self._spans(line))
        return _with_terms(items, self._glossary.find(line)) if self._glossary else items

    def _spans(self, line: str) -> list[Span]:
        found = spans.find(line)
        if "</" in line:
            found = _with_code_elements(line, found)
        if "%" in line and writes_per_cent_first(self.source):
            for index, (start, end, _) in enumerate(found):
                if line[start] == "%" and line[start + 1 : end].isdigit():
                    found[index] = Span(start + 1, end, "number")
        return found

    def _described(self, line: str, found: list[Span]) -> list[Item]:
        items: list[Item] = []
        for index, (start, end, kind) in enumerate(found):
            if kind != "number":
                items.append(Item(start, end, kind, line[start:end]))
                continue
            limit = found[index + 1].start if index + 1 < len(found) else len(line)
            items.append(
                self._numbers.item(line, start, end, (items[-1].end if items else 0, limit))
            )
        return items


def writes_per_cent_first(lang: str) -> bool:
    """Say whether `%5` is a quantity in this language, as in Turkish, and not a placeholder."""
    known = conventions(lang)
    return bool(known and known.with_sign("5", "%").startswith("%"))


def _with_code_elements(line: str, found: list[Span]) -> list[Span]:
    """Make one code of all that stands between two tags such as `<code>`."""
    for opening, closing in elements(line, found):
        inside = [span for span in found if opening.end <= span.start < closing.start]
        is_code = tag_name(line[opening.start : opening.end]) in CODE_ELEMENTS
        if is_code and opening.end < closing.start and all(span.kind != "tag" for span in inside):
            found = [span for span in found if span not in inside]
            found.append(Span(opening.end, closing.start, "code"))
    return sorted(found)


def _with_terms(items: list[Item], terms: Iterable[Item]) -> list[Item]:
    """Add terms to a line's other items. A term may hold a number or code, as `Windows 11` does."""
    for term in terms:
        met = [item for item in items if item.start < term.end and term.start < item.end]
        if all(
            item.kind in ("number", "code") and term.start <= item.start and item.end <= term.end
            for item in met
        ):
            items = [item for item in items if item not in met] + [term]
    return sorted(items)
