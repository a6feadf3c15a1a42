"""Cut a line into parts that a model can translate."""

from collections.abc import Container, Iterator, Sequence

from stillhouse.decode.engine import Pieces
from stillhouse.subwords.vocabulary import WORD_START
from stillhouse.text.sentences import possible_end, sentences

_CLAUSE_ENDS = tuple(",;:.!?，、；：،")


def split_paragraphs(lines: Sequence[str], lang: str) -> dict[int, list[str]]:
    """Return the sentences of each line that has several, by the line's number."""
    has_end = possible_end(lang).search
    return {
        number: parts
        for number, line in enumerate(lines)
        if has_end(line) and len(parts := sentences(line, lang)) > 1
    }


def cut(pieces: Pieces, limit: int, tied: Container[int] = ()) -> Iterator[Pieces]:
    """Yield parts of at most `limit` pieces, ending at a clause if one is near, else at a word.

    No part begins at an index in `tied`, unless there is no other way.
    """
    start = 0
    while len(pieces) - start > limit:
        half = start + limit // 2
        end = max(
            range(start + 1, start + limit + 1),
            key=lambda at: (at not in tied, at > half, _boundary(pieces[at - 1], pieces[at]), at),
        )
        yield pieces[start:end]
        start = end
    yield pieces[start:]


def _boundary(before: str, after: str) -> tuple[bool, bool, bool]:
    inside_character = after[:4] in ("<0x8", "<0x9", "<0xA", "<0xB")
    return not inside_character, after.startswith(WORD_START), before.endswith(_CLAUSE_ENDS)
