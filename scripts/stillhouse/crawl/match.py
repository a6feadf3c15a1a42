"""Find the pages that translate each other: by `hreflang`, by URL, or else by content."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from w3lib.url import canonicalize_url

from stillhouse.align.mine import mutual_neighbours
from stillhouse.align.side import spelling_vectors
from stillhouse.crawl.extract import Page
from stillhouse.crawl.markers import split_marker
from stillhouse.embed.encoder import Encoder
from stillhouse.embed.vectors import Vectors, unit
from stillhouse.text.languages import base_language, closest

_OPENING_CHARACTERS = 2000
_EMBEDDED_PARAGRAPHS, _EMBEDDED_CHARACTERS = 3, 200
_SPELLING_WIDTH = 2048
_DAMPING = 5  # keeps pages that share only a few letters from looking alike
_THRESHOLDS = {
    False: (0.3, 1.55),
    True: (0.6, 1.1),
}  # cosine and margin, without and with an encoder
_FEW_SITES = 10  # up to this many are searched together, as each language may have its domain


class Summary(NamedTuple):
    """The parts of a page that matching needs."""

    url: str
    site: str
    alternates: dict[str, str]
    opening: list[str]

    @classmethod
    def of(cls, page: Page) -> "Summary":
        opening = "\n".join(page.paragraphs)[:_OPENING_CHARACTERS].split("\n")
        return cls(page.url, page.site, page.alternates, opening)


Summaries = dict[int, Summary]  # by the page's number
Match = tuple[int, int]


def match_pages(
    sides: Sequence[Summaries], langs: Sequence[str], encoder: Encoder | None
) -> Iterator[tuple[str, Match]]:
    """Yield each pair of pages with the method that found it. A page has at most one partner."""
    first, second = map(dict, sides)
    methods = {
        "hreflang": lambda: _by_hreflang(first, second, langs),
        "URL": lambda: _by_url(first, second, langs),
        "content": lambda: _by_content(first, second, encoder),
    }
    for method, matches in methods.items():
        for one, other in list(matches()):
            if one in first and other in second:
                del first[one], second[other]
                yield method, (one, other)


def _by_hreflang(first: Summaries, second: Summaries, langs: Sequence[str]) -> Iterator[Match]:
    """Match pages by their `hreflang` links, those that name each other first.

    Many language menus lead to the home page, so a page that several others name is no match.
    """

    def claims(pages: Summaries, others: Summaries, lang: str) -> set[Match]:
        """Return the pairs in which a page names one of `others` as its version in `lang`."""
        by_url = {canonicalize_url(page.url): number for number, page in others.items()}
        return {
            (number, by_url[address])
            for number, page in pages.items()
            for url, code in page.alternates.items()
            if base_language(code) == base_language(lang)
            and (address := canonicalize_url(url)) in by_url
        }

    forward = claims(first, second, langs[1])
    backward = {(one, other) for other, one in claims(second, first, langs[0])}
    yield from sorted(forward & backward)
    for claimed, side in ((forward, 1), (backward, 0)):
        claimants = Counter(match[side] for match in claimed)
        yield from sorted(match for match in claimed if claimants[match[side]] == 1)


def _by_url(first: Summaries, second: Summaries, langs: Sequence[str]) -> Iterator[Match]:
    """Match pages whose URLs differ only in their language markers."""

    def by_rest(side: Summaries, lang: str) -> dict[str, int]:
        variants: dict[str, dict[str, int]] = defaultdict(dict)
        for number, page in side.items():
            marked = split_marker(page.url, langs)
            variants[marked.rest].setdefault(marked.code, number)
        return {
            rest: codes[closest(lang, tuple(codes)) or min(codes)]
            for rest, codes in variants.items()
        }

    ones, others = by_rest(first, langs[0]), by_rest(second, langs[1])
    return ((number, others[rest]) for rest, number in ones.items() if rest in others)


def _by_content(first: Summaries, second: Summaries, encoder: Encoder | None) -> Iterator[Match]:
    """Match pages whose openings are each other's nearest neighbours."""
    few = len({page.site for side in (first, second) for page in side.values()}) <= _FEW_SITES
    groups: dict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for which, side in enumerate((first, second)):
        for number, page in side.items():
            if any(page.opening):
                groups["" if few else page.site][which].append(number)
    least_cosine, least_margin = _THRESHOLDS[bool(encoder)]
    for ones, others in filter(all, groups.values()):
        openings = [[first[n].opening for n in ones], [second[n].opening for n in others]]
        for one, other, cosine, margin in mutual_neighbours(*_vectors(openings, encoder)):
            if cosine >= least_cosine and margin >= least_margin:
                yield ones[one], others[other]


def _vectors(sides: list[list[list[str]]], encoder: Encoder | None) -> list[Vectors]:
    texts = [[" ".join(opening) for opening in side] for side in sides]
    vectors = [unit(side, _DAMPING) for side in spelling_vectors(texts, _SPELLING_WIDTH)]
    if not encoder:
        return vectors
    for which, side in enumerate(sides):
        picked = [
            sorted(page, key=lambda text: len(text) < 80)[:_EMBEDDED_PARAGRAPHS] for page in side
        ]
        embedded = encoder.embed([text[:_EMBEDDED_CHARACTERS] for page in picked for text in page])
        meaning = unit(np.add.reduceat(embedded, np.cumsum([0, *map(len, picked[:-1])])))
        vectors[which] = unit(np.hstack([vectors[which] / 2, meaning]))
    return vectors
