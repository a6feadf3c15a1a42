"""Compute what the aligner compares: each sentence's length, spelling and meaning."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stillhouse.corpus.characters import Characters, Counts, Hashes
from stillhouse.corpus.rules import length
from stillhouse.embed.encoder import Encoder
from stillhouse.embed.vectors import Vectors, unit

_SPELLING_WIDTH = 512
_TRIGRAM_WEIGHT = 0.35  # against a whole word
_MEAN_PRIOR = 10  # zero vectors added to a mean, which for a short text is mostly its meaning
Tokens = NDArray[np.int8]  # a sentence's token vectors, of length `TOKEN_SCALE`
TOKEN_SCALE = 127 * 4  # no part of a unit vector of hundreds is much over a quarter


class Side(NamedTuple):
    """One text's sentences. The vector of a run of sentences is the sum of theirs."""

    lengths: NDArray[np.float32]
    spelling: Vectors  # of the words and letter triples that both sides have
    meaning: Vectors  # without an encoder, it has no columns
    tokens: Sequence[Tokens] = ()

    def summed(self, starts: Sequence[int] | Counts) -> "Side":
        """Return a side with one item for each run of sentences that begins at one of `starts`."""
        fields = (self.lengths, self.spelling, self.meaning)
        lengths, spelling, meaning = (np.add.reduceat(field, starts) for field in fields)
        return Side(lengths, spelling, meaning)

    def part(self, span: slice) -> "Side":
        return Side(self.lengths[span], self.spelling[span], self.meaning[span], self.tokens[span])


def sides_of(texts: Sequence[Sequence[str]], encoder: Encoder | None) -> list[Side]:
    """Compute both sides from their sentences. Neither text may be empty."""
    sides = []
    for lines, spelling in zip(texts, spelling_vectors(texts), strict=True):
        lengths = np.array(list(map(length, lines)), np.float32) + 1
        if not encoder:
            sides.append(Side(lengths, spelling, np.zeros((len(lines), 0), np.float32)))
            continue
        meaning, tokens = encoder.embed_with(lines, _tokens)
        # What all sentences of a text have in common tells none of them apart.
        meaning = unit(meaning - meaning.sum(0) / (len(lines) + _MEAN_PRIOR))
        sides.append(Side(lengths, spelling, meaning * lengths[:, None] ** 0.5, tokens))
    return sides


def _tokens(states: Vectors) -> Tokens:
    """Centre and quantise a sentence's token states. An empty one keeps its end mark."""
    words = states[1 : max(len(states) - 1, 2)]
    centred = unit(words - words.mean(0))
    return np.rint(centred * TOKEN_SCALE).clip(-127, 127).astype(np.int8)


def spelling_vectors(texts: Sequence[Sequence[str]], width: int = _SPELLING_WIDTH) -> list[Vectors]:
    """Hash the words and trigrams that both sides have into vectors. Rare ones count most."""
    vectors = [np.zeros((len(lines), width), np.float32) for lines in texts]
    characters = list(map(Characters, texts))
    words = [side.words(marks=True)[:2] for side in characters]
    for items, weight in (
        (words, 1.0),
        ([side.trigrams() for side in characters], _TRIGRAM_WEIGHT),
    ):
        shared, rarity = _rarities([hashes for _, hashes in items], sum(map(len, texts)))
        for (lines, hashes), side in zip(items, vectors, strict=True):
            known = np.isin(hashes, shared)
            lines, hashes = lines[known], hashes[known]
            values = weight * rarity[np.searchsorted(shared, hashes)]
            cells = (hashes >> np.uint64(32)) % np.uint64(2 * width)
            np.add.at(side, (lines, cells // 2), np.where(cells % 2, values, -values))
    return vectors


def _rarities(hashes: Sequence[Hashes], lines: int) -> tuple[Hashes, NDArray[np.float64]]:
    """Return the items that both sides have, and their weights.

    An item that is far commoner on one side is shared by accident, and weighs less.
    """
    (first, first_counts), (second, second_counts) = (
        np.unique(side, return_counts=True) for side in hashes
    )
    shared, here, there = np.intersect1d(first, second, assume_unique=True, return_indices=True)
    counts = np.stack([first_counts[here], second_counts[there]])
    return shared, np.log1p(lines / counts.sum(0)) * (counts.min(0) / counts.max(0)) ** 0.5
