"""Read gettext catalogues: PO and MO."""

import gettext
import re
import struct
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

import polib

from stillhouse.corpus.formats.file import UNNAMED, File, Request, Unit
from stillhouse.errors import UserError
from stillhouse.text.lines import opened, without_controls

MAX_CATALOGUE_BYTES = 100_000_000
_DEFAULT_TEXT = re.compile(r'^Default: (".*")', re.MULTILINE | re.DOTALL)
_MESSAGE_KEY = re.compile(r"\w+(?:[_.-]\w+)+")


def read_catalogue(file: File, request: Request) -> Iterator[Unit]:
    with opened(file.path, file.name) as stream:
        catalogue = parse_catalogue(stream.read(MAX_CATALOGUE_BYTES + 1), file.name)
    source = catalogue.metadata.get("X-Source-Language") or "en"
    target = catalogue.metadata.get("Language") or locale_of(file.name) or UNNAMED
    singular = singular_form(catalogue)
    for entry in catalogue:
        if not entry.obsolete:
            yield from (
                {target: other, source: text} for text, other in entry_texts(entry, singular)
            )


def locale_of(name: str) -> str | None:
    """Return the locale of a catalogue that lies at `LOCALE/LC_MESSAGES/NAME`."""
    folder = PurePosixPath(name).parent
    return folder.parent.name if folder.name == "LC_MESSAGES" else None


def singular_form(catalogue: Any) -> int:
    """Return the number of the form that a count of one takes. In Arabic it is not the first."""
    rule = re.search(r"plural\s*=([^;]+)", catalogue.metadata.get("Plural-Forms", ""))
    try:
        return gettext.c2py(rule[1].strip())(1) if rule else 0
    except (ValueError, ArithmeticError):  # templates have `plural=EXPRESSION`
        return 0


def parse_catalogue(data: bytes, name: str) -> Any:
    if len(data) > MAX_CATALOGUE_BYTES:
        raise UserError(f"{name} is over {MAX_CATALOGUE_BYTES:,} bytes")
    binary: Any = data
    try:
        if data[:4] in (b"\xde\x12\x04\x95", b"\x95\x04\x12\xde"):
            return polib.mofile(binary)
        text = data.removeprefix(b"\xef\xbb\xbf").decode(polib.detect_encoding(binary))
        # polib would take a lone line for a file's name, and end lines at U+2028 and its kin.
        return polib.pofile("\n".join(map(without_controls, text.split("\n"))) + "\n")
    except (OSError, ValueError, struct.error) as error:
        raise UserError(f"{name} is not a valid catalogue: {error}") from None


def entry_texts(entry: polib.POEntry, singular: int = 0) -> Iterator[tuple[str, str]]:
    """Yield an entry's English texts with their translations. A missing side is empty."""
    english = entry.msgid
    if default := _DEFAULT_TEXT.search(getattr(entry, "comment", "")):
        english = " ".join(line.strip()[1:-1] for line in default[1].split("\n"))
    elif "_" in english and _MESSAGE_KEY.fullmatch(english) and not _has_access_key(entry):
        english = ""
    pairs = [(english, entry.msgstr)]
    if forms := entry.msgstr_plural:
        singular = singular if singular in forms else min(forms)
        plurals = dict.fromkeys(forms[number] for number in sorted(forms) if number != singular)
        # A language with one form translates the plural.
        pairs = [(english if plurals else entry.msgid_plural, forms[singular])]
        pairs += [(entry.msgid_plural, text) for text in plurals]
    for source, translation in pairs:
        if "fuzzy" in getattr(entry, "flags", []):  # it translates an older message
            yield from ((source, ""), ("", translation))
        else:
            yield source, translation


def _has_access_key(entry: polib.POEntry) -> bool:
    """Tell a menu item such as `Cu_t` or `e_mail` from a key such as `label_name`."""
    before, _, after = entry.msgid.partition("_")
    if "_" in after:
        return False
    if entry.msgstr.count("_") == 1 and entry.msgstr != entry.msgid:
        return True
    several_words = min(len(before), len(after)) > 2 and (" " in entry.msgstr or after.isupper())
    return (before + after)[:1].isupper() and not several_words
