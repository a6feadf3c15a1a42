"""Read the text of each cue of SubRip and WebVTT files, without styling."""

import html
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from stillhouse.corpus.formats.file import File, Request, Unit
from stillhouse.errors import UserError

MAX_CUE_LENGTH = 10_000
_TIMING = re.compile(r"\s*[\d:.,]+\s*-->\s*\d")
STYLING = re.compile(r"</?[a-zA-Z][^<>]*>|<[\d:.]+>|\{\\[^{}]*\}")
BREAKS = re.compile(r"\\[Nh]")
_SPEAKER = re.compile(r"(?:^|\n)[-–] ?(?=\D)")


class Cue(NamedTuple):
    line_number: int  # of its timing
    timing: str
    lines: list[str]


def read_subtitles(file: File, request: Request) -> Iterator[Unit]:
    """Yield a line for each cue, or for each speaker within it."""
    before: list[str] = []
    for cue in cues(file.lines(request.bad), file.name):
        if not cue.lines:
            continue
        plain = html.unescape(BREAKS.sub(" ", STYLING.sub("", "\n".join(cue.lines))))
        lines = [line.strip() for line in plain.split("\n") if line.strip()]
        # Rolling captions show the last line again above the new one.
        new = lines[1:] if lines[:1] == before[-1:] else lines
        before = lines
        for turn in _SPEAKER.split("\n".join(new)):
            if turn:
                yield {request.langs[0]: " ".join(turn.split())}


def cues(lines: Iterable[str], name: str) -> Iterator[Cue]:
    """Yield each timing, with the lines between it and the next empty line or cue."""
    cue: Cue | None = None
    for number, line in enumerate(chain(lines, [""]), 1):
        timing = bool(_TIMING.match(line))
        if cue and (timing or not line):
            if timing and cue.lines and cue.lines[-1].strip().isdigit():
                cue.lines.pop()  # the number of the next cue
            yield cue
        if timing or not line:
            cue = Cue(number, line, []) if timing else None
        elif cue:
            cue.lines.append(line)
            if sum(map(len, cue.lines)) > MAX_CUE_LENGTH:
                raise UserError(f"{name}: a cue is over {MAX_CUE_LENGTH:,} characters long")
