"""Cheap evidence on whether two lines translate each other, for a block of pairs at a time.

Whatever differs between languages, such as length or the use of capitals, is measured against
what is usual in the block.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from stillhouse.corpus import characters as kind
from stillhouse.corpus.characters import Numbers
from stillhouse.corpus.language_judge import Evidence
from stillhouse.corpus.lexicon import Links, link_words
from stillhouse.corpus.sides import Side

Table = NDArray[np.float32]  # a row for each feature, a column for each pair
_DOUBT = 20  # pairs; what is usual in a smaller block says little about its languages
_COMPARED_KINDS = [kind.UPPER, *kind.KINDS[kind.DIGIT :]]
_WORD_KINDS = 4  # capitalised words, other words, numbers, punctuation
_WORD_KIND = np.array([0, 1, 1, 2, *[3] * (len(kind.KINDS) - kind.SPACE)])
_PARTS = 4  # of a line


def features(sides: Sequence[Side], languages: Sequence[Evidence]) -> tuple[Table, Table]:
    """The evidence from the first side, and from the second."""
    links = link_words(sides[0].words, sides[1].words)
    first, second = (
        np.vstack(
            [
                *_shape(sides[n], sides[1 - n]),
                *_coverage(sides[n], sides[1 - n], links[n]),
                *_language(languages[n]),
            ],
            dtype=np.float32,
        )
        for n in (0, 1)
    )
    return first, second


def _centred(values: Numbers) -> Numbers:
    """How far each value is from the block's mean."""
    return np.asarray(values - values.sum(-1, keepdims=True) / (values.shape[-1] + _DOUBT))


def _standardised(values: Numbers) -> Numbers:
    """That distance in the block's standard deviations."""
    centred = _centred(values)
    variance = (centred**2).mean(-1, keepdims=True) + 1e-3 + 1 / values.shape[-1]
    return np.asarray(centred / np.sqrt(variance))


def _shape(side: Side, other: Side) -> Iterator[Numbers]:
    """Lengths, and the counts of each kind of character."""
    text, other_text = side.words.characters, other.words.characters
    size, doubt = text.size, text.size / (text.size + _DOUBT)
    lengths = np.log(text.lengths)
    ratio = lengths - np.log(other_text.lengths)
    usual = np.median(ratio)
    ratio -= usual * doubt
    mean_length = (lengths + np.log(other_text.lengths) + abs(usual)) / 2
    scaled = ratio * np.exp(mean_length / 2 - 2)
    yield from (mean_length, ratio, abs(ratio), abs(scaled), np.full(size, doubt))
    yield (abs(scaled) / (np.median(abs(scaled)) + 0.02 + 1 - doubt)).clip(max=12)
    counts, others = text.counts.T, other_text.counts.T
    spaces = _centred(np.log(counts[kind.SPACE] / others[kind.SPACE]))
    yield from (spaces, abs(spaces) / (abs(spaces).mean() + 0.05))
    yield np.sqrt(counts[_COMPARED_KINDS[2:]] / text.lengths)
    yield np.sqrt(counts[[kind.UPPER, kind.DIGIT]] / text.lengths)
    counts, others = counts[_COMPARED_KINDS], others[_COMPARED_KINDS]
    others = others * (counts.sum(1, keepdims=True) + 20) / (others.sum(1, keepdims=True) + 20)
    yield _centred(abs(counts - others) / (counts + others + 1))
    yield _centred(1.0 * (text.first_kind == other_text.first_kind))
    yield _centred(1.0 * (text.last_kind == other_text.last_kind))
    yield _centred(1.0 * np.array([text.first_kind == kind.UPPER, text.last_kind == kind.STOP]))
    # A line that the block pairs with several different lines is likely wrong in some of them.
    partners = Counter(line for line, _ in set(zip(side.lines, other.lines, strict=True)))
    yield np.log([partners[line] for line in side.lines]).clip(max=2)


def _coverage(side: Side, other: Side, links: Links) -> Iterator[Numbers]:
    """How much of a line the other side accounts for, by copies, cognates and translations."""
    words, size = side.words, side.words.size
    copied, alike = side.counterparts >= 0, words.resemblance(other.words)
    word_kind = _WORD_KIND[words.kind]
    alike = np.where(word_kind < 2, (alike * 2 - 0.5).clip(0, 1), copied)
    covered = np.maximum(alike, (links.found * 1.5).clip(max=1))

    def sums(group: NDArray[np.integer], groups: int, *values: Numbers | None) -> list[Numbers]:
        cell = group * size + words.line
        totals = (np.bincount(cell, each, groups * size) for each in values)
        return [np.asarray(total, float).reshape(groups, size) for total in totals]

    total, same, similar, linked = sums(word_kind, _WORD_KINDS, None, 1.0 * copied, alike, covered)
    yield from (np.log1p(same), np.log1p(total - same), same / total.clip(1))
    yield from (np.log1p((total - similar)[:2].clip(0)), similar[:2] / total[:2].clip(1))
    for found in (similar, linked):  # the words found, less those that such a line usually has
        rate = (found.sum(1, keepdims=True) + 1) / (total.sum(1, keepdims=True) + 2)
        yield (found - rate * total) / np.sqrt(rate * (1 - rate) * total + 0.5)
    yield np.broadcast_to(rate, total.shape)
    count = total.sum(0)
    yield _standardised(linked.sum(0) / (count + 1))
    # A line that goes on where its translation has ended has a part that is not covered.
    part = (words.place * _PARTS).astype(np.int64)
    excess = covered - rate[word_kind, 0]
    number, surplus = sums(part, _PARTS, None, excess)
    by_part = surplus / np.sqrt(number + 1)
    yield from (by_part[0], by_part[-1], by_part.min(0), by_part.max(0))
    strong, missed = links.found**2, (links.possible - links.found) * links.possible**2
    found, lost = words.by_line(strong), words.by_line(missed)
    yield from (np.log1p(found), np.log1p(lost), _standardised(found / (count + 2)))
    yield _standardised((found + 0.2) / (found + lost + 0.4))
    yield np.log1p(words.by_line((links.possible > 0.6) & (covered < 0.5)))
    letters = words.length * words.alphabetic
    yield _centred(words.by_line(letters * covered) / (words.by_line(letters) + 2))
    yield np.log1p(words.by_line(letters * (1 - covered)))
    # The longest stretch, and those at either end, in which no word is accounted for.
    sure = np.flatnonzero((covered > 0.6) & (word_kind < 3))
    line, place = words.line[sure], words.place[sure]
    first, last = np.diff(line, prepend=-1) != 0, np.diff(line, append=size) != 0
    stretches = np.ones((3, size))
    stretches[0, line[first]], stretches[1, line[last]] = place[first], 1 - place[last]
    stretches[2] = stretches[1]
    np.maximum.at(stretches[2], line, np.where(first, place, np.diff(place, prepend=0)))
    yield _centred(np.log1p(stretches * words.characters.lengths / 10))
    # Copied words keep their places in a translation.
    at = np.flatnonzero(copied & (word_kind < 3))
    moved = words.place[at] - other.words.place[side.counterparts[at]]
    anchors = np.bincount(words.line[at], minlength=size) + 1
    for values in (moved, abs(moved)):
        yield np.bincount(words.line[at], values, size) / anchors


def _language(evidence: Evidence) -> Iterator[Numbers]:
    chances, spelt, recognised = evidence.chances, evidence.spelt, evidence.recognised
    yield from (chances.expected, _centred(np.log(chances.expected + 0.02)))
    yield from (chances.partner * recognised, _centred(chances.partner), evidence.surprise)
    yield from (chances.likeliest_other * recognised, np.full(len(chances.long), recognised))
    yield from (spelt.oddness.clip(-3, 8), np.log1p(spelt.letters), _centred(spelt.astray))
    yield from (spelt.leaning.clip(-1, 1), _standardised(spelt.leaning))
    yield from (spelt.copy_oddness.clip(-3, 8), _centred(spelt.rarity))
    yield evidence.surprise**2 * recognised * (1 - chances.expected) ** 8
