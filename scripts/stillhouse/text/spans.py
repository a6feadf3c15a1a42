"""Replace numbers, URLs, emoji and placeholders by stand-ins, which a model learns to copy."""

import re
from collections import deque

from stillhouse.text.languages import base_language

# Control characters. No normalised line has them, and each is one byte piece.
NUMBERS, OTHERS = "\x01\x02\x03\x04", "\x05\x06\x07\x08"
Spans = list[tuple[str, str]]  # each stand-in, and the text that it took the place of

_COUNT_IN_MYRIADS = {"zh", "yue", "ja", "ko"}  # 2 million is 200万, so its digits must change
_SCALE = re.compile(
    r"\s?(?:[千百万萬億亿兆천만억조]|[mb]il+[ioó]|tril|thousand|tausend|мил|млн|млрд|тыс)",
    re.IGNORECASE,
)
_EMOJI = "\u2600-\u27bf\u2b50\u2b55\u231a\u231b\u23e9-\u23fa\U0001f000-\U0001faff"
_IN_URL = r"[^\s<>()\"\u2010-\U0010ffff]"
_SPAN = re.compile(
    rf"""(?i:https?://|www\.)(?:{_IN_URL}|\({_IN_URL}*\))+(?<![.,;:!?'\]»])
    | (?<![\w.+-])[A-Za-z0-9_.+-]{{1,64}}@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+
    | %(?:\(\w+\)|\d+\$)?[-+\#]?\d{{0,3}}(?:\.\d)?[sdifr@](?![A-Za-z])
    | \$?\{{\{{?\ ?[\w.:!-]{{0,60}}\ ?\}}\}}?
    | </?[A-Za-z][^<>]{{0,200}}>
    | [{_EMOJI}][{_EMOJI}\u200d\ufe0f\u2b1b\U000e0020-\U000e007f]*
    | (?P<number>(?<![A-Za-z0-9])[0-9](?:[.,:/-]?[0-9])*+(?![A-Za-z]))""",
    re.VERBOSE,
)
_MAY_HAVE_SPAN = re.compile(f"[0-9@%{{</{_EMOJI}]|(?i:www\\.)")
_STAND_IN = re.compile(f"[{NUMBERS}{OTHERS}]")
FINAL_PUNCTUATION = ".!?。！？؟।"


def rescales(source: str, target: str) -> bool:
    """Say whether large numbers change their digits between these languages."""
    return bool(_COUNT_IN_MYRIADS & {base_language(source), base_language(target)})


def find(line: str) -> list[tuple[int, int]]:
    """Return where each of a line's spans starts and ends."""
    return [match.span() for match in _SPAN.finditer(line)]


def protect(line: str, rescaled: bool = False, other: str | None = None) -> tuple[str, Spans]:
    """Replace a line's spans by stand-ins, and return it with those spans.

    For training, a span is replaced only if the `other` side has it too, and a lone digit stays.
    """
    spans: Spans = []
    if not _MAY_HAVE_SPAN.search(line):
        return line, spans

    def stand_in(match: re.Match[str]) -> str:
        if match["number"] and rescaled and _SCALE.match(line, match.end()):
            return match[0]
        if other is not None and (match[0] not in other or match["number"] == match[0][0]):
            return match[0]
        marks = NUMBERS if match["number"] else OTHERS
        spans.append((marks[len(spans) % len(marks)], match[0]))
        return spans[-1][0]

    return _SPAN.sub(stand_in, line), spans


def restore(line: str, spans: Spans) -> str:
    """Put the spans back in place of their stand-ins.

    Each comes back exactly once: at the end, if the model left its stand-in out.
    """
    waiting = {mark: deque[str]() for mark in NUMBERS + OTHERS}
    for mark, text in spans:
        waiting[mark].append(text)

    def span(match: re.Match[str]) -> str:
        return waiting[match[0]].popleft() if waiting[match[0]] else ""

    line = _STAND_IN.sub(span, line)
    if not (lost := [waiting[mark].popleft() for mark, _ in spans if waiting[mark]]):
        return line
    body = line.rstrip(FINAL_PUNCTUATION + " ")
    return " ".join([body, *lost]) + line[len(body) :].strip()
