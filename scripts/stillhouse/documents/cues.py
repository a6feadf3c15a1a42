"""Cut subtitle cues into cells, and find the cells that share a sentence."""

import html
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from stillhouse.corpus.formats.subtitles import BREAKS, STYLING
from stillhouse.documents.inline import (
    Edge,
    Part,
    Tag,
    Text,
    cut_at,
    has_words,
    margins,
    merged,
    nested,
    plain,
    written,
)
from stillhouse.documents.layout import Cell, unmarked_margins
from stillhouse.documents.segments import SegmentTranslator, split_sentences
from stillhouse.text.sentences import ends_with_stop, sentences

_LONGEST_PAUSE_SECONDS, _LONGEST_SENTENCE = 3, 400  # beyond these, a sentence is taken to end
_LEAST_PUNCTUATED_SHARE = 0.2  # of the cells, in a file whose sentences end with stops
_MARKUP = re.compile(rf"{STYLING.pattern}|{BREAKS.pattern}|\{{[A-Za-z]:[^{{}}]*\}}")
_ELEMENT = re.compile(r"<(/?)([A-Za-z]+)")
_VOICE = re.compile(r"<v\b[^<>]*>")
_TIME_STAMP = re.compile(r"<[\d:.]+>")
_TURN = re.compile(r"(?:[-–—]|>>)(?!\d) *|[♪♫#]+ *")
_SPEAKER_OR_SOUND = re.compile(r"[A-Z][A-Z .]+:|\[|\(.*\)$")
_WORD = re.compile(r"\w+")
_ELLIPSES = ("...", "…")

CueLine = list[Cell]


class Shown(NamedTuple):
    """A cue's lines, and the seconds at which they appear and go."""

    start: float
    end: float
    lines: list[CueLine]


def cells_of(line: str, is_vtt: bool, translator: SegmentTranslator) -> CueLine:
    """Cut a line at the ends of sentences and at the markup that must stay in its place."""
    pieces: list[Part | Edge] = []
    for piece, is_markup in cut_at(line, _MARKUP):
        if not is_markup:
            pieces.append(html.unescape(piece) if is_vtt else piece)
        elif element := _ELEMENT.match(piece):
            pieces.append(Edge(piece, element[2].lower(), not element[1]))
        else:
            pieces.append(Tag(piece, ordered=True))
    cells = [Cell([], [])]
    for part in _loosened(nested(pieces), bool(_TIME_STAMP.search(line))):
        if isinstance(part, Tag) and part.ordered:
            cells.append(Cell([part], []))
        else:
            cells[-1].text.append(part)
    return [each for cell in cells for each in _sentence_cells(cell, translator)]


def _loosened(text: Text, timed: bool) -> Iterator[Part]:
    """Fix in its place each pair that holds a whole line, a speaker's words or other fixed markup.

    In a line whose words are `timed` one by one, that is every pair.
    """
    whole = len(margins(text)[1]) == 1
    for part in text:
        if isinstance(part, Tag) and part.end:
            content = list(_loosened(part.content, timed))
            fixed = any(isinstance(each, Tag) and each.ordered for each in content)
            if timed or whole or fixed or _VOICE.match(part.start) or not has_words(content):
                yield from (Tag(part.start, ordered=True), *content, Tag(part.end, ordered=True))
                continue
        yield part


def _sentence_cells(cell: Cell, translator: SegmentTranslator) -> Iterator[Cell]:
    before, body, after = unmarked_margins(cell.text, _TURN)
    before = cell.before + before
    for sentence in split_sentences(body, translator.source):
        yield Cell(merged(before), sentence)
        before = [translator.space]
    yield Cell(merged(after), [])


def link_sentences(shown: Sequence[Shown], lang: str) -> None:
    """Mark each cell that goes on with the sentence of the cell before it."""
    texts = [plain(c.text) for cue in shown for line in cue.lines for c in line if c.text]
    punctuated = sum(map(ends_with_stop, texts)) >= _LEAST_PUNCTUATED_SHARE * len(texts)
    words = {word for text in texts for word in _WORD.findall(text)}
    sentence, voice, end = "", "", 0.0
    for cue in shown:
        if not 0 <= round(cue.start - end) <= _LONGEST_PAUSE_SECONDS:
            sentence = ""
        needs_stop = punctuated  # otherwise a capital begins a sentence, at the start of a cue
        for cell in (cell for line in cue.lines for cell in line):
            speaker = "".join(_VOICE.findall(written(cell.before)))
            if plain(cell.before).strip() or speaker not in ("", voice):
                sentence = ""
            voice = speaker or voice
            if first := _WORD.search(text := plain(cell.text)):
                may_be_name = needs_stop and first[0].lower() not in words
                cell.continues = _runs_on(sentence, text, may_be_name, lang)
                sentence = f"{sentence} {text}" if cell.continues else text
                needs_stop = True
            elif text:
                sentence = ""
        end = cue.end


def _runs_on(sentence: str, text: str, may_be_name: bool, lang: str) -> bool:
    """Tell whether a text goes on with a sentence. Its first word may have a name's capital."""
    if not 0 < len(sentence) <= _LONGEST_SENTENCE or _SPEAKER_OR_SOUND.match(text):
        return False
    if sentence.endswith(("]", "♪", "♫")) or (sentence[0], sentence[-1]) == ("(", ")"):
        return False
    has_capital = next(filter(str.isalnum, text), "").isupper()
    if sentence.endswith(_ELLIPSES):
        return text.startswith(_ELLIPSES) or not has_capital
    if ends_with_stop(sentence):  # it may be that of "Mr."
        return sentence.endswith(".") and len(sentences(f"{sentence} {text}", lang)) == 1
    is_caption = sentence.isupper() and len(sentence) > 3 and not text.isupper()
    return not has_capital or sentence.endswith(",") or (may_be_name and not is_caption)
