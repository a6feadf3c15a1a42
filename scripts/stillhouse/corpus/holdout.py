"""Take a validation or test set out of a corpus."""

import heapq
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from xxhash import xxh3_64_intdigest

from stillhouse.corpus.folder import langs_of, rows_of, write_corpus
from stillhouse.corpus.overlap import match_key
from stillhouse.errors import UserError


def hold_out(out: Path, corpora: list[Path], size: int, min_words: int, test: str | None) -> None:
    """Write `size` distinct pairs, chosen by their hash. Validation and test sets never overlap."""

    def candidates() -> Iterator[tuple[int, list[str]]]:
        for row in chain.from_iterable(map(rows_of, corpora)):
            key = match_key(row[0]).encode()
            for_tests = xxh3_64_intdigest(key) % 2 == 1
            long_enough = max(len(side.split()) for side in row) >= min_words
            if key and for_tests == bool(test) and long_enough and match_key(row[1]):
                yield xxh3_64_intdigest(key + (test or "valid").encode()), row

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
    write_corpus(out, langs_of(corpora[0]), chosen.values())
