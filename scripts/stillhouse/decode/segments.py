"""Cut a line that is too long for a model into parts that it can translate."""

from collections.abc import Iterator

from stillhouse.decode.engine import Pieces
from stillhouse.subwords.vocabulary import WORD_START

_CLAUSE_ENDS = tuple(",;:.!?，、；：،")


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
