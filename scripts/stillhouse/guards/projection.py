"""Put tags around the words of a translation that correspond to the words they held."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from stillhouse.guards.marks import FIRST_MARK
from stillhouse.text.spans import spliced
from stillhouse.text.words import word_places

_POSITION_WEIGHT = 0.15  # against a match, which scores up to 1
_MARK_WEIGHT = 20  # a stand-in is certain, so it counts as a long word


@dataclass
class Phrase:
    """Holds an element of the source: its tags, and the text between them."""

    opening: str
    closing: str
    source: str
    position: float  # of its middle in its parent's text, from 0 to 1
    whole: bool  # it holds all of its parent's text
    children: list["Phrase"] = field(default_factory=list)
    translation: str = ""


def project(text: str, phrases: Sequence[Phrase]) -> str:
    """Tag the words of a translation that are most like each phrase, translated or as it was."""
    if not phrases:
        return text
    places = word_places(text)
    grams = [_grams(text[start:end]) for start, end in places]
    free, changes, homeless = [True] * len(places), [], []
    is_word = [text[start].isalnum() or text[start] >= FIRST_MARK for start, _ in places]
    ranked = [  # punctuation alone is the last choice
        sorted(_stretches(phrase, grams), key=lambda each: not any(is_word[each[1] : each[2]]))
        for phrase in phrases
    ]
    for number in sorted(range(len(phrases)), key=lambda n: ranked[n][:1], reverse=True):
        phrase = phrases[number]
        fitting = ((first, stop) for _, first, stop in ranked[number] if all(free[first:stop]))
        if not (stretch := next(fitting, None)):
            homeless.append(_tagged(phrase.source, phrase))
            continue
        first, stop = stretch
        free[first:stop] = [False] * (stop - first)
        start, end = places[first][0], places[stop - 1][1]
        changes.append((start, end, _tagged(text[start:end], phrase)))
    return " ".join(filter(None, [spliced(text, changes), *homeless]))


def _tagged(text: str, phrase: Phrase) -> str:
    return phrase.opening + project(text, phrase.children) + phrase.closing


def _stretches(phrase: Phrase, grams: list[list[str]]) -> list[tuple[float, int, int]]:
    """Score the stretches of words that could be a phrase, the best first."""
    if phrase.whole:
        return [(1.0, 0, len(grams))] if grams else []
    scores: dict[tuple[int, int], float] = {}
    for text in dict.fromkeys([phrase.translation or phrase.source, phrase.source]):
        words = [text[start:end] for start, end in word_places(text)]
        wanted = Counter(gram for word in words for gram in _grams(word))
        total, is_like = wanted.total(), [not wanted.keys().isdisjoint(each) for each in grams]
        for first in range(len(grams)):
            left, shared, size = dict(wanted), 0, 0
            longest = 2 * len(words) + 1 if is_like[first] else 1
            for stop, word in enumerate(grams[first : first + longest], first + 1):
                for gram in word:
                    if left.get(gram):
                        left[gram] -= 1
                        shared += 1
                size += len(word)
                if is_like[stop - 1] or stop == first + 1:
                    score = 2 * shared / (size + total)
                    middle = (first + stop) / 2 / len(grams)
                    score -= _POSITION_WEIGHT * abs(middle - phrase.position)
                    scores[first, stop] = max(score, scores.get((first, stop), score))
    return sorted(((score, *stretch) for stretch, score in scores.items()), reverse=True)


def _grams(word: str) -> list[str]:
    """List a word's character trigrams, which it shares with its inflections and compounds."""
    if word >= FIRST_MARK:
        return [word] * _MARK_WEIGHT
    padded = f" {word.casefold()} "
    return [padded[at : at + 3] for at in range(len(word))]
