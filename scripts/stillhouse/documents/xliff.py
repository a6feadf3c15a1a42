"""Translate XLIFF 1.2 and 2.0."""

import re
from collections.abc import Iterator
from copy import deepcopy
from xml.sax.saxutils import escape

from lxml import etree

from stillhouse.corpus.formats.markup import (
    NATIVE_CODE,
    SAFE_PARSING,
    XML_LANG,
    Element,
    inherited,
    invalid_xml,
    local_name,
)
from stillhouse.documents.catalogues import (
    ICU_CHOICE,
    check_language,
    report,
    warn_of_unnamed_language,
)
from stillhouse.documents.inline import Edge, Part, Tag, Text, collapsed, nested, plain, written
from stillhouse.documents.layout import translate_lines
from stillhouse.documents.saved import Saved, decode
from stillhouse.documents.segments import SegmentTranslator
from stillhouse.errors import UserError

_XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_ENCODING = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)""")
_DECLARATION = re.compile(r"\s*(<\?xml\s[^>]*>\s*)?")
_INDENTED_LINE = re.compile(r"(?<!\s) *\n[ \t]+")
_STARTS, _ENDS = ("bpt", "bx", "sc", "sm"), ("ept", "ex", "ec", "em")
_UNTRANSLATED = ("new", "needs-translation", "initial")
_FOR_REVIEW_1 = {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}
_FOR_REVIEW_2 = {"state": "translated", "subState": "stillhouse:needs-review"}


def translate(data: bytes, name: str, translator: SegmentTranslator) -> bytes:
    """Fill in the missing targets, and mark them for review."""
    saved, declaration, root = _read(data, name)
    version_2 = root.get("srcLang") is not None or root.get("version", "").startswith("2")
    keys = ("srcLang", "trgLang") if version_2 else ("source-language", "target-language")
    for element in [root] if version_2 else root.iterfind("{*}file"):
        check_language(name, "from", element.get(keys[0]), translator.source)
        check_language(name, "into", element.get(keys[1]), translator.target)
        if not element.get(keys[1]):
            if any(map(_has_content, element.iter("{*}target"))):
                warn_of_unnamed_language(name, translator.target)
            element.set(keys[1], translator.target_tag)
    wanted, left = [], []
    for unit in _units(root):
        for target in unit.iterfind("{*}target"):
            if _has_content(target):
                check_language(name, "into", target.get(XML_LANG), translator.target)
        if inherited(unit, "translate") == "no":
            continue
        for source in _untranslated(unit):
            if ICU_CHOICE.search(plain(text := _text(source))):
                left.append(source.sourceline)
            else:
                wanted.append((unit, source, text))
    translations = translate_lines([text for *_, text in wanted], translator)
    for (unit, source, _), translation in zip(wanted, translations, strict=True):
        _fill(_target_of(unit, source, create=True), translation)
        target = unit.find("{*}target")
        (unit if version_2 else target).attrib.update(_FOR_REVIEW_2 if version_2 else _FOR_REVIEW_1)
        if unit.get("approved"):
            unit.set("approved", "no")
        if target.get(XML_LANG):
            target.set(XML_LANG, inherited(unit, keys[1]))
    report(name, len(wanted), left)
    ending = saved.text[len(saved.text.rstrip()) :]
    return saved.encode(declaration + etree.tostring(root.getroottree(), encoding=str) + ending)


def reviewed(data: bytes, name: str) -> set[str]:
    """Return the translations in a file that do not carry our mark for review."""
    if b"<target" not in data.replace(b"\0", b""):
        return set()
    return {
        "".join(target.itertext())
        for unit in _units(_read(data, name)[2])
        for target in unit.iterfind("{*}target")
        if _has_content(target)
        and not _FOR_REVIEW_1.items() <= dict(target.attrib).items()
        and not _FOR_REVIEW_2.items() <= dict(unit.attrib).items()
    }


def _read(data: bytes, name: str) -> tuple[Saved, str, Element]:
    """Return the saved text, its XML declaration, and its root element."""
    declared = _ENCODING.match(data)
    saved = decode(data, name, declared[1].decode() if declared else None)
    start = "".join(_DECLARATION.findall(saved.text[:500])[:1])
    parser = etree.XMLParser(encoding="utf-8", strip_cdata=False, **SAFE_PARSING)
    try:
        root = etree.fromstring(saved.text.lstrip().encode(), parser)
    except etree.XMLSyntaxError as error:
        raise invalid_xml(name, error) from None
    if local_name(root) != "xliff":
        raise UserError(f"{name} is not XLIFF: it begins with <{local_name(root)}>")
    return saved, start, root


def _units(root: Element) -> Iterator[Element]:
    """Yield each element that has a source and may have a target."""
    units = root.iter("{*}trans-unit", "{*}segment")
    return (unit for unit in units if unit.find("{*}source") is not None)


def _untranslated(unit: Element) -> Iterator[Element]:
    """Yield the source, or each segment of it, that has no translation."""
    target = unit.find("{*}target")
    segments = unit.findall("{*}seg-source//{*}mrk[@mtype='seg']")
    if target is not None and _has_content(target) and target.find(".//{*}mrk[@mid]") is None:
        segments = []  # it was translated as a whole
    for source in segments or [unit.find("{*}source")]:
        if not _has_content(source):
            continue
        found = _target_of(unit, source)
        if found is None:
            missing = target is None or not _has_content(target)
        else:  # some tools begin with a copy of the source
            is_copy = list(found.itertext()) == list(source.itertext())
            missing = not _has_content(found) or (
                is_copy and inherited(found, "state") in _UNTRANSLATED
            )
        if missing:
            yield source


def _has_content(element: Element) -> bool:
    codes = (each for each in element.iterdescendants() if local_name(each) in NATIVE_CODE)
    return any(text.strip() for text in element.itertext()) or next(codes, None) is not None


def _target_of(unit: Element, source: Element, create: bool = False) -> Element | None:
    """Find the element that holds a source's translation, or with `create` make it."""
    target = unit.find("{*}target")
    if target is None and create:
        last = [child for child in unit if local_name(child) in ("source", "seg-source")][-1]
        target = unit.makeelement(last.tag.removesuffix(local_name(last)) + "target")
        last.addnext(target)
        target.tail, last.tail = last.tail, unit.text
        if space := last.get(_XML_SPACE):
            target.set(_XML_SPACE, space)
    if target is None or local_name(source) == "source":
        return target
    segmented = unit.find("{*}seg-source")
    if create and not _has_content(target):
        target.text, target[:] = segmented.text, map(deepcopy, segmented)
    return next(
        (mark for mark in target.iter("{*}mrk") if mark.get("mid") == source.get("mid")), None
    )


def _text(element: Element) -> Text:
    """Read a source. Indented lines run on, unless its spaces are to be preserved."""
    text = _content(element)
    return text if inherited(element, _XML_SPACE) == "preserve" else collapsed(text, _INDENTED_LINE)


def _content(element: Element) -> list[Part]:
    pieces: list[Part | Edge] = [element.text or ""]
    for child in element:
        pieces += [_inline(child), child.tail or ""]
    return nested(pieces, _pair)


def _inline(element: Element) -> Tag | Edge:
    kind, markup = local_name(element), etree.tostring(element, encoding=str, with_tail=False)
    if kind in _STARTS + _ENDS:
        name = next(filter(None, map(element.get, ("startRef", "rid", "i", "id"))), "")
        return Edge(markup, name, kind in _STARTS)
    protected = element.get("translate") == "no" or element.get("mtype") == "protected"
    if kind in ("g", "pc", "mrk") and not protected and not markup.endswith("/>"):
        start, end = markup[: markup.index(">") + 1], markup[markup.rindex("<") :]
        return Tag(start, _content(element), end)
    is_word = protected or kind in ("ph", "x")
    return Tag(markup, is_word=is_word, ordered=kind == "it")


def _pair(start: str, content: Text, end: str) -> Tag:
    if ' translate="no"' in start:
        return Tag(start + written(content, escape) + end, is_word=True)
    return Tag(start, content, end)


def _fill(target: Element, text: Text) -> None:
    markup = written(text, lambda string: escape(string, {"\r": "&#13;"}))
    parsed = etree.fromstring(f"<target>{markup}</target>")
    target.text, target[:] = parsed.text, parsed
