"""Score a model on a test set that is changed in each of the ways that real input is."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from random import Random
from statistics import fmean
from typing import NamedTuple

import regex

from stillhouse.augment import variation
from stillhouse.corpus.folder import column_of
from stillhouse.decode.translator import Translator
from stillhouse.runtime.hardware import Compute
from stillhouse.score import insertions
from stillhouse.score.metrics import Scorer
from stillhouse.subwords.vocabulary import MODEL_FILE, WORD_START, Vocabulary
from stillhouse.subwords.word_alignment import count_translations
from stillhouse.text import capitals
from stillhouse.text.languages import UNSPACED, base_language

ROBUSTNESS_FILE = "robustness.json"
_LINES, _JUDGED_LINES = 250, 100  # of each kind that has only a chrF, and of each other kind
_LEAST_COUNT, _LEAST_SHARE = 3, 0.5  # of a word's links that make a translation its usual one

Pair = tuple[str, str]


class Case(NamedTuple):
    """A changed line, its reference, and what says whether a translation of it is intact."""

    source: str
    reference: str
    judge: Callable[[str], bool] | None = None


class Changes:
    """Changes a test set in each way. Spans go at a word and at its usual translation."""

    def __init__(self, pairs: Sequence[Pair], langs: Pair, vocabulary: Vocabulary) -> None:
        self._pairs, self._langs, self._vocabulary = pairs, langs, vocabulary
        self._random, self._locales = Random(0), insertions.conventions(*langs)
        self._spaced = [base_language(lang) not in UNSPACED for lang in langs]
        self._usual: dict[str, str] = {}
        counts = count_translations([(self._words(p, 0), self._words(p, 1)) for p in pairs])
        for word, targets in counts.items():
            ((best, count),) = targets.most_common(1)
            sides = zip((word, best), self._spaced, strict=True)
            long = all(len(each) > 2 or not spaced for each, spaced in sides)
            if long and count >= max(_LEAST_COUNT, _LEAST_SHARE * targets.total()):
                self._usual[word] = best

    def kinds(self) -> Iterator[tuple[str, list[Case]]]:
        """Yield the name and the cases of each kind of input. A test set may give a kind none."""
        lang, first = self._langs[0], self._pairs[:_LINES]
        yield "unchanged", [Case(*pair) for pair in first]
        yield "upper case", [Case(capitals.upper(a, lang), b) for a, b in first]
        yield "title case", [Case(variation.title_case(a, lang), b) for a, b in first]
        yield "typos", [Case(variation.mistyped(a, self._random), b) for a, b in first]
        open_ended = variation.without_full_stop
        yield "no full stop", [Case(open_ended(a), open_ended(b)) for a, b in first]
        words = islice(self._usual.items(), _JUDGED_LINES)
        yield "single words", [Case(*pair, _is_one_or_two_words) for pair in words]
        yield "test set's numbers", list(islice(self._with_real_numbers(), _JUDGED_LINES))
        yield "numbers", list(map(self._with_numbers, self._lacking(r"\d")))
        for kind, forms in insertions.FORMS.items():
            yield kind, list(map(self._with_span, self._lacking("^$"), cycle(forms)))
        tagged = self._lacking("[<>]", anchored=True)
        yield "tags", list(map(self._with_tags, tagged, cycle(insertions.TAGS)))
        marked = self._lacking(f"[{insertions.ACCESS_KEYS}]", anchored=True)
        yield "access keys", list(map(self._with_key, marked, cycle(insertions.ACCESS_KEYS)))

    def _words(self, pair: Pair, side: int) -> list[str]:
        """List a side's words, or without spaces its pieces. Those inside markup are left out."""
        if self._spaced[side]:
            return regex.findall(r"(?<!\S)[\p{L}\p{M}]+(?=[.,;:!?؟،।]*(?!\S))", pair[side])
        pieces = (piece.lstrip(WORD_START) for piece in self._vocabulary.encode([pair[side]])[0])
        return [piece for piece in pieces if regex.fullmatch(r"\p{L}[\p{L}\p{M}]*", piece)]

    def _anchors(self, pair: Pair) -> list[Pair]:
        """List the words that are once in the source, with their translation once in the target."""
        targets = self._words(pair, 1)
        return [
            (word, self._usual[word])
            for word in self._words(pair, 0)
            if self._usual.get(word) in targets
            and pair[0].count(word) == pair[1].count(self._usual[word]) == 1
        ]

    def _lacking(self, pattern: str, anchored: bool = False) -> list[Pair]:
        """List the first pairs in which neither side has the pattern."""
        clear = (pair for pair in self._pairs if not any(re.search(pattern, s) for s in pair))
        return list(islice(filter(self._anchors, clear) if anchored else clear, _JUDGED_LINES))

    def _placed(self, pair: Pair, forms: Sequence[str]) -> Pair:
        """Put a word of each side into that side's form, where the form has `{}`."""
        sides = zip(pair, self._random.choice(self._anchors(pair)), forms, strict=True)
        source, target = (s.replace(word, form.replace("{}", word, 1)) for s, word, form in sides)
        return source, target

    def _inserted(self, pair: Pair, spans: Pair) -> Pair:
        """Put each side's span after a word, or where no word is known at the start."""
        if self._anchors(pair):
            sides = zip(spans, self._spaced, strict=True)
            return self._placed(
                pair, [f"{{}} {span}{' ' * (not spaced)}" for span, spaced in sides]
            )
        return f"{spans[0]} {pair[0]}", f"{spans[1]} {pair[1]}"

    def _with_real_numbers(self) -> Iterator[Case]:
        """Yield the pairs whose reference has the values of the source, in any order."""
        ours, theirs = (partial(insertions.read_numbers, locale=each) for each in self._locales)

        def same(wanted: Counter[object], output: str) -> bool:
            return Counter(theirs(output)) == wanted

        for source, reference in self._pairs:
            if (wanted := Counter[object](ours(source))) and same(wanted, reference):
                yield Case(source, reference, partial(same, wanted))

    def _with_numbers(self, pair: Pair) -> Case:
        write, (ours, theirs) = insertions.made_up_numbers(self._random), self._locales
        wanted = insertions.read_numbers(write(theirs), theirs)
        changed = self._inserted(pair, (write(ours), write(theirs)))
        return Case(*changed, lambda output: insertions.read_numbers(output, theirs) == wanted)

    def _with_span(self, pair: Pair, form: str) -> Case:
        span = insertions.filled(form, self._random)
        source, reference = self._inserted(pair, (span, span))
        wanted = 1 + insertions.count_span(pair[0], span)
        return Case(source, reference, lambda out: insertions.count_span(out, span) == wanted)

    def _with_tags(self, pair: Pair, form: str) -> Case:
        source, reference = self._placed(pair, [insertions.filled(form, self._random)] * 2)
        return Case(source, reference, partial(insertions.tags_intact, reference))

    def _with_key(self, pair: Pair, marker: str) -> Case:
        changed = self._placed(pair, [marker + "{}"] * 2)
        return Case(*changed, partial(insertions.access_key_intact, marker=marker))


def _is_one_or_two_words(output: str) -> bool:
    words = output.split()
    return 0 < len(set(words)) == len(words) <= 2


def score_robustness(out: Path, model: Path, test: Path, compute: Compute) -> None:
    """Write a model's chrF, ignoring case, and its share of intact lines for each kind of input.

    Each figure is there twice: as the model is shipped, and with `_alone` without its guards.
    """
    shipped, alone = (Translator(model, gpu=compute.gpu, guards=on) for on in (True, False))
    langs = source, target = shipped.info.source, shipped.info.target
    pairs = list(zip(column_of(test, source), column_of(test, target), strict=True))
    rows = []
    for kind, cases in Changes(pairs, langs, Vocabulary(model / MODEL_FILE)).kinds():
        if not cases:
            continue
        scorer = Scorer(target, [[case.reference.casefold() for case in cases]])
        row: dict[str, object] = {"input": kind, "lines": len(cases)}
        for suffix, translator in (("", shipped), ("_alone", alone)):
            output = translator.translate([case.source for case in cases])
            row[f"chrf{suffix}"] = scorer.score("chrf", list(map(str.casefold, output)))
            if judged := [c.judge(line) for c, line in zip(cases, output, strict=True) if c.judge]:
                row[f"intact{suffix}"] = 100 * fmean(judged)
        rows.append(row)
    (out / ROBUSTNESS_FILE).write_text(json.dumps(rows))
