"""Find the phrases of a pair that translate each other, by word alignment."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from stillhouse.subwords.vocabulary import WORD_START, Vocabulary
from stillhouse.subwords.word_alignment import align_words
from stillhouse.text import spans
from stillhouse.text.languages import UNSPACED, base_language
from stillhouse.text.lines import Row
from stillhouse.text.spans import Place
from stillhouse.text.words import has_letter, word_places

Match = tuple[Place, Place]  # a stretch of the source, and the same in the target

_TRIES = 8
_LEAST_COUNT, _LEAST_SHARE = 3, 0.5
_SHORTEST_WORD = 3  # bytes; a shorter one is mostly grammar, and has no counterpart of its own


class AlignedPair(NamedTuple):
    """Holds a pair, where its words are, and for each target word its source word or -1."""

    texts: Row
    places: list[list[Place]]
    links: list[int]

    def phrase(self, random: Random, length: int, taken: Sequence[Match]) -> Match | None:
        """Draw a source phrase of this many words with its translation, outside those `taken`."""
        source, target = self.places
        for _ in range(_TRIES if len(source) >= length else 0):
            first = random.randrange(len(source) - length + 1)
            linked = [n for n, link in enumerate(self.links) if first <= link < first + length]
            if not linked:
                continue
            between = self.links[linked[0] : linked[-1] + 1]
            if any(link >= 0 and not first <= link < first + length for link in between):
                continue
            match = (
                (source[first][0], source[first + length - 1][1]),
                (target[linked[0]][0], target[linked[-1]][1]),
            )
            is_free = not any(
                _overlap(*sides) for each in taken for sides in zip(each, match, strict=True)
            )
            if is_free and len(between) <= length + 2 and all(map(_is_words, self.texts_of(match))):
                return match
        return None

    def texts_of(self, match: Match) -> Row:
        """Return what a match covers on each side."""
        return [text[start:end] for text, (start, end) in zip(self.texts, match, strict=True)]


def aligned_pairs(
    pairs: Sequence[Row], langs: Sequence[str], vocabulary: Vocabulary
) -> list[AlignedPair]:
    """Align the words of these pairs. In a language without spaces, pieces stand for words."""
    splitters = [vocabulary if base_language(lang) in UNSPACED else None for lang in langs]
    places = [list(map(_words, pair, splitters)) for pair in pairs]
    words = [
        [
            [text[start:end].casefold() for start, end in side]
            for text, side in zip(pair, both, strict=True)
        ]
        for pair, both in zip(pairs, places, strict=True)
    ]
    links = align_words([(source, target) for source, target in words])
    return list(map(AlignedPair, pairs, places, links))


def word_translations(pairs: Sequence[AlignedPair]) -> dict[str, Counter[str]]:
    """Count the target words that each source word is aligned with."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for pair in pairs:
        for place, link in zip(pair.places[1], pair.links, strict=True):
            if link >= 0:
                source, target = pair.texts_of((pair.places[0][link], place))
                counts[source][target] += 1
    return counts


def usual_translations(counts: dict[str, Counter[str]]) -> list[Row]:
    """List the words that have one usual translation, each with that translation."""
    found: list[Row] = []
    for word, targets in counts.items():
        ((best, count),) = targets.most_common(1)
        is_usual = count >= max(_LEAST_COUNT, _LEAST_SHARE * targets.total())
        if is_usual and all(has_letter(each) and len(each.encode()) > 2 for each in (word, best)):
            found.append([word, best])
    return found


def _words(line: str, vocabulary: Vocabulary | None) -> list[Place]:
    """Return where a line's words are. A span counts as one word."""
    places = _piece_places(line, vocabulary) if vocabulary else word_places(line)
    if not (found := [span[:2] for span in spans.find(line)]):
        return places
    return sorted(found + [each for each in places if not any(_overlap(each, s) for s in found)])


def _piece_places(line: str, vocabulary: Vocabulary) -> list[Place]:
    places, done = [], 0
    for piece in vocabulary.encode([line])[0]:
        text = piece.replace(WORD_START, "")
        if text and (start := line.find(text, done)) >= 0:  # a byte piece is not found
            done = start + len(text)
            places.append((start, done))
    return places


def _is_words(text: str) -> bool:
    is_long = len(text.encode()) >= _SHORTEST_WORD
    return is_long and has_letter(text[0]) and has_letter(text[-2:]) and not spans.find(text)


def _overlap(one: Place, other: Place) -> bool:
    return one[0] < other[1] and other[0] < one[1]
