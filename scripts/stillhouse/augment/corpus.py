"""Augment a corpus, so that a model trained on it copes with real input."""

from collections.abc import Iterator
from pathlib import Path
from random import Random

from stillhouse.augment import variation
from stillhouse.augment.copying import Lessons
from stillhouse.augment.phrases import aligned_pairs, usual_translations, word_translations
from stillhouse.config.systems import Robust, added_pairs
from stillhouse.corpus.folder import langs_of, lines_in, rows_of, write_corpus
from stillhouse.runtime.progress import track
from stillhouse.subwords.vocabulary import MODEL_FILE, Vocabulary
from stillhouse.text import spans
from stillhouse.text.capitals import upper
from stillhouse.text.casing import CASING_FILE, usual_forms
from stillhouse.text.lines import Row, sample_lines, write_lines

_ALIGNED_PAIRS, _CASING_PAIRS = 100_000, 300_000


def augment_corpus(
    out: Path, corpus: Path, subwords: Path, source: str, target: str, shares: Robust
) -> None:
    """Write a corpus with some pairs varied, and pairs added that teach a model to copy."""
    langs, size, random = (source, target), lines_in(corpus), Random(0)
    columns = [langs_of(corpus).index(lang) for lang in langs]

    def pairs() -> Iterator[Row]:
        return ([row[column] for column in columns] for row in rows_of(corpus))

    sample = sample_lines(pairs(), _CASING_PAIRS)
    write_lines(out / CASING_FILE, usual_forms([pair[0] for pair in sample], source))

    def added() -> Iterator[Row | None]:
        aligned = aligned_pairs(sample[:_ALIGNED_PAIRS], langs, Vocabulary(subwords / MODEL_FILE))
        translations = word_translations(aligned)
        lessons = Lessons(aligned, translations, langs, random)
        words = usual_translations(translations)
        for share, draw in (
            (shares.spans, lessons.with_spans),
            (shares.tags, lessons.with_tags),
            (shares.terms, lessons.with_terms),
            (shares.single_words, lambda: _single_word(words, langs, random)),
        ):
            yield from (draw() for _ in range(added_pairs(share, size)))

    def rows() -> Iterator[Row]:
        yield from (_varied(pair, langs, shares, random) for pair in track(pairs(), total=size))
        yield from filter(None, added())

    write_corpus(out, [source, target], rows())


def _varied(pair: Row, langs: tuple[str, str], shares: Robust, random: Random) -> Row:
    source, target = pair
    if random.random() < shares.no_full_stop:
        source, target = map(variation.without_full_stop, pair)
    typo, title, capitals = (
        random.random() < share for share in (shares.typos, shares.title_case, shares.upper_case)
    )
    if (typo or title or capitals) and any(span.kind != "number" for span in spans.find(source)):
        return [source, target]  # a changed placeholder would teach the model not to copy
    if typo:
        source = variation.mistyped(source, random)
    if title:
        source = variation.title_case(source, langs[0])
    return list(map(upper, (source, target), langs)) if capitals else [source, target]


def _single_word(words: list[Row], langs: tuple[str, str], random: Random) -> Row | None:
    if not words:
        return None
    word = random.choice(words)
    return list(map(variation.title_case, word, langs)) if random.random() < 0.5 else word
