"""Read gettext catalogues: PO and MO."""

import gettext
import re
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import Any, cast

import polib

from stillhouse.corpus.formats.file import UNNAMED, File, Request, Unit
from stillhouse.errors import UserError
from stillhouse.text.lines import opened, without_controls

MAX_CATALOGUE_BYTES = 100_000_000
_DEFAULT_TEXT = re.compile(r'^Default: (".*")', re.MULTILINE | re.DOTALL)
# gettext allows `#comment` and `#,fuzzy`; polib wants a space.
_UNSPACED_COMMENT = re.compile(r"^#[,:.|]?+(?=[^\s#~])", re.MULTILINE)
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


def plural_rule(plural_forms: str) -> Callable[[int], int] | None:
    """Return the function from a count to its form that a `Plural-Forms` header gives, if any."""
    rule = re.search(r"plural\s*=([^;]+)", plural_forms)
    try:
        return gettext.c2py(rule[1].strip()) if rule else None
    except ValueError:  # templates have `plural=EXPRESSION`
        return None


def singular_form(catalogue: Any) -> int:
    """Return the number of the form that a count of one takes. In Arabic it is not the first."""
    rule = plural_rule(catalogue.metadata.get("Plural-Forms", ""))
    try:
        return rule(1) if rule else 0
    except ArithmeticError:
        return 0


def parse_catalogue(data: bytes, name: str) -> Any:
    """Parse the bytes of a PO or MO file."""
    if len(data) > MAX_CATALOGUE_BYTES:
        raise UserError(f"{name} is over {MAX_CATALOGUE_BYTES:,} bytes")
    with _as_user_error(name):
        if data[:4] in (b"\xde\x12\x04\x95", b"\x95\x04\x12\xde"):
            return polib.mofile(cast(str, data))
        return parse_po(data.removeprefix(b"\xef\xbb\xbf").decode(declared_charset(data)), name)


def declared_charset(data: bytes) -> str:
    """Return the encoding that a PO file's header names, or UTF-8."""
    return polib.detect_encoding(cast(str, data + b"\0"))  # with a NUL, it is no file's name


def parse_po(text: str, name: str) -> Any:
    """Parse the text of a PO file."""
    # polib would take a lone line for a file's name, and end lines at U+2028 and its kin.
    lines = "\n".join(map(without_controls, text.split("\n")))
    with _as_user_error(name):
        return polib.pofile(_UNSPACED_COMMENT.sub(r"\g<0> ", lines) + "\n")


@contextmanager
def _as_user_error(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, struct.error) as error:
        raise UserError(f"{name} is not a valid catalogue: {error}") from None


def source_text(entry: polib.POEntry) -> str:
    """Return the text of a message. If its id is a key, that is its default text, or nothing."""
    if default := _DEFAULT_TEXT.search(getattr(entry, "comment", "")):
        return " ".join(line.strip()[1:-1] for line in default[1].split("\n"))
    is_key = "_" in entry.msgid and _MESSAGE_KEY.fullmatch(entry.msgid)
    return "" if is_key and not _has_access_key(entry) else entry.msgid


def entry_texts(entry: polib.POEntry, singular: int = 0) -> Iterator[tuple[str, str]]:
    """Yield an entry's English texts with their translations. A missing side is empty."""
    english = source_text(entry)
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
