"""Make pairs that teach a model to copy spans, localise numbers, place tags and use hints."""

from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from operator import eq
from random import Random
from typing import NamedTuple

from stillhouse.augment.made_up import MadeUp
from stillhouse.augment.phrases import AlignedPair, Match
from stillhouse.augment.variation import without_full_stop
from stillhouse.guards import marks
from stillhouse.guards.check import Check
from stillhouse.guards.expected import Expectations
from stillhouse.guards.item import Item
from stillhouse.text.lines import Row
from stillhouse.text.numbers import conventions
from stillhouse.text.spans import spliced

_OWN_SPANS, _ONLY_SPANS, _STAND_INS = 0.25, 0.15, 0.25  # shares of the pairs with spans
_LONGEST = 160  # characters of a pair's source; a longer one teaches no more, and costs more
_TRIES = 20
_AROUND = ["{}"] * 12 + ["({})", '"{}"', "'{}'", "[{}]"]
_SHORTEST_STEM = 4


class _Slot(NamedTuple):
    """Holds a place on both sides of a pair, and the text that goes there."""

    match: Match
    text: str
    form: str = "{}"  # what is written around the text


class Lessons:
    """Draws new pairs from a sample of aligned ones."""

    def __init__(
        self,
        pairs: Sequence[AlignedPair],
        translations: dict[str, Counter[str]],
        langs: Sequence[str],
        random: Random,
    ) -> None:
        self._pairs = [pair for pair in pairs if len(pair.texts[0]) <= _LONGEST] or pairs
        self._translations, self._random, self._langs = translations, random, langs
        self._expected = Expectations(langs[0], langs[1])
        self._made_up = MadeUp(list(translations), langs[0], random)
        words = (word for each in translations.values() for word in each if word.isalpha())
        self._target_words = list(dict.fromkeys(words))
        found = ((pair, self._kept_items(pair.texts)) for pair in self._pairs)
        self._with_items = [(pair, items) for pair, items in found if items]

    def with_spans(self) -> Row:
        """Draw a pair with numbers, placeholders and the like, or with stand-ins for them."""
        way = self._random.random()
        if way < _ONLY_SPANS:
            count, gap = self._random.choice([1, 2, 3, 4]), self._random.choice([" ", ", ", ": "])
            places = [(at * len(gap), at * len(gap)) for at in range(count)]
            slots = [_Slot((place, place), self._made_up.span()) for place in places]
            return self._filled([gap * (count - 1)] * 2, slots)
        if way < _ONLY_SPANS + _OWN_SPANS and self._with_items:
            pair, items = self._random.choice(self._with_items)
            slots = [_Slot(match, self._like(item, pair.texts[0])) for item, match in items]
            return self._filled(pair.texts, slots)
        pair, slots = self._random.choice(self._pairs), []
        for _ in range(self._random.choice([1, 1, 2, 2, 3])):
            slots += self._new_slot(pair, [slot.match for slot in slots])
        return self._filled(pair.texts, slots)

    def with_tags(self) -> Row | None:
        """Draw a pair with elements around phrases that translate each other."""
        random, (pair, matches) = self._random, self._phrases([1, 1, 1, 2, 2, 3, 5])
        changes: list[list[tuple[int, int, str]]] = [[], []]
        for match in matches:
            opening, closing = self._made_up.tags()
            if random.random() < 0.15:
                inner = self._made_up.tags()
                opening, closing = opening + inner[0], inner[1] + closing
            texts = pair.texts_of(match)
            if random.random() < 0.3:
                texts = [random.choice([self._made_up.code, self._made_up.name])()] * 2
            for side, place, text in zip(changes, match, texts, strict=True):
                side.append((*place, opening + text + closing))
        return list(map(spliced, pair.texts, changes)) if matches else None

    def with_terms(self) -> Row | None:
        """Draw a pair whose source has hints of how to translate some of its words.

        Half of the translations are replaced, so that only the hint can tell them.
        """
        pair, matches = self._phrases([1, 1, 1, 1, 2])
        terms, changes = [], []
        for match in matches:
            source, used = pair.texts_of(match)
            hint, way = self._base_form(source, used), self._random.random()
            if way < 0.1:
                hint = used = source
            elif way < 0.5 and self._target_words:
                made = self._made_up.blend if way < 0.25 else self._random.choice
                word = made(self._target_words)
                hint = used = word[0].upper() + word[1:] if used[0].isupper() else word
            terms.append(Item(*match[0], "term", hint))
            changes.append((*match[1], used))
        source, target = pair.texts
        return [marks.hinted(source, terms), spliced(target, changes)] if matches else None

    def _phrases(self, lengths: list[int]) -> tuple[AlignedPair, list[Match]]:
        """Draw a pair, and one or two phrases of it."""
        matches: list[Match] = []
        for _ in range(_TRIES):
            pair = self._random.choice(self._pairs)
            for _ in range(self._random.choice([1, 1, 2])):
                if match := pair.phrase(self._random, self._random.choice(lengths), matches):
                    matches.append(match)
            if matches:
                break
        return pair, matches

    def _base_form(self, word: str, translation: str) -> str:
        """Return a word's commonest translation if that is another form of this one."""
        for usual, _ in self._translations.get(word, Counter()).most_common(1):
            stem = sum(takewhile(bool, map(eq, usual.lower(), translation.lower())))
            if stem >= max(_SHORTEST_STEM, len(usual) - 2, len(translation) - 3):
                return usual
        return translation

    def _kept_items(self, pair: Row) -> list[tuple[Item, Match]]:
        """List what a pair's translator kept, with its places, if nothing was lost or added."""
        if not (items := self._expected.items(pair[0])):
            return []
        check = Check(pair[0], items, pair[1], self._langs[1])
        return [
            (item, (item[:2], place))
            for item, place in zip(items, check.places, strict=True)
            if check.passed and place and item.kind != "tag"
            if item.kind != "number" or item.digits == item.written
        ]

    def _like(self, item: Item, line: str) -> str:
        """Draw something that can take an item's place. A number keeps its plural forms."""
        text = line[item.start : item.end]
        if item.kind != "number":
            kinds = {"address": self._made_up.address, "code": self._made_up.code}
            return kinds.get(item.kind, self._made_up.placeholder)()
        known = [each for each in map(conventions, self._langs) if each]
        if len(known) == 2 and (number := known[0].read(text)):
            for _ in range(_TRIES):
                other = self._made_up.value()
                if all(each.plural_form(other) == each.plural_form(number) for each in known):
                    return self._made_up.written(other)
        return text

    def _new_slot(self, pair: AlignedPair, taken: list[Match]) -> list[_Slot]:
        """Find a place for a span: instead of a word, after it, or at an end of the line."""
        random = self._random
        text, form, way = self._made_up.span(), random.choice(_AROUND), random.random()
        if way < 0.8 and (match := pair.phrase(random, 1, _widened(taken))):
            if way < 0.4:
                return [_Slot(match, text, form)]
            return [_Slot(_points(match[0][1], match[1][1]), text, f" {form}")]
        if taken:
            return []
        if random.random() < 0.3:
            return [_Slot(_points(0, 0), text, form + random.choice([": ", " "]))]
        ends = [len(without_full_stop(side)) for side in pair.texts]
        return [_Slot(_points(*ends), text, random.choice([": ", " ", " "]) + form)]

    def _filled(self, pair: Row, slots: list[_Slot]) -> Row:
        """Fill a pair's slots. The target gets each number as the guards would write it."""
        slots = sorted(slots)
        if len(slots) <= len(marks.NUMBERS) and self._random.random() < _STAND_INS:
            are_numbers = [slot.text.lstrip("-$€£")[:1].isdigit() for slot in slots]
            chosen = zip(slots, marks.stand_ins(are_numbers), strict=True)
            slots = [slot._replace(text=mark) for slot, mark in chosen]
        sources = [(*slot.match[0], slot.form.format(slot.text)) for slot in slots]
        source, targets, shift = spliced(pair[0], sources), [], 0
        numbers = [item for item in self._expected.items(source) if item.kind == "number"]
        for slot, (start, end, text) in zip(slots, sources, strict=True):
            at = start + shift
            inside = [n for n in numbers if at <= n.start and n.end <= at + len(text)]
            written = spliced(text, [(n.start - at, n.end - at, n.written) for n in inside])
            targets.append((*slot.match[1], written.replace("\xa0", " ")))
            shift += len(text) - (end - start)
        return [source, spliced(pair[1], targets)]


def _points(source: int, target: int) -> Match:
    return (source, source), (target, target)


def _widened(matches: list[Match]) -> list[Match]:
    """Widen each match by a character, so that no word is taken twice."""
    return [((a - 1, b + 1), (c - 1, d + 1)) for (a, b), (c, d) in matches]
