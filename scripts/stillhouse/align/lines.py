"""Align two texts of one sentence a line."""

from collections.abc import Sequence

from stillhouse.align.path import align
from stillhouse.align.rescore import rescore
from stillhouse.align.scores import WITH_ENCODER, WITHOUT_ENCODER
from stillhouse.align.side import sides_of
from stillhouse.embed.encoder import Encoder


def align_lines(texts: Sequence[Sequence[str]], encoder: Encoder | None) -> list[list[list[int]]]:
    """Return each link as the line numbers of both sides. An empty line is in no link."""
    numbers = [[number for number, line in enumerate(side) if line] for side in texts]
    if not all(numbers):
        return [[[number], []] for number in numbers[0]] + [[[], [n]] for n in numbers[1]]
    lines = [list(filter(None, side)) for side in texts]
    sides = sides_of(lines, encoder)
    links = align(sides[0], sides[1], WITH_ENCODER if encoder else WITHOUT_ENCODER)
    if encoder:
        links = rescore(lines, sides, links)
    return [[numbers[0][a.start : a.stop], numbers[1][b.start : b.stop]] for a, b in links]
