"""Cut a line into parts that a model can translate."""

import re
from collections.abc import Iterator
from itertools import pairwise

from stillhouse.decode.engine import Pieces
from stillhouse.subwords.vocabulary import WORD_START
from stillhouse.text.sentences import sentences

MAY_END_SENTENCE = re.compile(r"[.!?؟।。！？].")
_CLAUSE_ENDS = tuple(",;:.!?，、；：،")


def sentences_of(line: str, lang: str) -> list[str]:
    """Where no space follows `?` or the like, as in a URL, the sentence goes on."""
    starts, end = list[int](), 0
    for sentence in sentences(line, lang):
        start = line.find(sentence, end)
        if start < 0:  # the splitter changed the text
            return [line]
        if not starts or start > end or not line[end - 1].isascii():
            starts.append(start)
        end = start + len(sentence)
    return [line[a:b].strip() for a, b in pairwise([0, *starts[1:], len(line)])]


def cut(pieces: Pieces, limit: int) -> Iterator[Pieces]:
    """Parts of at most `limit` pieces, ending at a clause if one is near, else at a word."""
    start = 0
    while len(pieces) - start > limit:
        ends = range(start + limit // 2 + 1, start + limit + 1)
        end = max(ends, key=lambda at: (_boundary(pieces[at - 1], pieces[at]), at))
        yield pieces[start:end]
        start = end
    yield pieces[start:]


def _boundary(before: str, after: str) -> tuple[bool, bool, bool]:
    inside_character = after[:4] in ("<0x8", "<0x9", "<0xA", "<0xB")
    return not inside_character, after.startswith(WORD_START), before.endswith(_CLAUSE_ENDS)
