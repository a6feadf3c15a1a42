"""Cut a line into parts that a model can translate."""

from bisect import bisect_left
from collections import deque
from collections.abc import Container, Iterator, Sequence
from itertools import pairwise

from stillhouse.decode.engine import Pieces
from stillhouse.subwords.vocabulary import WORD_START
from stillhouse.text import spans
from stillhouse.text.sentences import possible_end, sentence_starts
from stillhouse.text.spans import Span, spliced
from stillhouse.text.tags import elements

_MOST_SPANS = 200
_CLAUSE_ENDS = tuple(",;:.!?，、；：،")


def split_paragraphs(
    lines: Sequence[str], lang: str, by_sentence: bool = True, whole_elements: bool = False
) -> dict[int, list[str]]:
    """Return the parts of each line that has several, by the line's number.

    They are its sentences, and runs of spans short enough to check. With `whole_elements`, a tag
    is in the same part as the one that closes it.
    """
    has_end = possible_end(lang).search
    return {
        number: parts
        for number, line in enumerate(lines)
        if ((by_sentence and has_end(line)) or len(line) > _MOST_SPANS)
        and len(parts := _parts(line, lang, by_sentence, whole_elements)) > 1
    }


def _parts(line: str, lang: str, by_sentence: bool, whole_elements: bool) -> list[str]:
    found = spans.find(line)
    cuts = list(_sentence_starts(line, found, lang)) if by_sentence else []
    if not cuts and len(found) <= _MOST_SPANS:
        return [line]
    kept = [span[:2] for span in found]
    if whole_elements and "</" in line:
        kept += [(opening.start, closing.end) for opening, closing in elements(line, found)]
    starts = [span.start for span in found]
    for first, last in pairwise([0, *(bisect_left(starts, cut) for cut in cuts), len(starts)]):
        cuts += starts[first + _MOST_SPANS : last : _MOST_SPANS]
    inside = bytearray(len(line) + 1)
    for start, end in kept:
        inside[start + 1 : end] = b"\1" * (end - start - 1)
    cuts = [0, *sorted(cut for cut in cuts if not inside[cut]), len(line)]
    return [text for start, end in pairwise(cuts) if (text := line[start:end].strip())]


def _sentence_starts(line: str, found: list[Span], lang: str) -> Iterator[int]:
    """Find a line's sentences as if it had no tags. A closing tag stays with the one before."""
    tags = [span for span in found if span.kind == "tag"]
    shift, waiting = 0, deque(tags)
    for start in sentence_starts(spliced(line, [(*tag[:2], "") for tag in tags]), lang):
        while waiting and waiting[0].start - shift < start + (line[waiting[0].start + 1] == "/"):
            tag = waiting.popleft()
            shift += tag.end - tag.start
        yield start + shift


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
