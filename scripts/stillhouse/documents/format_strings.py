"""Find the directives of a gettext format string, and keep a translation from adding any."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from stillhouse.documents.inline import Part, Tag, marked

_NUMBER = r"(?:\d+|\*(?:\d+\$)?)"
_PRINTF = (
    rf"%(?:\([^()]*\)|\d+\$|<\w+>(?=[\d.]*[a-z]))?[-+#0'I]*{{space}}{_NUMBER}?(?:\.{_NUMBER}?)?"
    r"(?:<PRI\w+>|(?:hh|ll|[hlLqjzt])?[A-Za-z@]|[%<>'])|%\{\w+\}"
)
_BRACES = r"\{\{|\}\}|\{(?:[^{}]|\{[^{}]*\})*\}"
# The directives of each kind of format string, and what would begin another in a translation.
_SYNTAX = {
    "printf": (_PRINTF.replace("{space}", " ?") + r"|%\d+%?|%", "%"),
    "brace": (_BRACES + "|[{}]", "[{}]"),
    "qt": (r"%L?(?:\d+|n)", r"%+(?=L?[\dn])"),
    "sh": (r"\$\w+|\$\{\w+\}|\$", r"\$"),
    "lisp": (r"~[\d,:@]*.", "~"),
    "unflagged": (_PRINTF.replace("{space}", "") + r"|%\d+|\{\{ ?\w+ ?\}\}|\$?\{\w*\}", ""),
}
_KINDS = {
    **dict.fromkeys(("python-brace", "perl-brace", "csharp", "java", "rust", "c++"), "brace"),
    **dict.fromkeys(("qt", "qt-plural", "kde", "kde-kuit", "ycp", "smalltalk"), "qt"),
    **dict.fromkeys(("lisp", "scheme"), "lisp"),
    "sh": "sh",
}
_FAMILIAR = re.compile(r"%(?:\(\w+\)|\d\$)?(?:l{0,2}|z)[sdiuf]|%[\d%]|\$?\{\w*\}|\$\w+")
_NAMED = re.compile(r"%(?:\(|\d+\$|\{|<(?!PRI)\w|L?\d+$|%)|\{[\w{]|\}\}|\$")


class Syntax(NamedTuple):
    """The way that one message writes its placeholders."""

    directive: re.Pattern[str]
    reserved: re.Pattern[str]
    doubles_apostrophes: bool

    def parse(self, message: str) -> list[Part]:
        """Cut a message into text and a tag for each directive."""
        return marked(message, self.directive, _tag)

    def escape(self, text: str) -> str:
        """Remove from the model's own text what the program would take for a directive."""
        if self.doubles_apostrophes:
            text = re.sub("'+", "''", text)
        return self.reserved.sub("", text)


def syntax_of(flags: Iterable[str]) -> Syntax:
    """Return the syntax that an entry's flags, such as `c-format`, name."""
    formats = [f.removesuffix("-format") for f in flags if re.fullmatch("(?!no-).+-format", f)]
    kinds = sorted({_KINDS.get(each, "printf") for each in formats}) or ["unflagged"]
    patterns, reserved = zip(*(_SYNTAX[kind] for kind in kinds), strict=True)
    return Syntax(re.compile("|".join(patterns)), re.compile("|".join(reserved)), "java" in formats)


def _tag(directive: str) -> Tag:
    """A model reads the usual directives as they are. Those without a name keep their order."""
    shown_as = (directive,) if _FAMILIAR.fullmatch(directive) else ()
    return Tag(directive, is_word=True, ordered=not _NAMED.match(directive), shown_as=shown_as)
