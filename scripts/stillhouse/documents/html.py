"""Translate HTML and XHTML."""

import re
from collections.abc import Iterator
from html import escape, unescape
from html.entities import html5
from itertools import groupby
from typing import NamedTuple

from w3lib.encoding import html_body_declared_encoding

from stillhouse.documents.html_tree import BLOCKS, Element, parse
from stillhouse.documents.inline import Part, Tag, collapsed, cut_at, has_words, merged, written
from stillhouse.documents.saved import decode
from stillhouse.documents.segments import SegmentTranslator
from stillhouse.runtime.progress import log
from stillhouse.text.languages import likely_script, same_language

_CODE = set("code kbd samp tt var math pre listing xmp textarea".split())
_NEVER_SHOWN = ("script", "style", "iframe", "noembed")
_ATTRIBUTES = """alt title placeholder label abbr summary aria-label aria-description
    aria-placeholder aria-roledescription aria-valuetext""".split()
_META = re.compile(r"(?i)((og|twitter):)?(description|keywords|title|image:alt)")
_RIGHT_TO_LEFT = ("Arab", "Hebr", "Thaa", "Syrc", "Nkoo", "Adlm", "Rohg", "Mand")
# The tags of a template language, and entities, which may be the page's own.
_OPAQUE = re.compile(r"\{\{[^{}]*\}\}|\{%[^{}]*%\}|\{#[^{}]*#\}|<%[^%]*%>|&[A-Za-z][\w.-]*;")
_SPACES = re.compile(r"[ \t\n\r\f]+")


def translate(data: bytes, name: str, translator: SegmentTranslator) -> bytes:
    """Translate a page's text and labels, and leave its markup as it is written."""
    declared = html_body_declared_encoding(data)
    saved = decode(data, name, declared)
    root = parse(saved.text, name)
    page = _Page(root, name, translator)
    page.translate_attributes()
    page.translate_text()
    if page.html and not declared and data.isascii():  # a browser would not take it for UTF-8
        saved = saved._replace(encoding="ascii")
    return saved.encode(str(root))


class _Scope(NamedTuple):
    """The reasons not to translate, which an element passes on to those inside it."""

    switched_off: bool = False
    foreign: bool = False
    code: bool = False


class _Page:
    """Finds what is to be translated in a page, and changes it in place."""

    def __init__(self, root: Element, name: str, translator: SegmentTranslator) -> None:
        self._translator = translator
        elements = (child for child in root.children if isinstance(child, Element))
        self.html = next((element for element in elements if element.name == "html"), None)
        self._language = (self.html and _language_of(self.html.attributes())) or translator.source
        if not same_language(self._language, translator.source):
            log.warning(f"{name} says that it is in {self._language}, not {translator.source}")
        self._labelled: list[Element] = []  # those whose attributes are translated
        self._worded: dict[Element, None] = {}  # those whose text is, in order
        self._breaks: set[Element] = set()  # those that no sentence runs through
        self._foreign = 0
        self._survey(root, _Scope())
        if self._foreign:
            log.info(f"{name}: {self._foreign:,} elements in other languages stay as they are")

    def _survey(self, element: Element, scope: _Scope) -> bool:
        """Sort an element and those inside it, and tell whether any of them has text to change."""
        attributes = element.attributes()
        if language := _language_of(attributes):
            ours = (self._language, self._translator.source)
            scope = scope._replace(foreign=not any(same_language(language, x) for x in ours))
            self._foreign += scope.foreign
        switch = attributes.get("translate", "inherit").lower()
        if switch == "no" or "notranslate" in attributes.get("class", "").split():
            scope = scope._replace(switched_off=True)
        elif switch in ("yes", ""):
            scope = scope._replace(switched_off=False, code=False)
        if not any(scope) and element.name != "style":  # whose title is the name of a set
            self._labelled.append(element)
        if element.name in _NEVER_SHOWN or (element.name in _CODE and switch not in ("yes", "")):
            scope = scope._replace(code=True)
        if worded := not any(scope):
            self._worded[element] = None
        children = [child for child in element.children if isinstance(child, Element)]
        resumed = sum(self._survey(child, scope) for child in children)
        self._breaks.update(_final_line_breaks(element))
        is_divided = any(map(self._is_break, children)) if worded else resumed
        if element.name in BLOCKS or not element.closed or is_divided:
            self._breaks.add(element)
        return worded or bool(resumed)

    def translate_attributes(self) -> None:
        """Translate labels such as `alt`, and name the new language."""
        wanted = []
        for element in self._labelled:
            attributes = element.attributes()
            for name in _translatable(element.name, attributes):
                if has_words(text := collapsed(_text(attributes.get(name, "")), _SPACES)):
                    wanted.append((element, name, text))
            if element is self.html or (_language_of(attributes) and element in self._worded):
                self._set_language(element, attributes)
        translations = self._translator.translate([text for *_, text in wanted])
        for (element, name, _), translation in zip(wanted, translations, strict=True):
            element.set(name, written(translation, _escape))

    def _set_language(self, element: Element, attributes: dict[str, str]) -> None:
        translator = self._translator
        for name in [name for name in ("lang", "xml:lang") if name in attributes] or ["lang"]:
            element.set(name, translator.target_tag)
        was, now = (
            likely_script(x) in _RIGHT_TO_LEFT for x in (translator.source, translator.target)
        )
        if was != now and attributes.get("dir") != "auto":
            element.set("dir", "rtl" if now else "ltr")

    def translate_text(self) -> None:
        """Translate each run of text and inline elements between two breaks."""
        blocks = [each for each in self._worded if each in self._breaks or not each.start]
        runs = [
            (block, [list(run) for _, run in groupby(block.children, self._is_break)])
            for block in blocks
        ]
        wanted = [
            (run, text)
            for _, block_runs in runs
            for run in block_runs
            if not self._is_break(run[0])
            and has_words(text := collapsed(self._inline(run), _SPACES))
        ]
        translations = self._translator.translate([text for _, text in wanted])
        for (run, _), translation in zip(wanted, translations, strict=True):
            run[:] = [written(translation, _escape)]
        for block, block_runs in runs:
            block.children = [child for run in block_runs for child in run]

    def _is_break(self, child: Element | str) -> bool:
        return child in self._breaks

    def _inline(self, children: list[Element | str]) -> list[Part]:
        parts: list[Part] = []
        for child in children:
            if isinstance(child, str):
                parts += _text(child)
            elif child in self._worded and child.children:
                parts.append(Tag(child.start, self._inline(child.children), child.end))
            else:
                is_word = bool(child.children) and child.name not in _NEVER_SHOWN
                parts.append(Tag(str(child), is_word=is_word))
        return parts


def _language_of(attributes: dict[str, str]) -> str:
    code = (attributes.get("lang") or attributes.get("xml:lang", "")).strip()
    return code if re.fullmatch(r"[\w-]+", code) else ""


def _final_line_breaks(element: Element) -> Iterator[Element]:
    """Yield the `<br>` children after which no sentence goes on in lower case."""
    for child, following in zip(element.children, [*element.children[1:], ""], strict=False):
        if isinstance(child, Element) and child.name == "br":
            runs_on = isinstance(following, str) and following.lstrip()[:1].islower()
            yield from [] if runs_on else [child]


def _translatable(element: str, attributes: dict[str, str]) -> list[str]:
    if element == "meta":
        kind = attributes.get("name") or attributes.get("property", "")
        return ["content"] if _META.fullmatch(kind) else []
    if element == "input" and attributes.get("type", "").lower() in ("button", "reset", "submit"):
        return [*_ATTRIBUTES, "value"]
    return [name for name in _ATTRIBUTES if name in attributes]


def _text(markup: str) -> list[Part]:
    """Decode text as it is written in the page."""
    parts: list[Part] = []
    for piece, is_opaque in cut_at(markup, _OPAQUE):
        if is_opaque and piece[1:] not in html5:
            is_statement = piece.startswith(("{%", "{#", "<%")) and not piece.startswith("<%=")
            parts.append(Tag(piece, is_word=not is_statement, ordered=is_statement))
        else:
            parts.append(unescape(piece))
    return merged(parts)


def _escape(text: str) -> str:
    """Escape text, also against a template language."""
    return re.sub(r"\{(?=[{%#])", "&#123;", escape(text, quote=False)).replace("\xa0", "&#160;")
