"""Translate gettext catalogues and templates.

polib reads the entries. It would also wrap and reorder them anew, so only the changed lines are
written, into the file's own text.
"""

import re
from bisect import bisect_left
from typing import Any, NamedTuple

import polib

from stillhouse.corpus.formats.gettext import declared_charset, parse_po, source_text
from stillhouse.documents.catalogues import (
    ICU_CHOICE,
    report,
)
from stillhouse.documents.format_strings import syntax_of
from stillhouse.documents.inline import Text, written
from stillhouse.documents.layout import translate_lines
from stillhouse.documents.plurals import counts_by_form, source_of_form
from stillhouse.documents.po_header import completed_header
from stillhouse.documents.saved import Edit, Saved, decode, edited
from stillhouse.documents.segments import SegmentTranslator
from stillhouse.errors import UserError

_LINE = re.compile(r'(?:#.*|(?P<keyword>msg\w+)?(?:\[\d\])?\s*"(?:[^"\\]|\\.)*+")?')
# polib does not read these, so their messages cannot be written back.
_RARE_ESCAPE = re.compile(r'(?<!\\)(?:\\\\)*\\[^\\ntrvbf"]')
_CREDITS = ("translator-credits", "translator_credits", "Your names", "Your emails")


class _Place(NamedTuple):
    """The indices at which an entry's source begins, its translation begins, and it ends."""

    msgid: int
    msgstr: int
    end: int


def translate(data: bytes, name: str, translator: SegmentTranslator) -> bytes:
    """Fill in the empty messages, and mark them fuzzy."""
    saved, catalogue, places = _read(data, name)
    lines = saved.text.split("\n")
    begun = any(text for entry in catalogue for text in _forms(entry).values())
    header = completed_header(catalogue.metadata, begun, name, translator)
    edits = [] if header == catalogue.metadata else _header_edits(lines, places, header)
    counts = counts_by_form(header["Plural-Forms"])
    wanted, left = [], []
    for entry in catalogue:
        if not entry.obsolete and (sources := _sources(entry, counts)):
            place = places[bisect_left(places, entry.linenum, key=lambda place: place.end)]
            raw = "".join(lines[place.msgid : place.end])
            if (
                entry.msgid in _CREDITS
                or ICU_CHOICE.search(entry.msgid)
                or _RARE_ESCAPE.search(raw)
            ):
                left.append(place.msgid + 1)
            else:
                wanted.append((entry, place, sources))
    texts = [text for *_, sources in wanted for text in sources.values()]
    translations = iter(translate_lines(texts, translator))
    for entry, place, sources in wanted:
        escape = syntax_of(entry.flags).escape
        forms = {number: text for number, text in _forms(entry).items() if text}
        forms |= {number: written(next(translations), escape) for number in sources}
        edits.append((place.msgstr, place.end, _msgstr_lines(forms, bool(entry.msgid_plural))))
        if not entry.fuzzy:
            edits.append(_fuzzy_edit(lines, place))
    report(name, len(wanted), left)
    utf8 = saved._replace(encoding="utf-8", has_bom=False)  # gettext refuses a byte-order mark
    return utf8.encode(edited(lines, edits))


def reviewed(data: bytes, name: str) -> set[str]:
    """Return the translations in a file that are not marked for review."""
    if b"msgstr" not in data.replace(b"\0", b""):
        return set()
    entries = (entry for entry in _read(data, name)[1] if not entry.fuzzy)
    return {text for entry in entries for text in _forms(entry).values() if text}


def _read(data: bytes, name: str) -> tuple[Saved, Any, list[_Place]]:
    """Parse a catalogue and find its entries. Unlike polib, refuse one that was cut short."""
    saved = decode(data, name, declared_charset(data))
    places: list[_Place] = []
    msgid, keyword = 0, "msgstr"
    for at, line in enumerate(saved.text.split("\n")):
        if not (match := _LINE.fullmatch(line := line.strip())):
            raise UserError(f"{name}, line {at + 1}: not a comment, nor a whole string in quotes")
        before, keyword = keyword, match["keyword"] or keyword
        if before == "msgstr" != keyword:
            msgid = at
        elif before != "msgstr" == keyword:
            places.append(_Place(msgid, at, at + 1))
        elif keyword == "msgstr" and places and line[:1] not in ("", "#"):
            places[-1] = places[-1]._replace(end=at + 1)
        elif match["keyword"] in ("msgctxt", "msgid") and before.startswith("msgid"):
            break
    if keyword != "msgstr":
        raise UserError(f"{name}, line {msgid + 1}: the entry has no msgstr")
    if not places:
        raise UserError(f"{name} has no gettext entries")
    return saved, parse_po(saved.text, name), places


def _forms(entry: polib.POEntry) -> dict[int, str]:
    return dict(entry.msgstr_plural) or {0: entry.msgstr}


def _sources(entry: polib.POEntry, counts: list[list[int]]) -> dict[int, Text]:
    """Return the text to translate for each form that the entry lacks."""
    parse, forms = syntax_of(entry.flags).parse, _forms(entry)
    missing = [n for n in range(len(counts) if entry.msgid_plural else 1) if not forms.get(n)]
    if not missing or not (singular := parse(source_text(entry))):
        return {}
    if not entry.msgid_plural:
        return {0: singular}
    return {n: source_of_form(singular, parse(entry.msgid_plural), counts[n]) for n in missing}


def _msgstr_lines(forms: dict[int, str], plural: bool) -> list[str]:
    entry = polib.POEntry(msgstr_plural=forms) if plural else polib.POEntry(msgstr=forms[0])
    return str(entry).split("\n")[1:-1]


def _comments(lines: list[str], place: _Place) -> range:
    """Return the indices of the comments above an entry."""
    start = place.msgid
    while start and re.match(r"\s*(#(?!~)|$)", lines[start - 1]):
        start -= 1
    return range(start, place.msgid)


def _fuzzy_edit(lines: list[str], place: _Place) -> Edit:
    comments = [(at, lines[at].strip()) for at in _comments(lines, place)]
    for at, comment in comments:
        if comment.startswith("#,"):
            return at, at + 1, [f"#, fuzzy, {comment[2:].strip()}".removesuffix(", ")]
    at = next((at for at, comment in comments if comment.startswith("#|")), place.msgid)
    return at, at, ["#, fuzzy"]


def _header_edits(lines: list[str], places: list[_Place], header: dict[str, str]) -> list[Edit]:
    """Write the header, and take off a template's fuzzy mark, for which tools skip a catalogue."""
    fields = _msgstr_lines(
        {0: "".join(f"{key}: {value}\n" for key, value in header.items())}, False
    )
    for place in places:
        if "".join(lines[place.msgid : place.msgstr]).split() == ["msgid", '""']:
            marks = [at for at in _comments(lines, place) if lines[at].strip() == "#, fuzzy"]
            return [(place.msgstr, place.end, fields), *((at, at + 1, []) for at in marks)]
    return [(0, 0, ['msgid ""', *fields, ""])]
