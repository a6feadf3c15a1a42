"""Read an HTML page's paragraphs, its declared language and the links to its translations."""

import re
from contextlib import suppress
from typing import Any
from urllib.parse import urldefrag, urljoin

from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.html import HTMLTree

Tree = Any
# Navigation, page furniture and code.
_NOT_PROSE = [
    *(
        "nav",
        "footer",
        "body > header",
        "pre",
        "select",
        "button",
        "[hidden]",
        "[aria-hidden=true]",
    ),
    *("[role=navigation]", "[role=banner]", "[role=contentinfo]", "[role=search]", "[role=dialog]"),
    *("#footer", ".footer", "#nav", ".nav", ".navbar", "#menu", ".menu", ".breadcrumb", "rt", "rp"),
    *("div[id*=cookie i]", "div[class*=cookie i]"),
]
_LISTS = ("ul", "ol", "dl", "table")
MAX_TAGS, MAX_DEPTH = 100_000, 256
_MOST_LINK_SHARE = 0.9  # a block with more of its text in links is navigation
# A page that a script is to fill holds a word such as "Loading", or asks for JavaScript.
_PLACEHOLDER_BYTES, _NOTICE_BYTES = 25, 300
_EMPTY_APP = "#root:empty, #app:empty, #__next:empty, #__nuxt:empty, app-root"


def parse(text: str) -> Tree | None:
    """Parse a page, or return None past the limits: time grows with the square of the depth."""
    if text.count("<") > MAX_TAGS:
        return None
    tree: Tree = HTMLTree.parse(text)
    return None if tree.document.query_selector(" > ".join("*" * MAX_DEPTH)) else tree


def declared_language(tree: Tree) -> str:
    root = tree.document.query_selector("html")
    declared = root.getattr("lang") or root.getattr("xml:lang")
    return str(declared or (tree.body and tree.body.getattr("lang")) or "").strip()


def alternates_of(tree: Tree, url: str) -> dict[str, str]:
    """Return the language code of each address that the page gives with `hreflang`."""
    found = {}
    base = tree.document.query_selector("base[href]")
    for link in tree.document.query_selector_all("link[hreflang][href], a[hreflang][href]"):
        with suppress(ValueError):  # not an address
            whole = urljoin(urljoin(url, base["href"]) if base else url, link["href"].strip())
            found[urldefrag(whole).url] = link["hreflang"].strip()
    return found


def is_built_by_script(tree: Tree) -> bool:
    """Tell whether the page is an empty shell, which gets its text from JavaScript."""
    if not tree.body or not tree.document.query_selector("script:not([type*=json])"):
        return False
    text = extract_plain_text(tree, alt_texts=False, preserve_formatting=False)
    expects_script = "javascript" in text.lower() or tree.body.query_selector(_EMPTY_APP)
    return len(text.encode()) < (_NOTICE_BYTES if expects_script else _PLACEHOLDER_BYTES)


def paragraphs_of(tree: Tree) -> list[str]:
    """Return the page's blocks of prose. This hides the lists of links in `tree`."""
    if not tree.body:
        return []
    for block in list(tree.body.query_selector_all("li, dt, dd, td, p")):
        inline = [child for child in block.child_nodes if child.tag not in _LISTS]
        links = [link for child in inline for link in _links_in(child)]
        if links and _size(links) > _MOST_LINK_SHARE * _size(inline):
            for link in links:
                link.setattr("hidden", "")
    text = extract_plain_text(
        tree, list_bullets=False, alt_texts=False, skip_elements=_NOT_PROSE, comments=False
    )
    return re.split(r"\n|\t\t", text)


def _links_in(node: Any) -> list[Any]:
    if node.tag == "a":
        return [node] * node.hasattr("href")
    return [] if node.tag.startswith(("#", "!")) else list(node.query_selector_all("a[href]"))


def _size(nodes: list[Any]) -> int:
    return sum(len(node.text.strip()) for node in nodes)
