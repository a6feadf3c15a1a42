"""Parse HTML into elements that keep their own spelling, so that a page can be written back.

The parser that crawling uses repairs and respells a page, and so breaks XHTML and templates.
"""

import re
from dataclasses import dataclass, field
from html import escape
from html.parser import HTMLParser
from itertools import accumulate

from stillhouse.errors import UserError

MAX_DEPTH = 200
BLOCKS = frozenset(
    """address article aside blockquote body caption center col colgroup dd desc details dialog dir
    div dl dt fieldset figcaption figure footer form frame frameset h1 h2 h3 h4 h5 h6 head header
    hgroup hr html legend li link listing main menu meta nav noframes noscript ol optgroup option p
    pre search section summary table tbody td template text tfoot th thead title tr ul
    xmp""".split()
)
_VOID = set("area base br col embed frame hr img input link meta param source track wbr".split())
_LISTS_AND_TABLES = {"ul", "ol", "menu", "dl", "table"}
# A start tag ends an open element of the first set, unless one of the second lies between them.
_IMPLIED_ENDS = {
    **dict.fromkeys(BLOCKS - {"link", "meta", "noscript", "template", "title"}, ({"p"}, BLOCKS)),
    "body": ({"head"}, set()),
    "li": ({"li"}, _LISTS_AND_TABLES),
    **dict.fromkeys(("dt", "dd"), ({"dt", "dd"}, _LISTS_AND_TABLES)),
    **dict.fromkeys(("td", "th"), ({"td", "th"}, {"table"})),
    "tr": ({"tr", "td", "th", "caption"}, {"table"}),
    **dict.fromkeys(("tbody", "tfoot"), ({"thead", "tbody", "tr", "caption"}, {"table"})),
    "option": ({"option"}, {"select", "datalist"}),
    "optgroup": ({"option", "optgroup"}, {"select"}),
}
_ATTRIBUTE = re.compile(r"""(?P<name>[^\s/>=]+)(?:\s*=\s*(?P<value>"[^"]*"|'[^']*'|[^\s>]*))?""")


@dataclass(eq=False)
class Element:
    """An element, or without a name a comment, a declaration or an end tag that ends nothing."""

    name: str
    start: str
    children: "list[Element | str]" = field(default_factory=list)  # text is as it was written
    end: str = ""
    closed: bool = True  # false if it lacks an end tag

    def __str__(self) -> str:
        return "".join([self.start, *map(str, self.children), self.end])

    def attributes(self) -> dict[str, str]:
        """Return each attribute's value as it was written, without its quotes."""
        values = {name: match["value"] or "" for name, match in self._attributes().items()}
        return {name: v[1:-1] if v[:1] in "\"'" else v for name, v in values.items()}

    def set(self, name: str, value: str) -> None:
        """Change or add an attribute. The value is HTML text, whose quotes need not be escaped."""
        match = self._attributes().get(name)
        quote = "'" if match and (match["value"] or "").startswith("'") else '"'
        quoted = quote + value.replace(quote, escape(quote)) + quote
        at = 1 + len(self.name)
        start, end = match.span() if match else (at, at)
        attribute = f"{match['name'] if match else ' ' + name}={quoted}"
        self.start = self.start[:start] + attribute + self.start[end:]

    def _attributes(self) -> dict[str, re.Match[str]]:
        found = _ATTRIBUTE.finditer(self.start, 1 + len(self.name)) if self.name else ()
        return {match["name"].lower(): match for match in reversed(list(found))}


class _Tokens(HTMLParser):
    """Notes the kind, name and position of each token."""

    CDATA_CONTENT_ELEMENTS = (  # type: ignore[misc]
        *("script", "style", "title", "textarea", "xmp", "iframe", "noembed"),
    )

    def __init__(self) -> None:
        super().__init__()
        self.found: list[tuple[str, str, tuple[int, int]]] = []

    def _note(self, kind: str, name: str = "") -> None:
        self.found.append((kind, name, self.getpos()))

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._note("void" if tag in _VOID else "start", tag)

    def handle_startendtag(self, tag: str, attrs: object) -> None:
        self._note("void", tag)

    def handle_endtag(self, tag: str) -> None:
        self._note("end", tag)

    def handle_data(self, data: str) -> None:
        if not self.found or self.found[-1][0] != "text":
            self._note("text")

    def handle_comment(self, data: str) -> None:
        self._note("void")

    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]


def parse(text: str, name: str) -> Element:
    """Return a root whose `str` is exactly the text."""
    tokens = _Tokens()
    try:
        tokens.feed(text + " ")
    except AssertionError:  # how the parser refuses an unknown `<![`
        raise UserError(f"{name}, line {tokens.getpos()[0]}: not valid HTML") from None
    if tokens.rawdata.strip():
        problem = "a tag, comment or script begins here and never ends"
        raise UserError(f"{name}, line {tokens.getpos()[0]}: {problem}")
    lines = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    starts = [0, *(lines[line - 1] + column for *_, (line, column) in tokens.found[1:]), len(text)]
    stack = [Element("", "")]
    for (kind, tag, (line, _)), start, end in zip(tokens.found, starts, starts[1:], strict=False):
        markup = text[start:end]
        if kind == "text":
            stack[-1].children.append(markup)
        elif kind == "end":
            _end(stack, tag, markup)
        else:
            _imply_ends(stack, tag)
            stack[-1].children.append(element := Element(tag, markup, closed=kind == "void"))
            stack += [element] * (kind == "start")
            if len(stack) > MAX_DEPTH:
                raise UserError(f"{name}, line {line}: elements nest over {MAX_DEPTH} deep")
    return stack[0]


def _imply_ends(stack: list[Element], tag: str) -> None:
    ended, barriers = _IMPLIED_ENDS.get(tag, ((), ()))
    for depth in range(len(stack) - 1, 0, -1) if ended else ():
        if stack[depth].name in ended:
            del stack[depth:]
        elif stack[depth].name in barriers:
            return


def _end(stack: list[Element], tag: str, markup: str) -> None:
    for depth in range(len(stack) - 1, 0, -1):
        if stack[depth].name == tag:
            stack[depth].end, stack[depth].closed = markup, True
            del stack[depth:]
            return
    stack[-1].children.append(Element("", markup, closed=False))
