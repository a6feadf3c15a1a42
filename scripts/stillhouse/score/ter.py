"""TER's edits for one line, exactly as sacreBLEU counts them, in time that suits long lines.

sacreBLEU fills a whole table in Python for each shift that it tries. Here a round's shifts are
tried together on arrays, only the searched band of the table is kept, and the last round, which
sacreBLEU works out and then discards, is not worked out.
"""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import count, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sacrebleu.metrics import lib_ter

Words = list[Any]  # their numbers, which sacreBLEU moves as it would strings
Row = tuple[int, NDArray[np.int32]]  # the first column of a band, and its cells
_UNREACHED = 2**30


def count_edits(output: Sequence[str], reference: Sequence[str]) -> int:
    """Count the shifts, insertions, deletions and substitutions from output to reference."""
    ids = dict(zip([*output, *reference], count()))
    words: Words = [ids[word] for word in output]
    wanted = [ids[word] for word in reference]
    if not (words and wanted):
        return len(words) + len(wanted)
    made, tries_left = 0, lib_ter._MAX_SHIFT_CANDIDATES
    while True:
        distance, trace = _align(words, wanted)
        shifts = list(islice(_shifts(words, wanted, trace), tries_left))
        tries_left -= len(shifts)
        if not (shifts and tries_left):
            return made + distance
        shifts = sorted(set(shifts), key=lambda shift: (-shift[1], shift[0], shift[2]))
        shifted = [lib_ter._perform_shift(words, *shift) for shift in shifts]
        ((_, last_row),) = deque(_rows(shifted, wanted), maxlen=1)
        distances = last_row[-1] + len(wanted)
        if distances.min() >= distance:
            return made + distance
        words, made = shifted[distances.argmin()], made + 1


def _rows(outputs: list[Words], wanted: Words) -> Iterator[Row]:
    """Yield each row of the edit-distance tables of equally long outputs, near the diagonal.

    A cell holds its distance less its column, which makes insertions a running minimum.
    """
    words, reference = np.array(outputs, np.int32).T, np.array([-1, *wanted], np.int32)[:, None]
    ratio, width = len(wanted) / len(words), lib_ter._BEAM_WIDTH
    width = math.ceil(ratio / 2 + width) if width < ratio / 2 else width
    cells = np.zeros((len(reference) + 1, len(outputs)), np.int32)  # column j is at j + 1
    cells[0] = _UNREACHED
    for number, word in enumerate(words, 1):
        middle = math.floor(number * ratio)
        start = max(0, middle - width)
        stop = len(reference) if number == len(words) else min(len(reference), middle + width)
        matched = cells[start:stop] - (reference[start:stop] == word)
        row = np.minimum.accumulate(np.minimum(matched, cells[start + 1 : stop + 1] + 1))
        cells[start], cells[start + 1 : stop + 1] = _UNREACHED, row
        if number == 1:
            cells[stop + 1 :] = _UNREACHED
        yield start, row


def _align(words: Words, wanted: Words) -> tuple[int, str]:
    """Return the edit distance, and the edits from reference to output in sacreBLEU's letters."""
    rows = [(0, [0] * (len(wanted) + 1))]
    rows += [(start, row[:, 0].tolist()) for start, row in _rows([words], wanted)]

    def cell(i: int, j: int) -> int:
        start, row = rows[i]
        return row[j - start] if 0 <= j - start < len(row) else _UNREACHED

    i, j, edits = len(words), len(wanted), []
    while i or j:
        same = i and j and words[i - 1] == wanted[j - 1]
        if i and j and cell(i, j) == cell(i - 1, j - 1) - same:
            i, j, edit = i - 1, j - 1, " " if same else "s"
        elif i and cell(i, j) == cell(i - 1, j) + 1:
            i, edit = i - 1, "i"
        else:
            j, edit = j - 1, "d"
        edits.append(edit)
    return cell(len(words), len(wanted)) + len(wanted), "".join(reversed(edits))


def _shifts(words: Words, wanted: Words, trace: str) -> Iterator[tuple[int, int, int]]:
    """Yield the start, length and destination of each shift that TER tries, repeats included."""
    aligned, missed, wrong = lib_ter.trace_to_alignment(trace)
    aligned[-1], reach = -1, lib_ter._MAX_SHIFT_DIST
    for start, word in enumerate(words):
        for match in range(max(0, start - reach), min(len(wanted), start + reach + 1)):
            if wanted[match] != word:
                continue
            longest = min(lib_ter._MAX_SHIFT_SIZE, len(words) - start, len(wanted) - match)
            for length in range(1, longest + 1):
                if words[start + length - 1] != wanted[match + length - 1]:
                    break
                mends = any(wrong[start : start + length]) and any(missed[match : match + length])
                if mends and not start <= aligned[match] < start + length:
                    places = {aligned[at] + 1 for at in range(match - 1, match + length)}
                    yield from ((start, length, place) for place in places)
