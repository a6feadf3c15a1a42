"""TMX, XLIFF, and WMT's XML and SGM."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any
from xml.sax.saxutils import unescape

from lxml import etree

from stillhouse.corpus.formats.file import UNNAMED, File, Unit
from stillhouse.errors import UserError
from stillhouse.text.lines import opened

Element = Any
MAX_UNIT_BYTES = 20_000_000
_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_NATIVE_CODE = {"bpt", "ept", "it", "ph", "ut", "x", "bx", "ex", "sc", "ec"}
_LINE_BREAK = re.compile(r"<br\b|^\s*(\\n|\\line|\\tab)?\s*$", re.IGNORECASE)
_UNFINISHED = {"new", "needs-translation", "needs-work", "rejected"}
_SGM_TAG = re.compile(
    r"<doc\b([^<>]*)>|<seg\b([^<>]*)>((?:(?!</?seg\b).)*+)</seg>", re.IGNORECASE | re.DOTALL
)
_ATTRIBUTE = re.compile(r"""(\w+)=["']?([^"'\s]*)""")


class OtherXml(UserError):
    """XML of a kind that holds no translations."""


def read_xml(file: File, langs: Sequence[str]) -> Iterator[Unit]:
    for element in _unit_elements(file):
        yield from _UNITS[_tag(element)](element)
        element.clear()
        while element.getprevious() is not None:
            del element.getparent()[0]


def _unit_elements(file: File) -> Iterator[Element]:
    """Entities that the file defines are expanded, within libxml2's bounds; nothing is loaded."""
    names = [f"{{*}}{name}" for name in _UNITS]
    safe = {"resolve_entities": "internal", "no_network": True, "load_dtd": False}
    parser = etree.XMLPullParser(tag=names, remove_comments=True, remove_pis=True, **safe)
    held, any_unit = 0, False
    try:
        with opened(file.path, file.name) as stream:
            for chunk in iter(lambda: stream.read(2**16), b""):
                parser.feed(chunk if held or any_unit else chunk.lstrip(b"\r\n "))
                held += len(chunk)
                for _, element in parser.read_events():
                    held, any_unit = 0, True
                    yield element
                if held > MAX_UNIT_BYTES:
                    raise OtherXml(f"{file.name} has no translation in {MAX_UNIT_BYTES:,} bytes")
        root = _tag(parser.close())
    except etree.XMLSyntaxError as error:
        raise UserError(f"{file.name}, line {error.lineno}: not valid XML: {error.msg}") from None
    if not any_unit and root not in ("tmx", "xliff", "dataset"):
        raise OtherXml(f"{file.name} is neither TMX, XLIFF nor WMT XML: it begins with <{root}>")


def _tag(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _inner(element: Element) -> str:
    parts = [element.text or ""]
    for child in element:
        if _tag(child) not in _NATIVE_CODE:
            parts.append(_inner(child))
        elif child.get("ctype", child.get("type")) == "lb" or _LINE_BREAK.search(child.text or "x"):
            parts.append(" ")
        parts.append(child.tail or "")
    return "".join(parts)


def _text(element: Element | None) -> str:
    """The text without the codes of the document that it came from."""
    return "" if element is None else re.sub(r"[ \t\r\n]+", " ", _inner(element)).strip()


def _tmx(unit: Element) -> Iterator[Unit]:
    texts: Unit = {}
    for variant in unit.iterfind("{*}tuv"):
        code = variant.get(_XML_LANG) or variant.get("lang") or UNNAMED
        texts[code] = texts.get(code) or _text(variant.find("{*}seg"))
    yield texts


def _xliff(unit: Element) -> Iterator[Unit]:
    """A `trans-unit` of version 1, or a `unit` of version 2."""
    around = [unit, *unit.iterancestors()]

    def inherited(*names: str) -> str | None:
        return next((e.get(name) for e in around for name in names if e.get(name)), None)

    if inherited("translate") == "no":
        return
    for segment in unit.findall("{*}segment") or [unit]:
        source, target = segment.find("{*}source"), segment.find("{*}target")
        if source is None:
            continue
        texts = {source.get(_XML_LANG) or inherited("source-language", "srcLang") or "en": source}
        if target is not None and target.get("state") not in _UNFINISHED:
            code = target.get(_XML_LANG) or inherited("target-language", "trgLang") or UNNAMED
            texts.setdefault(code, target)
        yield {code: _text(element) for code, element in texts.items()}


def _wmt(document: Element) -> Iterator[Unit]:
    """The source with the first reference in each language. Systems' outputs are left out."""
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


def sgm_segments(file: File) -> dict[tuple[str, str], str]:
    """Each segment by its document and number. Of several references, the first stays."""
    segments: dict[tuple[str, str], str] = {}
    document, lines, size = "", [], 0
    for line in file.lines():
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


def read_sgm(file: File, langs: Sequence[str]) -> Iterator[Unit]:
    return ({langs[0]: text} for text in sgm_segments(file).values())
