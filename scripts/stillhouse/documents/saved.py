"""Read a document's bytes as text, and write text back the way that the document was saved."""

import codecs
from typing import NamedTuple

from stillhouse.errors import UserError

Edit = tuple[int, int, list[str]]  # new lines, in place of those from one index to another
_MARKED_ENCODINGS = ("utf-32-le", "utf-32-be", "utf-8", "utf-16-le", "utf-16-be")


class Saved(NamedTuple):
    """A document's text with LF line ends, and what its file had in their place."""

    text: str
    encoding: str
    newline: str
    has_bom: bool

    def encode(self, text: str) -> bytes:
        """Save another text alike. Only HTML and XML keep an encoding that lacks characters."""
        text = "\ufeff" * self.has_bom + text.replace("\n", self.newline)
        return text.encode(self.encoding, "xmlcharrefreplace")


def decode(data: bytes, name: str, declared: str | None = None) -> Saved:
    """Decode by the byte-order mark, or else as the file declares, or else as UTF-8."""
    marked = next((e for e in _MARKED_ENCODINGS if data.startswith("\ufeff".encode(e))), None)
    if not marked and b"\0" in data:
        raise UserError(f"{name} is not text, or is UTF-16 without a byte-order mark")
    if not declared or declared.lower().startswith("utf"):  # UTF-16 cannot be declared in ASCII
        declared = "utf-8"
    encoding = marked or declared
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise UserError(f"{name} declares the unknown encoding {encoding}") from None
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding).count("\n") + 1
        problem = f"not {codecs.lookup(encoding).name.upper()}; save the file as UTF-8"
        raise UserError(f"{name}, line {line}: {problem}") from None
    newline = "\r\n" if 2 * text.count("\r\n") > text.count("\n") else "\n"
    if "\r" in text and "\n" not in text:
        newline = "\r"
    text = text.replace("\r\n", "\n").replace(newline, "\n")
    return Saved(text, encoding, newline, bool(marked))


def edited(lines: list[str], edits: list[Edit]) -> str:
    """Return the text of these lines after the edits, which must not overlap."""
    kept, done = [], 0
    for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
        kept += lines[done:start] + new
        done = end
    return "\n".join(kept + lines[done:])
