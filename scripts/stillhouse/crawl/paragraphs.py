"""Align two pages: paragraphs first, then the sentences within them.

The encoder is slow, so it takes only the stretches that lengths and spelling leave in doubt.
"""

import math
import re
from collections.abc import Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, compress, groupby
from typing import NamedTuple

from stillhouse.align.path import Link, align, length_ratio
from stillhouse.align.scores import WITH_ENCODER, WITHOUT_ENCODER
from stillhouse.align.side import sides_of
from stillhouse.corpus.overlap import match_key
from stillhouse.corpus.rules import length
from stillhouse.crawl.extract import Page
from stillhouse.embed.encoder import Encoder
from stillhouse.text.sentences import sentences_or_clauses

UNTRANSLATED, NO_PARTNER = "untranslated", "no partner"
_WORD = re.compile(r"\w+")
_COPIED_SHARE = 0.75  # of the words of the side that has fewer
_SAMPLED_PAIRS, _SAMPLED_LENGTH, _LEAST_COSINE = 2, 100, 0.5
_MOST_LENGTH_RATIO = 1.5  # of two sentences' lengths, against the pages' own
_MOSTLY_EVEN = 0.7
_LEAST_EVEN_SHARE = 0.45  # of the paragraphs, in pages that are aligned without an encoder
# Text without a partner is far commoner on the web than in a translated book.
_WITH_ENCODER = WITH_ENCODER._replace(bonus=-0.6)


class Aligned(NamedTuple):
    """A pair or, if `dropped` gives a reason, the sentences of each side that make none."""

    sides: Sequence[Sequence[str]]
    dropped: str | None = None


class _Paragraph(NamedTuple):
    sentences: list[str]
    foreign: bool


@dataclass(frozen=True)
class _Stretch:
    """Paragraphs of each page that belong together, and the links between their sentences."""

    paragraphs: list[Sequence[_Paragraph]]
    links: list[list[list[str]]]

    @cached_property
    def is_copy(self) -> bool:
        texts = [" ".join(s for p in side for s in p.sentences) for side in self.paragraphs]
        foreign = any(side and all(p.foreign for p in side) for side in self.paragraphs)
        return foreign or _is_copy(texts)

    def evenness(self, ratio: float) -> float:
        """Return the share of links that join two single sentences of similar length.

        It is 0 unless the stretch has one paragraph on each side.
        """
        if not _one_to_one(self.paragraphs):
            return 0
        single = filter(_one_to_one, self.links)
        sizes = [(length(other[0]) + 20) / (length(one[0]) * ratio + 20) for one, other in single]
        return sum(1 / _MOST_LENGTH_RATIO < size < _MOST_LENGTH_RATIO for size in sizes) / len(
            self.links
        )


def _one_to_one(sides: Iterable[Sized]) -> bool:
    return all(len(side) == 1 for side in sides)


def _is_copy(texts: Sequence[str]) -> bool:
    """Tell whether one text is mostly the other, left untranslated."""
    if match_key(texts[0]) == match_key(texts[1]):
        return True
    words = [set(_WORD.findall(text.lower())) for text in texts]
    # Plain words only: names, numbers and code stay as they are in a translation too.
    plain = [{w for w in text.split() if w.isalpha() and w.islower()} for text in texts]
    return any(
        len(plain[side]) >= 4
        and len(plain[side] & words[1 - side]) >= _COPIED_SHARE * len(plain[side])
        and _COPIED_SHARE * len(plain[side]) > len(plain[1 - side]) * 0.5
        for side in (0, 1)
    )


def paragraphs_of(page: Page) -> list[_Paragraph]:
    foreign = set(page.foreign)
    return [
        _Paragraph(sentences_or_clauses(text, page.lang) or [text], number in foreign)
        for number, text in enumerate(page.paragraphs)
    ]


def unpaired(sides: Sequence[Sequence[_Paragraph]]) -> Iterator[Aligned]:
    """Drop all sentences of these paragraphs, as untranslated or as having no partner."""
    for foreign, reason in ((False, NO_PARTNER), (True, UNTRANSLATED)):
        found = [[s for p in side if p.foreign == foreign for s in p.sentences] for side in sides]
        if any(found):
            yield Aligned(found, reason)


def align_page_pair(pages: Sequence[Page], encoder: Encoder | None) -> Iterator[Aligned]:
    """Align two pages. Each of their sentences is in exactly one result."""
    sides = list(map(paragraphs_of, pages))
    stretches, ratio = _stretches(sides, None)
    evenness = [1 if stretch.is_copy else stretch.evenness(ratio) for stretch in stretches]
    if encoder:
        even = [share == 1 for share in evenness]
        fine = _mean_the_same(list(compress(stretches, even)), encoder)
        stretches = list(_realigned(stretches, [fine and e for e in even], ratio, encoder))
    elif not _look_parallel(evenness, sides):
        yield from unpaired(sides)
        return
    for stretch in stretches:
        yield from _outcomes(stretch)


def _outcomes(stretch: _Stretch) -> Iterator[Aligned]:
    if not all(stretch.paragraphs):
        yield from unpaired(stretch.paragraphs)
        return
    for link in stretch.links:
        copied = stretch.is_copy or (all(link) and _is_copy([" ".join(side) for side in link]))
        yield Aligned(link, UNTRANSLATED if copied else None if all(link) else NO_PARTNER)


def _look_parallel(evenness: list[float], sides: Sequence[Sequence[_Paragraph]]) -> bool:
    """Tell whether enough paragraphs are even for the pages to be translations."""
    paragraphs = math.sqrt(len(sides[0]) * len(sides[1]))
    return sum(share >= _MOSTLY_EVEN for share in evenness) >= _LEAST_EVEN_SHARE * paragraphs


def _mean_the_same(even: list[_Stretch], encoder: Encoder) -> bool:
    """Check a few pairs with the encoder, as pages from one template can be even by chance."""
    links = [link for stretch in even if not stretch.is_copy for link in stretch.links]
    tried = sorted(links, key=lambda link: abs(length(link[0][0]) - _SAMPLED_LENGTH))
    lines = [side[0] for link in tried[:_SAMPLED_PAIRS] for side in link]
    return not lines or bool(encoder.cosines(lines[::2], lines[1::2]).min() >= _LEAST_COSINE)


def _realigned(
    stretches: list[_Stretch], sure: list[bool], ratio: float, encoder: Encoder
) -> Iterator[_Stretch]:
    """Align again, with the encoder, the text between the stretches that are sure."""
    whole = [True, *(_one_to_one(s.paragraphs) for s in stretches), True]
    # Next to a missing or merged paragraph, an even stretch may be so by chance.
    settled = [sure[n] and (s.is_copy or all(whole[n : n + 3])) for n, s in enumerate(stretches)]
    for is_settled, group in groupby(zip(stretches, settled, strict=True), lambda item: item[1]):
        run = [stretch for stretch, _ in group]
        sides = [[p for stretch in run for p in stretch.paragraphs[side]] for side in (0, 1)]
        yield from run if is_settled else _stretches(sides, encoder, ratio)[0]


def _stretches(
    paragraphs: Sequence[Sequence[_Paragraph]], encoder: Encoder | None, ratio: float | None = None
) -> tuple[list[_Stretch], float]:
    """Return the aligned paragraphs, and the ratio of the second page's length to the first's."""
    if not all(paragraphs):
        return [_Stretch(list(paragraphs), [])], ratio or 1
    texts = [[s for paragraph in side for s in paragraph.sentences] for side in paragraphs]
    starts = [[0, *accumulate(len(p.sentences) for p in side)] for side in paragraphs]
    sides, weights = sides_of(texts, encoder), _WITH_ENCODER if encoder else WITHOUT_ENCODER
    blocks = [side.summed(at[:-1]) for side, at in zip(sides, starts, strict=True)]
    # Translators keep paragraphs far more often than sentences.
    links = align(blocks[0], blocks[1], weights._replace(merge=weights.merge + 0.2), ratio)
    ratio = ratio or length_ratio(blocks[0], blocks[1], links)

    def stretch(link: Link) -> _Stretch:
        spans = [
            slice(at[part.start], at[part.stop]) for at, part in zip(starts, link, strict=True)
        ]
        lines = [side[span] for side, span in zip(texts, spans, strict=True)]
        inner = [(range(len(lines[0])), range(len(lines[1])))]
        if all(lines) and (min(map(len, lines)) > 1 or not _one_to_one(link)):
            inner = align(sides[0].part(spans[0]), sides[1].part(spans[1]), weights, ratio)
        return _Stretch(
            [side[part.start : part.stop] for side, part in zip(paragraphs, link, strict=True)],
            [[lines[0][a.start : a.stop], lines[1][b.start : b.stop]] for a, b in inner],
        )

    return list(map(stretch, links)), ratio
