"""Translate a document in any of the formats, from bytes or from a file."""

import shutil
from importlib import import_module
from pathlib import Path
from types import ModuleType

from stillhouse.documents.formats import FORMATS, document_format
from stillhouse.documents.segments import LineTranslator, SegmentTranslator
from stillhouse.errors import UserError
from stillhouse.runtime.progress import log
from stillhouse.text.lines import atomic

MAX_DOCUMENT_BYTES = 50_000_000


def translate_document(
    translator: LineTranslator, data: bytes, format: str, name: str = "the document"
) -> bytes:
    """Translate a document's bytes. `format` is a suffix such as "po"; errors use the `name`."""
    module = _module(document_format(name, format))
    if len(data) > MAX_DOCUMENT_BYTES:
        raise UserError(f"{name} is over {MAX_DOCUMENT_BYTES:,} bytes")
    segments = SegmentTranslator(translator)
    translation: bytes = module.translate(data, name, segments)
    if segments.in_pieces:
        cause = "as the model misplaced their tags or placeholders"
        log.warning(f"{name}: {segments.in_pieces:,} sentences were translated in pieces, {cause}")
    return translation


def translate_file(
    translator: LineTranslator, path: Path | str, out: Path | str, format: str | None = None
) -> None:
    """Translate a file into `out`, which is written whole or not at all.

    Without `format`, the file's suffix tells it.
    """
    path, out = Path(path), Path(out)
    format, data = document_format(str(path), format), read_document(path)
    _check_output(out, path, data, format)
    translation = translate_document(translator, data, format, str(path))
    if out.exists() and not out.is_file():  # a pipe or a device
        out.write_bytes(translation)
        return
    with atomic(out.resolve()) as partial:
        partial.write_bytes(translation)
        if out.exists():
            shutil.copymode(out, partial)


def read_document(path: Path) -> bytes:
    """Read a file, but no more of it than shows that it is too large."""
    try:
        with path.open("rb") as file:
            return file.read(MAX_DOCUMENT_BYTES + 1)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None


def _module(format: str) -> ModuleType:
    """Load only the libraries of this format."""
    return import_module(f"stillhouse.documents.{FORMATS[format]}")


def _check_output(out: Path, path: Path, data: bytes, format: str) -> None:
    """Refuse an output that cannot be written, or that would replace somebody's work."""
    if out.is_dir():
        raise UserError(f"{out} is a folder; name a file to write")
    if not out.parent.is_dir():
        raise UserError(f"cannot write {out}: there is no folder {out.parent}")
    if not out.is_file():
        return
    reviewed = getattr(_module(format), "reviewed", None)  # a catalogue keeps its source text
    if out.samefile(path):
        if not reviewed or format == "pot":
            raise UserError(f"{out} is the input, and would be lost; write to another file")
    elif reviewed and (lost := reviewed(read_document(out), str(out)) - reviewed(data, str(path))):
        raise UserError(
            f"{out} has {len(lost):,} translations that {path} lacks; "
            "translate that file itself to keep them, or delete it first"
        )
