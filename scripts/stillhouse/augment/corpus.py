"""Augment a corpus, so that a model trained on it copes with real input."""

from collections.abc import Iterator
from pathlib import Path
from random import Random

from stillhouse.augment import variation
from stillhouse.config.systems import Robust
from stillhouse.corpus.folder import langs_of, lines_in, rows_of, write_corpus
from stillhouse.runtime.progress import track
from stillhouse.subwords.vocabulary import MODEL_FILE, Vocabulary
from stillhouse.text import spans
from stillhouse.text.capitals import upper
from stillhouse.text.casing import CASING_FILE, usual_forms
from stillhouse.text.lines import Row, sample_lines, write_lines

_LEXICON_PAIRS, _CASING_PAIRS = 30_000, 300_000
_ALONE = 0.03  # of the inserted spans, which are a whole line as well


def augment_corpus(
    out: Path, corpus: Path, subwords: Path, source: str, target: str, shares: Robust
) -> None:
    """Write a corpus in which some pairs have capitals, typos or spans to copy.

    Spans that both sides have become stand-ins, as they will when the model translates.
    """
    langs = source, target
    columns = [langs_of(corpus).index(lang) for lang in langs]

    def pairs() -> Iterator[Row]:
        return ([row[column] for column in columns] for row in rows_of(corpus))

    sample, vocabulary = sample_lines(pairs(), _CASING_PAIRS), Vocabulary(subwords / MODEL_FILE)
    write_lines(out / CASING_FILE, usual_forms([pair[0] for pair in sample], source))
    lexicon = variation.Lexicon(sample[:_LEXICON_PAIRS], langs, vocabulary)
    words, rescaled, random = (
        list(lexicon.entries.items()),
        spans.rescales(source, target),
        Random(0),
    )

    def happens(share: float) -> bool:
        return random.random() < share

    def augmented(pair: Row) -> Iterator[Row]:
        pair = _protected(pair, rescaled)
        if happens(shares.spans):
            for _ in range(random.choice([1, 1, 1, 2, 3])):
                text = _span(pair[0], random)
                pair = lexicon.inserted(pair, text, random, replace=True)
            if happens(_ALONE):
                yield [text, text]
        if words and happens(shares.single_words):
            word = random.choice(words)
            yield list(map(variation.title_case, word, langs)) if happens(0.5) else word
        if happens(shares.no_full_stop):
            pair = [variation.without_full_stop(side) for side in pair]
        if happens(shares.typos):
            pair = [variation.mistyped(pair[0], random), pair[1]]
        if happens(shares.title_case):
            pair = [variation.title_case(pair[0], source), pair[1]]
        yield list(map(upper, pair, langs)) if happens(shares.upper_case) else pair

    rows = (row for pair in track(pairs(), total=lines_in(corpus)) for row in augmented(pair))
    write_corpus(out, [source, target], rows)


def _protected(pair: Row, rescaled: bool) -> Row:
    source, source_spans = spans.protect(pair[0], rescaled, other=pair[1])
    target, target_spans = spans.protect(pair[1], rescaled, other=pair[0])
    if sorted(text for _, text in source_spans) != sorted(text for _, text in target_spans):
        return pair
    renamed = []
    for mark, text in target_spans:
        match = next(span for span in source_spans if span[1] == text)
        source_spans.remove(match)
        renamed.append((mark, match[0]))
    return [source, spans.restore(target, renamed)]


def _span(line: str, random: Random) -> str:
    """Draw a stand-in that the line lacks, or a digit, which a model without guards must copy."""
    free = [mark for mark in spans.NUMBERS + spans.OTHERS if mark not in line]
    if not free or random.random() < 0.2:
        return str(random.randrange(10))
    first = [mark for mark in free if mark in (spans.NUMBERS[0], spans.OTHERS[0])]
    return random.choice(free + 2 * first)  # most lines have only one span
