"""Normalise a corpus and drop the rows that fail a rule or the language check."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from stillhouse.config.schema import Rules
from stillhouse.corpus.folder import langs_of, lines_in, rows_of, write_corpus
from stillhouse.corpus.funnel import Funnel
from stillhouse.corpus.langid import LanguageId
from stillhouse.corpus.rules import fault
from stillhouse.progress import track
from stillhouse.text import Row, batched, normalise


def clean_rows(
    rows: Iterable[Row],
    langs: Sequence[str],
    rules: Rules,
    language_id: LanguageId | None,
    funnel: Funnel,
) -> Iterator[Row]:
    for batch in batched(rows, 2000):
        kept = []
        for raw in batch:
            row = list(map(normalise, raw))
            if reason := fault(row, rules):
                funnel.count(reason)
            else:
                kept.append(row)
        for column, lang in enumerate(langs if language_id else []):
            assert language_id
            foreign = language_id.foreign([row[column] for row in kept], lang)
            funnel.count("wrong language", len(foreign))
            kept = [row for number, row in enumerate(kept) if number not in foreign]
        funnel.count(None, len(kept))
        yield from kept


def clean_corpus(out: Path, corpus: Path, rules: Rules, language_id: Path | None = None) -> None:
    langs, funnel = langs_of(corpus), Funnel()
    rows = track(rows_of(corpus), total=lines_in(corpus))
    model = LanguageId(language_id) if language_id else None
    write_corpus(out, langs, clean_rows(rows, langs, rules, model, funnel))
    funnel.save(out)
