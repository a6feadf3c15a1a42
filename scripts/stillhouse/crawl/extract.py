"""Extract the paragraphs of saved pages, and find the language of each page."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from w3lib.encoding import html_to_unicode
from xxhash import xxh3_64_intdigest

from stillhouse.corpus.funnel import Funnel
from stillhouse.corpus.langid import LanguageId
from stillhouse.crawl import html
from stillhouse.crawl.markers import split_marker
from stillhouse.crawl.pages import Saved, saved_pages
from stillhouse.crawl.reasons import JAVASCRIPT, advice
from stillhouse.crawl.robots import NO_INDEX, directives
from stillhouse.errors import UserError
from stillhouse.runtime.progress import log, track
from stillhouse.text.languages import base_language, close_languages, closest
from stillhouse.text.lines import normalise, read_lines, write_lines

PAGES_FILE = "pages.jsonl.zst"
# How much of a page must be in the language that its URL or its markup declares.
_BY_URL, _BY_MARKUP = 0.0, 0.15
_REPEATED_PAGES, _REPEATED_SHARE = 3, 0.3  # a paragraph on this many pages is boilerplate


class Page(NamedTuple):
    url: str
    lang: str
    site: str
    alternates: dict[str, str]
    paragraphs: list[str]
    foreign: list[int]  # the numbers of the paragraphs in another language


def read_pages(path: Path) -> Iterator[Page]:
    return (Page(*json.loads(line)) for line in read_lines(path))


def _write_pages(path: Path, pages: Iterable[Page]) -> int:
    return write_lines(path, (json.dumps(page, ensure_ascii=False) for page in pages))


def extract_pages(
    out: Path, pages: list[Path], langs: list[str], language_id: Path | None = None
) -> None:
    """Write the pages in one of `langs`. Without a model, only URLs and markup tell which."""
    funnel, model = Funnel(), LanguageId(language_id) if language_id else None
    saved = (page for place in pages for page in saved_pages(place, funnel))
    unsorted = out / f"all.{PAGES_FILE}"
    _write_pages(unsorted, _distinct(track(saved, "pages"), langs, model, funnel))
    funnel.count(None, kept := _write_pages(out / PAGES_FILE, _without_boilerplate(unsorted)))
    unsorted.unlink()
    hint = advice(funnel.total(), kept)
    if not kept:
        lost = funnel.summary(samples=True)
        raise UserError(f"no page has text in {' or '.join(langs)}: {lost}. {hint}".strip())
    if hint:
        log.warning(f"many pages could not be read. {hint}")
    funnel.save(out)


def _distinct(
    saved: Iterable[Saved], langs: list[str], model: LanguageId | None, funnel: Funnel
) -> Iterator[Page]:
    seen: set[int] = set()
    for each in saved:
        page = _page(each, langs, model)
        if isinstance(page, str):
            funnel.drop(page, [each.url])
            continue
        hashes = {_hash(page.url, page.lang), _hash(page.site, page.lang, *page.paragraphs)}
        if seen.isdisjoint(hashes):
            seen |= hashes
            yield page
        else:
            funnel.drop("duplicate page", [each.url])


def _hash(*texts: str) -> int:
    return xxh3_64_intdigest("\n".join(texts).encode())


def _page(saved: Saved, langs: list[str], model: LanguageId | None) -> Page | str:
    """Return the extracted page, or the reason to drop it."""
    _, text = html_to_unicode(saved.content_type, saved.body)
    try:
        marked = split_marker(saved.url, langs)
    except ValueError:
        return "not an address"
    declared, alternates, blocks = "", {}, text.split("\n")
    tree = html.parse(text) if saved.is_html else None
    if saved.is_html and tree is None:
        return "page too large"
    if saved.robots_headers is not None and NO_INDEX in directives(tree, saved.robots_headers):
        return "page marked noindex"
    if tree:
        if html.is_built_by_script(tree):
            return JAVASCRIPT
        declared, alternates = html.declared_language(tree), html.alternates_of(tree, saved.url)
        blocks = html.paragraphs_of(tree)
    if not (paragraphs := [block for block in map(normalise, blocks) if block]):
        return "page without text"
    labels = model.labels(paragraphs) if model else [""] * len(paragraphs)
    # What a translator leaves undone is nearly always English.
    unclaimed = [
        (lang, _BY_MARKUP) for lang in langs if any(labels) and base_language(lang) != "en"
    ]
    code = _language(
        paragraphs, labels, [(marked.code, _BY_URL), (declared, _BY_MARKUP), *unclaimed]
    )
    near = (lang for lang in langs if code == base_language(code) in close_languages(lang))
    lang = next((lang for lang in langs if closest(lang, (code,))), None) or next(near, None)
    if not lang:
        return "page in another language" if code else "page in no known language"
    accepted = {"", *close_languages(lang)}
    foreign = [number for number, label in enumerate(labels) if label not in accepted]
    return Page(saved.url, lang, marked.site, alternates, paragraphs, foreign)


def _language(paragraphs: list[str], labels: list[str], claims: list[tuple[str, float]]) -> str:
    """Return the first claimed language that has its least share of the text, or the commonest.

    So a page that is only partly translated still belongs to the language that it claims.
    """
    sizes: Counter[str] = Counter()
    for paragraph, label in zip(paragraphs, labels, strict=True):
        sizes[label] += len(paragraph)
    del sizes[""]
    for code, least in claims:
        found = sum(sizes[language] for language in close_languages(code))
        if code and (not sizes or found > least * sizes.total()):
            return code
    return max(sizes, key=sizes.__getitem__, default="")


def _without_boilerplate(path: Path) -> Iterator[Page]:
    """Drop the paragraphs that many pages of a site share."""
    pages, repeats = Counter[tuple[str, str]](), Counter[int]()
    for page in read_pages(path):
        pages[page.site, page.lang] += 1
        repeats.update({_hash(page.site, page.lang, text) for text in page.paragraphs})
    for page in read_pages(path):
        limit = max(_REPEATED_PAGES, _REPEATED_SHARE * pages[page.site, page.lang])
        counts = (repeats[_hash(page.site, page.lang, text)] for text in page.paragraphs)
        kept, foreign = [n for n, count in enumerate(counts) if count < limit], set(page.foreign)
        yield page._replace(
            paragraphs=[page.paragraphs[number] for number in kept],
            foreign=[new for new, number in enumerate(kept) if number in foreign],
        )
