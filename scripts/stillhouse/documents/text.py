"""Translate plain text."""

from stillhouse.documents.inline import written
from stillhouse.documents.layout import translate_lines
from stillhouse.documents.saved import decode
from stillhouse.documents.segments import SegmentTranslator


def translate(data: bytes, name: str, translator: SegmentTranslator) -> bytes:
    """Translate a text, and keep its layout."""
    saved = decode(data, name)
    [text] = translate_lines([[saved.text]], translator)
    return saved.encode(written(text))
