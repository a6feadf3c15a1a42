"""Read the text of each cue of SubRip and WebVTT files, without styling."""

import html
import re
from collections.abc import Iterator
from itertools import chain

from stillhouse.corpus.formats.file import File, Request, Unit
from stillhouse.errors import UserError

MAX_CUE_LENGTH = 10_000
_TIMING = re.compile(r"\s*[\d:.,]+\s*-->\s*\d")
_STYLING = re.compile(r"</?[a-zA-Z][^<>]*>|<[\d:.]+>|\{\\[^{}]*\}")
_BREAKS = re.compile(r"\\[Nh]")
_SPEAKER = re.compile(r"(?:^|\n)[-–] ?(?=\D)")


def read_subtitles(file: File, request: Request) -> Iterator[Unit]:
    """Yield a line for each cue, or for each speaker within it."""
    before: list[str] = []
    for cue in _cues(file, request):
        plain = html.unescape(_BREAKS.sub(" ", _STYLING.sub("", cue)))
        lines = [line.strip() for line in plain.split("\n") if line.strip()]
        # Rolling captions show the last line again above the new one.
        new = lines[1:] if lines[:1] == before[-1:] else lines
        before = lines
        for turn in _SPEAKER.split("\n".join(new)):
            if turn:
                yield {request.langs[0]: " ".join(turn.split())}


def _cues(file: File, request: Request) -> Iterator[str]:
    """Yield what stands between a timing and the next empty line."""
    cue: list[str] | None = None
    for line in chain(file.lines(request.bad), [""]):
        timing = bool(_TIMING.match(line))
        if cue and (timing or not line):
            yield "\n".join(cue[:-1] if timing and cue[-1].strip().isdigit() else cue)
        if timing or not line:
            cue = [] if timing else None
        elif cue is not None:
            cue.append(line)
            if sum(map(len, cue)) > MAX_CUE_LENGTH:
                raise UserError(f"{file.name}: a cue is over {MAX_CUE_LENGTH:,} characters long")
