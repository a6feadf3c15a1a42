"""Translate text whose line breaks, indentation and columns matter."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from stillhouse.documents.inline import Part, Text, cut_at, has_words, margins, merged, plain
from stillhouse.documents.segments import SegmentTranslator
from stillhouse.text.languages import UNSPACED, base_language
from stillhouse.text.sentences import ends_with_stop, joined

_WRAPPED_WIDTHS = range(40, 101)  # of a line that was broken only because it was full
_SPACES = re.compile(r"\s{2,}|[^\S \xa0\u202f\u3000]")
_OPTIONS = r"(?:--?[A-Za-z0-9?][^\s,]*+(?:,? |$))++(?:[A-Z_<\[]\S*+(?: |$))*+$"
_LIST_MARK = re.compile(rf"(?:[-*+•–>#]+|\(?\d{{1,3}}[.)]|\(?[a-z]\)) +|{_OPTIONS}")
_UNBROKEN = r"<[^<>]{1,200}>|\{[^{}]{1,60}\}"
_WORD = re.compile(rf"(?:{_UNBROKEN}|[^ ])+ *| +")
_CLAUSE_ENDS = tuple(",;:.!?…，、；：。！？،")
_CLAUSE_PULL = 6  # the characters by which a cut moves to reach the end of a clause


@dataclass
class Cell:
    """A stretch of text on one line, and the layout or markup that comes before it."""

    before: list[Part]
    text: list[Part]
    continues: bool = False  # its sentence began in the cell before


def translate_cells(cells: Sequence[Cell], translator: SegmentTranslator) -> None:
    """Translate cells in place. Those that share a sentence share its translation."""
    groups: list[list[Cell]] = []
    for cell in cells:
        if not cell.continues:
            groups.append([])
        groups[-1].append(cell)
    space = joined(["", ""], translator.source)
    texts = [[part for cell in group for part in (space, *cell.text)][1:] for group in groups]
    for group, text in zip(groups, translator.translate(texts), strict=True):
        sizes = [len(plain(cell.text)) for cell in group]
        for cell, share in zip(group, spread(text, sizes, translator.target), strict=True):
            cell.text = share


def spread(text: Text, sizes: Sequence[int], lang: str) -> list[list[Part]]:
    """Cut a text between words into shares of these proportions, as far as the words last."""
    if len(sizes) == 1:
        return [list(text)]
    words = _words(text, lang)
    ends = list(accumulate(len(plain(word)) for word in words))
    scale = sum(ends[-1:]) / max(1, sum(sizes))
    cuts = [0]
    for number, wanted in enumerate(accumulate(sizes[:-1])):
        first = cuts[-1] + 1
        last = max(first, len(words) - (len(sizes) - 1 - number))
        nearest = min(max(bisect_left(ends, wanted * scale), first), last)
        costs = {
            cut: abs(ends[cut - 1] - wanted * scale)
            - _CLAUSE_PULL * plain(words[cut - 1]).rstrip().endswith(_CLAUSE_ENDS)
            for cut in range(max(first, nearest - 3), min(last, nearest + 4, len(words)) + 1)
        }
        cuts.append(min(costs, key=costs.__getitem__, default=len(words)))
    shares = [merged(p for word in words[a:b] for p in word) for a, b in pairwise([*cuts, None])]
    for share in shares:
        if share and isinstance(share[-1], str):
            share[-1] = share[-1].rstrip(" ")
    return shares


def _words(text: Text, lang: str) -> list[list[Part]]:
    """Cut a text wherever a line may break, which is never inside a tag."""
    unspaced = base_language(lang) in UNSPACED
    words: list[list[Part]] = [[]]
    for part in merged(text):
        if not isinstance(part, str):
            words[-1].append(part)
            continue
        for word in _WORD.findall(part):
            for piece in _unspaced_words(word) if unspaced else [word]:
                words[-1].append(piece)
                words.append([])
            if not word.endswith(" "):  # a tag follows without a space
                words.pop()
    return [word for word in words if word]


def _unspaced_words(text: str) -> list[str]:
    """Cut before each Chinese character, and each Thai or Lao vowel that opens a syllable."""
    return re.split(r"(?<=[^\x00-\x7f（「『“《])(?=[\u4e00-\u9fffเ-ไເ-ໄ])|(?<=[、，་])(?=\w)", text)


def translate_lines(texts: Sequence[Text], translator: SegmentTranslator) -> list[list[Part]]:
    """Translate texts and keep their layout. A sentence wrapped over lines is one sentence."""
    laid_out = [_cells(text) for text in texts]
    translate_cells([cell for cells in laid_out for cell in cells if cell.text], translator)
    return [
        merged(
            part
            for cell in cells
            if cell.text or not cell.continues
            for part in (*cell.before, *cell.text)
        )
        for cells in laid_out
    ]


def _cells(text: Text) -> list[Cell]:
    """Cut a text at line breaks and between columns, and find the lines that run on."""
    gaps, stretches = [""], list[list[Part]]([[]])
    for part in merged(text):
        if not isinstance(part, str):
            stretches[-1].append(part)
            continue
        for piece, is_space in cut_at(part, _SPACES):
            if is_space and not (piece == "  " and ends_with_stop(plain(stretches[-1][-1:]))):
                gaps.append(piece)
                stretches.append([])
            else:
                stretches[-1].append(piece)
    cells, width = [], 0
    line = ""  # the text of the cell before, if the next may go on from it
    wrapped = False  # whether this paragraph has been seen to run on
    for gap, stretch in zip(gaps, stretches, strict=True):
        cell, words = _cell(gap, stretch), plain(stretch)
        if gap.count("\n") == 1 and width in _WRAPPED_WIDTHS and line and cell.before == [gap]:
            first = next(filter(str.isalnum, words), "")
            runs_on = wrapped or line.endswith(",") or (first.isalpha() and not first.isupper())
            cell.continues = runs_on and has_words(cell.text) and not ends_with_stop(line)
        wrapped = cell.continues or (wrapped and gap.count("\n") < 2)
        line = words if has_words(cell.text) and not words.endswith(":") else ""
        width = len(gap.rpartition("\n")[2]) + len(words) + (0 if "\n" in gap else width)
        cells.append(cell)
    return cells


def _cell(gap: str, text: Text) -> Cell:
    """Make a cell, and keep a list's mark or a command's options out of its text."""
    before, body, after = unmarked_margins(text, _LIST_MARK)
    return Cell(merged([gap, *before]), merged([*body, *after]))


def unmarked_margins(
    text: Text, mark: re.Pattern[str]
) -> tuple[list[Part], list[Part], list[Part]]:
    """Split a text as `margins` does, with a mark that begins it in the margin too."""
    before, body, after = margins(text)
    if body and isinstance(body[0], str) and (found := mark.match(body[0])):
        return [*before, found[0]], merged([body[0][found.end() :], *body[1:]]), after
    return before, body, after
