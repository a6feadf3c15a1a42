"""Vary text in the ways that real input differs from a corpus, for training and for tests."""

import re
from collections.abc import Sequence
from random import Random

from stillhouse.subwords.vocabulary import WORD_START, Vocabulary
from stillhouse.subwords.word_alignment import count_translations
from stillhouse.text.capitals import capitalise
from stillhouse.text.languages import UNSPACED, base_language
from stillhouse.text.lines import Row
from stillhouse.text.spans import FINAL_PUNCTUATION

_WORD = re.compile(r"[^\s.,;:!?()\"„“”«»。、，！？؟।]+")
_LEAST_COUNT, _LEAST_SHARE = 3, 0.5


def title_case(line: str, lang: str) -> str:
    """Begin each word with a capital."""
    return " ".join(capitalise(word, lang) for word in line.split(" "))


def without_full_stop(line: str) -> str:
    """Remove a line's final punctuation, unless that is all it has."""
    return line.rstrip(FINAL_PUNCTUATION + " ") or line


def mistyped(line: str, random: Random) -> str:
    """Add one typo: swap two letters, or leave out, double or replace one."""
    places = [at for at in range(1, len(line) - 1) if line[at - 1 : at + 2].isalpha()]
    if not places:
        return line
    at = random.choice(places)
    one, following = line[at], line[at + 1]
    other = line[random.choice(places)]
    typed = random.choice([following + one, following, one + one + following, other + following])
    return line[:at] + typed + line[at + 2 :]


class Lexicon:
    """Holds words with one usual translation. They show where the sides of a pair correspond."""

    def __init__(self, pairs: Sequence[Row], langs: Sequence[str], vocabulary: Vocabulary) -> None:
        self._spaced = [base_language(lang) not in UNSPACED for lang in langs]
        self._vocabulary = vocabulary
        counts = count_translations(
            [(self._words(pair, 0), self._words(pair, 1)) for pair in pairs]
        )
        self.entries: dict[str, str] = {}
        for word, targets in counts.items():
            ((best, count),) = targets.most_common(1)
            long = all(
                len(w) > 2 * spaced for w, spaced in zip((word, best), self._spaced, strict=True)
            )
            if count >= max(_LEAST_COUNT, _LEAST_SHARE * targets.total()) and long:
                self.entries[word] = best

    def _words(self, pair: Row, side: int) -> list[str]:
        if self._spaced[side]:
            return _WORD.findall(pair[side])
        pieces = self._vocabulary.encode([pair[side]])[0]
        return [word for piece in pieces if (word := piece.lstrip(WORD_START)).isalpha()]

    def inserted(self, pair: Row, text: str, random: Random, replace: bool = False) -> Row:
        """Insert `text` into both sides of a pair, at corresponding places.

        It goes beside a word and its translation, or in their place, or at an end of each side.
        """
        translated = [
            (word, self.entries[word]) for word in self._words(pair, 0) if word in self.entries
        ]
        single = [
            ws for ws in translated if all(s.count(w) == 1 for s, w in zip(pair, ws, strict=True))
        ]
        single = [words for words in single if words[1] in self._words(pair, 1)]
        way = random.random()
        if not single or way < 0.3:
            if way < 0.1:
                return [f"{text} {side}" for side in pair]
            ends = [len(side if way < 0.2 else without_full_stop(side)) for side in pair]
            return [f"{side[:at]} {text}{side[at:]}" for side, at in zip(pair, ends, strict=True)]
        form = "{1}" if replace and way > 0.8 else "{1} {0}" if way > 0.55 else "{0} {1}"
        chosen = zip(pair, random.choice(single), strict=True)
        return [side.replace(word, form.format(word, text)) for side, word in chosen]
