"""Find the directives of a gettext format string, and keep a translation from adding any."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from stillhouse.documents.inline import Part, Tag, cut_at, merged
from stillhouse.text import spans

_NUMBER = r"(?:\d+|\*(?:\d+\$)?)"
_PRINTF = (
    rf"%(?:\([^()]*\)|\d+\$|<\w+>(?=[\d.]*[a-z]))?[-+ #0'I]*+{_NUMBER}?(?:\.{_NUMBER}?)?"
    r"(?:<PRI\w+>|(?:hh|ll|[hlLqjzt])?[A-Za-z@]|[%<>'])|%\{\w+\}"
)
_BRACES = r"\{\{|\}\}|\$?\{(?:[^{}]|\{[^{}]*\})*+\}"
# The directives of each kind of format string, and what would begin another in a translation.
_SYNTAX = {
    "printf": (_PRINTF + r"|%\d+%?|%", "%"),
    "brace": (_BRACES + "|[{}]", "[{}]"),
    "qt": (r"%L?(?:\d+|n)", r"%+(?=L?[\dn])"),
    "sh": (r"\$\w+|\$\{\w+\}|\$", r"\$"),
    "lisp": (r"~[\d,:@]*.", "~"),
}
_KINDS = {
    **dict.fromkeys(("python-brace", "perl-brace", "csharp", "java", "rust", "c++"), "brace"),
    **dict.fromkeys(("qt", "qt-plural", "kde", "kde-kuit", "ycp", "smalltalk"), "qt"),
    **dict.fromkeys(("lisp", "scheme"), "lisp"),
    "sh": "sh",
}
_FAMILIAR = re.compile(r"%(?:\(\w+\)|\d\$)?(?:l{0,2}|z)[sdiuf]|%[\d%]|\$?\{\w*\}|\$\w+")
_NAMED = re.compile(r"%(?:\(|\d+\$|\{|<(?!PRI)\w|L?\d+$|%)|\{ ?[\w{]|\}\}|[$&]")


class Syntax(NamedTuple):
    """The way that one message writes its placeholders."""

    directive: re.Pattern[str] | None  # none, if the entry has no flag
    reserved: re.Pattern[str]
    doubles_apostrophes: bool

    def parse(self, message: str) -> list[Part]:
        """Cut a message into text and a tag for each directive."""
        if self.directive:
            pieces = cut_at(message, self.directive)
            return [_tag(piece) if is_directive else piece for piece, is_directive in pieces]
        parts: list[Part] = []
        done = 0
        for start, end, kind in spans.find(message):
            if kind == "placeholder":
                parts += [message[done:start], _tag(message[start:end])]
                done = end
        return merged([*parts, message[done:]])

    def escape(self, text: str) -> str:
        """Remove from the model's own text what the program would take for a directive."""
        if self.doubles_apostrophes:
            text = re.sub("'+", "''", text)
        return self.reserved.sub("", text)


def syntax_of(flags: Iterable[str]) -> Syntax:
    """Return the syntax that an entry's flags, such as `c-format`, name."""
    formats = [f.removesuffix("-format") for f in flags if re.fullmatch("(?!no-).+-format", f)]
    kinds = sorted({_KINDS.get(each, "printf") for each in formats})
    directive, reserved = ("|".join(_SYNTAX[kind][side] for kind in kinds) for side in (0, 1))
    return Syntax(re.compile(directive) if kinds else None, re.compile(reserved), "java" in formats)


def _tag(directive: str) -> Tag:
    """A model reads the usual directives as they are. Those without a name keep their order."""
    shown_as = (directive,) if _FAMILIAR.fullmatch(directive) else ()
    return Tag(directive, is_word=True, ordered=not _NAMED.match(directive), shown_as=shown_as)
