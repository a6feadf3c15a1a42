"""gettext catalogues: PO and MO."""

import re
import struct
from collections.abc import Iterator, Sequence
from typing import Any

import polib

from stillhouse.corpus.formats.file import UNNAMED, File, Unit
from stillhouse.errors import UserError
from stillhouse.text.lines import opened, without_controls

MAX_CATALOGUE_BYTES = 100_000_000
_DEFAULT_TEXT = re.compile(r'^Default: (".*")', re.MULTILINE | re.DOTALL)
_MESSAGE_KEY = re.compile(r"\w+(?:[_.-]\w+)+")


def read_catalogue(file: File, langs: Sequence[str]) -> Iterator[Unit]:
    with opened(file.path, file.name) as stream:
        catalogue = parse_catalogue(stream.read(MAX_CATALOGUE_BYTES + 1), file.name)
    source = catalogue.metadata.get("X-Source-Language") or "en"
    target = catalogue.metadata.get("Language") or UNNAMED
    for entry in catalogue:
        if not entry.obsolete:
            yield from ({target: other, source: text} for text, other in entry_texts(entry))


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


def entry_texts(entry: polib.POEntry) -> Iterator[tuple[str, str]]:
    """An entry's English texts with their translations. A missing side is empty."""
    english = entry.msgid
    if default := _DEFAULT_TEXT.search(getattr(entry, "comment", "")):
        english = " ".join(line.strip()[1:-1] for line in default[1].split("\n"))
    elif "_" in english and _MESSAGE_KEY.fullmatch(english):
        english = ""
    forms = entry.msgstr_plural
    pairs = [(english, entry.msgstr)]
    if forms:  # a language with one form translates the plural
        pairs = [(english, forms[0]), (entry.msgid_plural, forms[min(1, len(forms) - 1)])]
        pairs = pairs[len(forms) == 1 :]
    for source, translation in pairs:
        if "fuzzy" in getattr(entry, "flags", []):  # it translates an older message
            yield from ((source, ""), ("", translation))
        else:
            yield source, translation
