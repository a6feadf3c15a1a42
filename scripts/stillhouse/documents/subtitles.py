"""Translate SubRip and WebVTT subtitles."""

import html
import re
from itertools import pairwise

from stillhouse.corpus.formats.subtitles import Cue, cues
from stillhouse.documents.cues import CueLine, Shown, cells_of, link_sentences
from stillhouse.documents.inline import Part, plain, strings_in, with_strings, written
from stillhouse.documents.layout import spread, translate_cells
from stillhouse.documents.saved import decode, edited
from stillhouse.documents.segments import SegmentTranslator
from stillhouse.errors import UserError
from stillhouse.text.typography import with_outer_spaces

_TIME = r"(?:(\d+):)?(\d+):(\d+)(?:[.,:](\d+))?"
_TIMES = re.compile(rf"\s*{_TIME}\s*-->\s*{_TIME}")
_LANGUAGE = re.compile(r"\A(WEBVTT.*\n(?:.+\n)*?Language: *).*")
_OTHER_BLOCKS = ("WEBVTT", "NOTE", "STYLE", "REGION")
# SubRip has no escapes, so what a player would take for markup is written with look-alikes.
_SRT_MARKUP = re.compile(r"-->|<(?=/?[A-Za-z]|[\d:.]+>)|\{(?=\\|[A-Za-z]:)|\\(?=[Nh])")
_LOOK_ALIKES = {"-->": "→", "<": "‹", "{": "｛", "\\": "＼"}


def translate(data: bytes, name: str, translator: SegmentTranslator) -> bytes:
    """Translate the text of the cues, and leave all other lines as they are."""
    saved = decode(data, name)
    is_vtt = saved.text.lstrip().startswith("WEBVTT")
    lines = _LANGUAGE.sub(rf"\g<1>{translator.target_tag}", saved.text).split("\n")
    # Only in WebVTT can a line of spaces be part of a cue.
    found = list(cues((line if is_vtt or line.strip() else "" for line in lines), name))
    _refuse_stray_text(lines, found, name, is_vtt)
    shown = [
        Shown(*_seconds(cue, name), [cells_of(line, is_vtt, translator) for line in cue.lines])
        for cue in found
    ]
    _translate_cues(shown, translator)
    escape = _escape_vtt if is_vtt else _escape_srt
    edits = []
    for cue, each in zip(found, shown, strict=True):
        texts = zip((written(_parts(line), escape) for line in each.lines), cue.lines, strict=True)
        kept = [new for new, old in texts if new.strip() or not old.strip()]
        edits.append((cue.line_number, cue.line_number + len(cue.lines), kept))
    return saved.encode(edited(lines, edits))


def _seconds(cue: Cue, name: str) -> tuple[float, float]:
    if not (times := _TIMES.match(cue.timing)):
        raise UserError(f"{name}, line {cue.line_number}: not a valid timing")
    start, end = (
        3600 * int(hours) + 60 * int(minutes) + float(f"{seconds}.{fraction}")
        for hours, minutes, seconds, fraction in (times.groups("0")[:4], times.groups("0")[4:])
    )
    return start, end


def _refuse_stray_text(lines: list[str], found: list[Cue], name: str, is_vtt: bool) -> None:
    """Refuse text outside any cue, as after a damaged timing. It would stay untranslated."""
    in_cues = {cue.line_number + n for cue in found for n in range(-1, len(cue.lines) + 1)}
    block = ""  # the first line since the last empty one
    for number, (line, following) in enumerate(pairwise([*lines, ""]), 1):
        block = line.strip() and (block or line.strip())
        if block and number not in in_cues and not (is_vtt and block.startswith(_OTHER_BLOCKS)):
            number += block.isdigit() and bool(following.strip())
            raise UserError(f"{name}, line {number}: expected a cue's timing, START --> END")


def _translate_cues(shown: list[Shown], translator: SegmentTranslator) -> None:
    """Translate in place. Rolling captions show a line again, and then it reads as before."""
    fresh, repeats = shown[:1], []
    for before, cue in pairwise(shown):
        earlier, lines = ([x for x in each.lines if _words(x)] for each in (before, cue))
        is_rolling = lines and earlier and round(cue.start - before.end) == 0
        if is_rolling and _words(lines[0]) == _words(earlier[-1]):
            repeats.append((lines.pop(0), earlier[-1]))
        fresh.append(cue._replace(lines=lines))
    link_sentences(fresh, translator.source)
    by_cue = [[cell for line in cue.lines for cell in line if cell.text] for cue in fresh]
    translate_cells([cell for cells in by_cue for cell in cells], translator)
    for cells_before, cells in pairwise(filter(None, by_cue)):
        if not any(cell.text for cell in cells):  # too few words: the last stay on the screen
            cells[0].text = [[plain(cell.text) for cell in cells_before if cell.text][-1]]
    for line, original in repeats:
        _repeat(original, line, translator)


def _repeat(original: CueLine, line: CueLine, translator: SegmentTranslator) -> None:
    """Give a line the words of another, within its own markup."""
    words = translator.space.join(plain(cell.text) for cell in original if cell.text)
    sizes = [len(string) for cell in line for string in strings_in(cell.text)]
    shares = iter(spread([words], sizes, translator.target))
    for cell in line:
        cell.text = with_strings(
            cell.text, lambda string: [with_outer_spaces(plain(next(shares)), string)]
        )


def _parts(line: CueLine) -> list[Part]:
    return [part for cell in line for part in (*cell.before, *cell.text)]


def _words(line: CueLine) -> list[str]:
    return " ".join(plain(cell.text) for cell in line).split()


def _escape_vtt(text: str) -> str:
    escaped = html.escape(text, quote=False).replace("\xa0", "&nbsp;")
    return re.sub(r"[\r\n]|\{(?=\\)", lambda match: f"&#{ord(match[0])};", escaped)


def _escape_srt(text: str) -> str:
    return _SRT_MARKUP.sub(lambda match: _LOOK_ALIKES[match[0]], text)
