"""Cut a line that is too long for a model, and keep its URLs and other spans whole."""

import codecs
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate

from stillhouse.decode import segments
from stillhouse.decode.engine import Pieces
from stillhouse.subwords.vocabulary import WORD_START
from stillhouse.text import spans
from stillhouse.text.sentences import sentences_or_clauses

Encode = Callable[[Sequence[str]], list[Pieces]]
Part = Pieces | str  # pieces for the model, or text to copy

# In lower-case text no sentence's end is certain, but if a cut is needed this is the best place.
_LIKELY_END = re.compile(r"(?:(?<= [.!?])|(?<=\w{4}[.!?])) ")
_BYTE_PIECE = re.compile("<0x([0-9A-F]{2})>")
_PUNCTUATION = re.compile(r"[^\w\s]*")
_EDGE_PIECES = 2  # a span's first and last piece can differ when it has text around it


def cut_line(line: str, lang: str, encode: Encode, limit: int) -> list[Part]:
    """Split a line into sentences, and cut those that have more than `limit` pieces."""
    parts: list[Part] = []
    sentences = sentences_or_clauses(line, lang) or [line]
    for sentence, pieces in zip(sentences, encode(sentences), strict=True):
        if len(pieces) <= limit:
            parts.append(pieces)
            continue
        for text in _LIKELY_END.split(sentence):
            parts += _cut_sentence(text, encode, limit)
    return parts


def _cut_sentence(text: str, encode: Encode, limit: int) -> Iterator[Part]:
    """Yield a sentence's parts. A span that no part could hold is copied, with its punctuation."""

    def cut(stretch: str) -> Iterator[Pieces]:
        (pieces,) = encode([stretch.strip()])
        return filter(None, segments.cut(pieces, limit, _inside_spans(pieces)))

    done = 0
    for start, end, _ in spans.find(text):
        if len(encode([text[start:end]])[0]) > limit - _EDGE_PIECES and end > done:
            start = max(done, start - _punctuation_at(text[done:start][::-1], 0))
            yield from cut(text[done:start])
            done = end + _punctuation_at(text, end)
            yield text[start:done]
    yield from cut(text[done:])


def _punctuation_at(text: str, index: int) -> int:
    """Count the punctuation marks in a row from this index."""
    return len(next(_PUNCTUATION.finditer(text, index))[0])


def _inside_spans(pieces: Pieces) -> set[int]:
    """Return the indices of the pieces that begin inside a span."""
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    texts = [
        decoder.decode(bytes.fromhex(byte[1]))
        if (byte := _BYTE_PIECE.fullmatch(piece))
        else piece.replace(WORD_START, " ")
        for piece in pieces
    ]
    offsets = [0, *accumulate(map(len, texts))]
    return {
        index
        for start, end, _ in spans.find("".join(texts))
        for index in range(bisect_right(offsets, start), bisect_left(offsets, end))
    }
