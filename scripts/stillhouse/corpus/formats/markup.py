"""Read TMX, XLIFF, and WMT's XML and SGM."""

import codecs
import re
from collections.abc import Callable, Iterator
from io import BufferedIOBase
from itertools import chain
from typing import Any
from xml.sax.saxutils import unescape

from lxml import etree

from stillhouse.corpus.formats.bad_rows import BadRows
from stillhouse.corpus.formats.file import UNNAMED, File, Request, Unit
from stillhouse.errors import UserError
from stillhouse.text.lines import DAMAGED, MARK_DAMAGE, opened

Element = Any
MAX_UNIT_BYTES = 20_000_000
XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
SAFE_PARSING = {"resolve_entities": "internal", "no_network": True, "load_dtd": False}
NATIVE_CODE = {"bpt", "ept", "it", "ph", "ut", "x", "bx", "ex", "sc", "ec"}
_LINE_BREAK = re.compile(r"<br\b|^\s*(\\n|\\line|\\tab)?\s*$", re.IGNORECASE)
_SPACES = re.compile(r"[ \t\r\n]+")
_UNFINISHED = {"new", "needs-translation", "needs-work", "rejected"}
_SGM_TAG = re.compile(
    r"<doc\b([^<>]*)>|<seg\b([^<>]*)>((?:(?!</?seg\b).)*+)</seg>", re.IGNORECASE | re.DOTALL
)
_OTHER_ENCODING = re.compile(
    rb"""\s*<\?xml[^>]*encoding\s*=\s*["'](?!utf-?8)|.?.?.?\0""", re.I | re.S
)
# XML forbids control characters, yet translation tools write them.
_CONTROLS_AS_SPACES = bytes(
    32 if byte < 32 and byte not in b"\t\n\r" else byte for byte in range(256)
)
_CONTROL_REFERENCE = re.compile(rb"&#(?:x0*1?[0-9a-fA-F]|0*(?:[12]?[0-9]|3[01]));")
_ATTRIBUTE = re.compile(r"""(\w+)=["']?([^"'\s]*)""")


class OtherXml(UserError):
    """XML of a kind that holds no translations."""


def read_xml(file: File, request: Request) -> Iterator[Unit]:
    for element in _unit_elements(file, request.bad):
        yield from _UNITS[local_name(element)](element)
        element.clear()
        while element.getprevious() is not None:
            del element.getparent()[0]


def _unit_elements(file: File, bad: BadRows) -> Iterator[Element]:
    """Yield each unit's element. The file's own entities are expanded, and nothing is loaded."""
    names = [f"{{*}}{name}" for name in _UNITS]
    parser = etree.XMLPullParser(tag=names, remove_comments=True, remove_pis=True, **SAFE_PARSING)
    held, any_unit = 0, False
    try:
        with opened(file.path, file.name) as stream:
            for chunk in _chunks(stream, file.name, bad):
                parser.feed(chunk if held or any_unit else chunk.lstrip(b"\r\n "))
                held += len(chunk)
                for _, element in parser.read_events():
                    held, any_unit = 0, True
                    yield element
                if held > MAX_UNIT_BYTES:
                    raise OtherXml(f"{file.name} has no translation in {MAX_UNIT_BYTES:,} bytes")
        root = local_name(parser.close())
    except etree.XMLSyntaxError as error:
        raise invalid_xml(file.name, error) from None
    if not any_unit and root not in ("tmx", "xliff", "dataset"):
        raise OtherXml(f"{file.name} is neither TMX, XLIFF nor WMT XML: it begins with <{root}>")


def _chunks(stream: BufferedIOBase, name: str, bad: BadRows) -> Iterator[bytes]:
    """Yield a document's bytes. In UTF-8, controls become spaces and bad bytes may be marked."""
    chunks = iter(lambda: stream.read(2**16), b"")
    first = next(chunks, b"")
    if _OTHER_ENCODING.match(first):
        yield from chain([first], chunks)
        return
    decoder = codecs.getincrementaldecoder("utf-8")(MARK_DAMAGE)
    line, held = 1, b""
    for chunk in chain([first], chunks):
        if bad.allowed:
            text = decoder.decode(chunk)
            if (at := text.find(DAMAGED)) >= 0:
                number = line + text.count("\n", 0, at)
                bad.note(f"{name}, line {number}: not UTF-8; save the file as UTF-8")
            line, chunk = line + chunk.count(b"\n"), text.encode()
        chunk = held + chunk
        cut = chunk.rfind(b"&", -10)  # a reference may go on in the next chunk
        chunk, held = (chunk[:cut], chunk[cut:]) if cut >= 0 else (chunk, b"")
        yield _CONTROL_REFERENCE.sub(b" ", chunk.translate(_CONTROLS_AS_SPACES))
    yield held


def invalid_xml(name: str, error: etree.XMLSyntaxError) -> UserError:
    """Word a parser's error for the user."""
    return UserError(f"{name}, line {error.lineno}: not valid XML: {error.msg}")


def local_name(element: Element) -> str:
    """Return an element's name without its namespace."""
    return str(element.tag).rpartition("}")[2]


def inherited(element: Element, *names: str) -> str | None:
    """Return one of these attributes from the element, or from its nearest ancestor with one."""
    around = chain([element], element.iterancestors())
    return next((each.get(name) for each in around for name in names if each.get(name)), None)


def _inner(element: Element) -> str:
    parts = [element.text or ""]
    for child in element:
        if local_name(child) not in NATIVE_CODE:
            parts.append(_inner(child))
        elif child.get("ctype", child.get("type")) == "lb" or _LINE_BREAK.search(child.text or "x"):
            parts.append(" ")
        parts.append(child.tail or "")
    return "".join(parts)


def _text(element: Element | None) -> str:
    """Return the text without the codes of the document that it came from."""
    text = "" if element is None else _inner(element) if len(element) else element.text or ""
    return (_SPACES.sub(" ", text) if "  " in text or not text.isprintable() else text).strip()


def _tmx(unit: Element) -> Iterator[Unit]:
    texts: Unit = {}
    for variant in unit.iterfind("{*}tuv"):
        code = variant.get(XML_LANG) or variant.get("lang") or UNNAMED
        texts[code] = texts.get(code) or _text(variant.find("{*}seg"))
    yield texts


def _xliff(unit: Element) -> Iterator[Unit]:
    """Read a `trans-unit` of version 1, or a `unit` of version 2."""
    if inherited(unit, "translate") == "no":
        return
    source_code = inherited(unit, "source-language", "srcLang") or "en"
    target_code = inherited(unit, "target-language", "trgLang") or UNNAMED
    for segment in unit.findall("{*}segment") or [unit]:
        source, target = segment.find("{*}source"), segment.find("{*}target")
        if source is None:
            continue
        texts = {source.get(XML_LANG) or source_code: source}
        if target is not None and target.get("state") not in _UNFINISHED:
            texts.setdefault(target.get(XML_LANG) or target_code, target)
        yield {code: _text(element) for code, element in texts.items()}


def _wmt(document: Element) -> Iterator[Unit]:
    """Read the source with the first reference in each language, but no system's output."""
    units: dict[str, Unit] = {}
    for side in (*document.iterfind("src"), *document.iterfind("ref")):
        for segment in side.iter("seg"):
            unit, code = units.setdefault(segment.get("id"), {}), side.get("lang", UNNAMED)
            unit[code] = unit.get(code) or _text(segment)
    yield from units.values()


_UNITS: dict[str, Callable[[Element], Iterator[Unit]]] = {
    "tu": _tmx,
    "trans-unit": _xliff,
    "unit": _xliff,
    "doc": _wmt,
}


def sgm_segments(file: File, bad: BadRows) -> dict[tuple[str, str], str]:
    """Read each segment by its document and number. Of several references, the first stays."""
    segments: dict[tuple[str, str], str] = {}
    document, lines, size = "", [], 0
    for line in file.lines(bad):
        lines.append(line)
        if (size := size + len(line) + 1) > MAX_UNIT_BYTES:
            raise UserError(f"{file.name} is over {MAX_UNIT_BYTES:,} bytes, too large for SGM")
    for tag in _SGM_TAG.finditer("\n".join(lines)):
        attributes = dict(_ATTRIBUTE.findall(tag[1] or tag[2] or ""))
        if tag[3] is None:
            document = attributes.get("docid", "")
        else:
            text = unescape(tag[3].strip(), {"&quot;": '"', "&apos;": "'"})
            segments.setdefault((document, attributes.get("id", str(len(segments)))), text)
    return segments


def read_sgm(file: File, request: Request) -> Iterator[Unit]:
    return ({request.langs[0]: text} for text in sgm_segments(file, request.bad).values())
