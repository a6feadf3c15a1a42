"""Take a validation or test set out of a corpus."""

import heapq
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from xxhash import xxh3_64_intdigest

from stillhouse.corpus.folder import langs_of, rows_of, write_corpus
from stillhouse.corpus.overlap import match_key
from stillhouse.errors import UserError
from stillhouse.text.languages import UNSPACED, base_language
from stillhouse.text.sentences import count_words


def hold_out(
    out: Path,
    corpora: list[Path],
    size: int,
    min_words: int,
    test: str | None,
    other_sets: list[Path] | None = None,
) -> None:
    """Write `size` distinct pairs, chosen by their hash, for the test set `test` or for validation.

    No sentence on either side is also in one of `other_sets`.
    """
    langs = langs_of(corpora[0])
    taken = {
        match_key(cell) for other in other_sets or [] for row in rows_of(other) for cell in row
    }
    spaced = any(base_language(lang) not in UNSPACED for lang in langs)

    def length(row: list[str]) -> int:
        """Count the longer side's words, or characters if neither language has spaces."""
        return (
            max(len(side.split()) for side in row) if spaced else max(map(count_words, row, langs))
        )

    def candidates() -> Iterator[tuple[int, list[str]]]:
        for row in chain.from_iterable(map(rows_of, corpora)):
            first = match_key(row[0])
            for_tests = xxh3_64_intdigest(first.encode()) % 2 == 1
            if first and for_tests == bool(test) and length(row) >= min_words:
                second = match_key(row[1])
                if second and taken.isdisjoint((first, second)):
                    yield xxh3_64_intdigest(f"{first}{test or 'valid'}".encode()), row

    ranks = heapq.nsmallest(size, {rank for rank, _ in candidates()})
    chosen: dict[int, list[str]] = {rank: [] for rank in ranks}
    for rank, row in candidates():
        if rank in chosen:
            chosen[rank] = chosen[rank] or row
    if len(chosen) < size:
        raise UserError(
            f"the corpus has only {len(chosen):,} distinct pairs of {min_words} words or more "
            f"to spare for this set; lower its `size` from {size:,}"
        )
    write_corpus(out, langs, chosen.values())
