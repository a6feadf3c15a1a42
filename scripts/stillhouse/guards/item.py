"""What a translation has to keep of its source."""

from typing import NamedTuple

from stillhouse.text.spans import Kind, Span


class Item(NamedTuple):
    """Holds one stretch of a source line, and the forms that it may have in the translation."""

    start: int
    end: int
    kind: Kind
    written: str  # how it is put back
    forms: str = ""  # a pattern for the right forms of a number or term, if there are several
    digits: str = ""  # a number as it is written, without its sign or unit
    signs: tuple[str, ...] = ()  # one of these must be there too, in any case: `%` or `percent`

    @property
    def span(self) -> Span:
        """Where the item is in its source."""
        return Span(self.start, self.end, self.kind)
