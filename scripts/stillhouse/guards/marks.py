"""The control characters that a model is taught to read. No normalised line has them.

Each is one byte piece, so any vocabulary of ours has it.
"""

from collections.abc import Sequence

from stillhouse.guards.item import Item
from stillhouse.text.spans import spliced

NUMBERS, OTHERS = "\x01\x02\x03\x04", "\x05\x06\x07\x08"  # stand-ins, which a model copies
_TERM, _HINT, _HINT_END = "\x0e\x0f\x10"
FIRST_MARK = "\U000f0000"  # no model reads these: they hold the places of hidden items
ALL = NUMBERS + OTHERS + _TERM + _HINT + _HINT_END


def stand_ins(are_numbers: Sequence[bool]) -> list[str]:
    """Choose a stand-in for each of at most eight items, and none twice."""
    chosen: list[str] = []
    for is_number in are_numbers:
        marks = NUMBERS + OTHERS if is_number else OTHERS + NUMBERS
        chosen.append(next(mark for mark in marks if mark not in chosen))
    return chosen


def hinted(line: str, terms: Sequence[Item]) -> str:
    """Follow each term by its translation, for the model to use (Dinu et al., 2019).

    The marks go before spaces, so that the words are cut into their usual pieces.
    """
    changes = []
    for term in terms:
        spaced = line[term.start - 1 : term.start] == " "
        gap = " " * (spaced or not term.start or not line[term.start - 1].isalpha())
        text = f"{_TERM}{gap}{line[term.start : term.end]}{_HINT}{gap}{term.written}{_HINT_END}"
        changes.append((term.start - spaced, term.end, text))
    return spliced(line, changes)
