"""Find the parts of a line that are not words: numbers, codes, addresses, tags and placeholders."""

import re
from typing import Literal, NamedTuple

Place = tuple[int, int]  # where a stretch of a line starts and ends
Kind = Literal["address", "tag", "placeholder", "emoji", "code", "number", "term"]

# Arrows, signs and emoji, and last the private-use characters with which the guards mark places.
_EMOJI = (
    "\u2190-\u21ff\u2300-\u23ff\u25a0-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff\U000f0000-\U0010ffff"
)
_IN_URL = r"[^\s<>()\"\x00-\x1f\u2010-\U0010ffff]"
LATIN = "A-Za-z0-9_À-ɏ"  # what a code cannot have beside it. Other scripts attach their words.
_CONVERSION = r"(?:hh?|ll?|[zjtLq](?=[diouxXefg]))?[A-Za-z@]"
_FLAGS = r"[-+\#']{0,3}[0-9*]{0,3}(?:\.[0-9*]{1,3})?"
_KINDS: dict[Kind, str] = {
    "address": rf"""
        (?:(?<![A-Za-z])[A-Za-z][A-Za-z0-9+]{{1,12}}+://|(?<![A-Za-z0-9.-])(?i:www\.)
            | (?<![\w.@/-])[a-z0-9-]{{2,60}}+(?:\.[a-z]{{2,20}}+){{1,4}}+/(?=\w))
        (?:{_IN_URL}|\({_IN_URL}*\))+(?<![.,;:!?'\]»])
        | (?<![A-Za-z0-9_.+-])[A-Za-z0-9_.+-]{{1,64}}+@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+""",
    "tag": r"""
        </?(?:[A-Za-z][\w:.-]{0,60}+(?:\s(?:"[^"<]{0,2000}+"|[^<>]){0,2000}+)?|[0-9]{1,2})/?>
        | <!--[^<>]{0,2000}-->""",
    "placeholder": rf"""
        %%
        | %(?:\([^()\s]{{1,60}}\)|[0-9]{{1,2}}\$){_FLAGS}{_CONVERSION}  # %(name)s, %1$s
        | %(?:\{{\w+\}}|{_FLAGS}<\w+>[sdf]?)  # Ruby's, and gettext's %<PRIu64>
        | %(?:L?[1-9](?![\w.]\w|\w)|[A-Z][A-Z0-9_]{{2,60}}+(?![a-z])%?)  # Qt's %1, and %NAME
        | (?<![0-9])%{_FLAGS}{_CONVERSION} | %{_FLAGS}{_CONVERSION}(?![A-Za-z]) | %[1-9](?![0-9])
        | \{{\{{[^{{}}]{{0,200}}\}}\}} | \{{%[^{{}}]{{0,200}}%\}}  # templates
        | \$?\{{\ ?(?:[^{{}}\s]|\{{\w*\}}){{0,100}}+\ ?\}} | [{{}}]
        | (?<![A-Za-z0-9])\$(?:\(\w+\)|[A-Za-z_][A-Za-z0-9_]*+\$?)
        | &(?!apos|\#39|\#x27)\#?\w{{2,10}};
        | (?<![A-Za-z]:)\\[nt](?![a-z])""",
    "emoji": rf"[{_EMOJI}][{_EMOJI}\u200d\ufe0f\U000e0020-\U000e007f]*",
    "code": rf"""
        (?<![{LATIN}])(?:
            # Letters that go on with a digit, `_` or `.`: v2.1, 80x24, file_name, setup.py
            (?![0-9]{{1,2}}h[0-9]{{2}}\b)(?:[0-9]{{1,20}}+(?:\.[0-9]{{1,20}}+)?)?_{{0,2}}
            [A-Za-z]{{1,60}}+(?:[0-9]|_[A-Za-z0-9]|(?<=[a-z]{{2}})\.(?=[a-z]{{2}}))
            [A-Za-z0-9_]*+(?:\.[a-z0-9_]++)*+
            | (?:[A-Za-z]{{1,60}}+-(?=[0-9]++\.[0-9])|\#)[0-9]++(?:\.[0-9]++)*+  # gcc-4.8, #17
            | (?<![-\w])--[a-z][A-Za-z0-9]*+(?:[-=][A-Za-z0-9]++)*+  # an option
            | (?<![^\s(\["'`“„«‘>])[~.]{{0,2}}(?:/[A-Za-z0-9_.+-]*[A-Za-z0-9_])++/?  # a path
        )(?![{LATIN}])""",
    "number": r"""
        \d++(?:[:/–h-]\d++)++(?![.,]\d)  # a time, date or range
        | (?<!\d[\ \xa0\u202f])\d{1,3}(?:[\ \xa0\u202f]\d{3}(?!\d))++(?:[.,]\d++)?
        | (?:(?<![^\s(])\.)?\d++(?:[.,'’٫٬]\d++)*+""",
}
_NO_PLAIN_WORD = r"(?![A-Za-z]{0,30}+[,.]?(?:\ |$))"  # skips most of a line in one test
_ANY_KIND = "|".join(f"(?P<{kind}>{form}\n)" for kind, form in _KINDS.items())
_SPAN = re.compile(f"{_NO_PLAIN_WORD}(?:{_ANY_KIND})", re.VERBOSE)
_MAY_HAVE_SPAN = re.compile(rf"[\d@%{{}}<$&_\\/{_EMOJI}]|--|\.\w")


class Span(NamedTuple):
    """Says where in a line a span is."""

    start: int
    end: int
    kind: Kind


def may_have_span(line: str) -> bool:
    """Say quickly whether `find` could find anything."""
    return bool(_MAY_HAVE_SPAN.search(line))


def find(line: str) -> list[Span]:
    """Return a line's spans, in order."""
    if not _MAY_HAVE_SPAN.search(line):
        return []
    return [Span(*match.span(), match.lastgroup) for match in _SPAN.finditer(line)]  # type: ignore[arg-type]


def spliced(line: str, changes: list[tuple[int, int, str]]) -> str:
    """Replace each stretch of a line, given by its start and end, by a text."""
    parts, done = [], 0
    for start, end, text in sorted(changes, key=lambda change: change[:2]):
        parts += [line[done:start], text]
        done = end
    return "".join(parts) + line[done:]
