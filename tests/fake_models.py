"""Stand-ins for `Translator` that make it plain what a document's code did with a translation."""

import random
import re
from types import SimpleNamespace

from stillhouse import translate_document

_KEPT = r"<[^<>]*>|%(?:\(\w+\)|\d\$)?l*\w|\{\w*\}"


class Capitals:
    """Translates into capitals, unless `known` has the line. It notes the lines that it gets."""

    def __init__(self, known=(), source="en", target="de"):
        self.info = SimpleNamespace(source=source, target=target)
        self.known, self.given = dict(known), []

    def translate(self, lines):
        self.given += lines
        return [self.known[line] if line in self.known else self.guess(line) for line in lines]

    def guess(self, line):
        return re.sub(rf"({_KEPT})|\w", lambda match: match[1] or match[0].upper(), line)

    def document(self, text, format):
        return translate_document(self, text.encode(), format, f"a.{format}").decode()


class Wild(Capitals):
    """Shuffles, loses and repeats words and tags, and adds the syntax of every format."""

    NOISE = (
        *(
            "<script>",
            "</p>",
            "<b>",
            "<g1>",
            "</g1>",
            "<x2/>",
            "<x99/>",
            "</target>",
            "<!--",
            "]]>",
        ),
        *('" onclick="x', "'", "&", "&lt;", "\\", "%", "%s", "%(n)s", "{", "}", "{0}", "{\\an8}"),
        *('"\nmsgid "x', "\n\n9\n00:00:01,000 --> 00:00:02,000\n", "\0", "\ufffe", "\u2028"),
    )

    def __init__(self, seed, **languages):
        super().__init__(**languages)
        self.random = random.Random(seed)

    def guess(self, line):
        draw = self.random
        words = re.findall(rf"{_KEPT}|[^\s<]+", super().guess(line))
        if draw.random() < 0.3:
            draw.shuffle(words)
        if draw.random() < 0.3:
            words = draw.choices(words, k=draw.randrange(len(words) + 1))
        for noise in draw.choices(self.NOISE, k=draw.randrange(3)):
            words.insert(draw.randrange(len(words) + 1), noise)
        return " ".join(words)
