"""Join cleaned corpora, without duplicates and without validation or test sentences."""

from array import array
from collections.abc import Iterator
from itertools import compress
from pathlib import Path

import numpy as np
from xxhash import xxh3_64_intdigest

from stillhouse.corpus.folder import langs_of, lines_in, rows_of, write_corpus
from stillhouse.corpus.funnel import Funnel
from stillhouse.corpus.overlap import match_key
from stillhouse.progress import track

_HELD_OUT = 0  # in place of a row's hash


def gather(
    out: Path, corpora: list[Path], held_out: list[Path], langs: list[str], limit: int | None
) -> None:
    """Write the `langs` columns. Of equal rows the first stays; `limit` takes a fixed sample.

    Only an 8-byte hash of each row is held in memory.
    """
    banned = {match_key(cell) for held in held_out for row in rows_of(held) for cell in row} - {""}
    sizes = [lines_in(corpus) for corpus in corpora]

    def rows() -> Iterator[tuple[list[str], list[str]]]:
        for corpus in corpora:
            columns = [langs_of(corpus).index(lang) for lang in langs]
            yield from ((row, [row[column] for column in columns]) for row in rows_of(corpus))

    found = array("Q")
    for whole, row in track(rows(), total=sum(sizes)):
        clear = banned.isdisjoint(map(match_key, whole))
        found.append(xxh3_64_intdigest("\t".join(row).encode()) if clear else _HELD_OUT)
    hashes = np.asarray(found, np.uint64)
    distinct, firsts = np.unique(hashes, return_index=True)
    firsts = firsts[distinct != _HELD_OUT]
    reasons = [None, "duplicate", "held out", "over the limit"]
    verdicts = np.where(hashes == _HELD_OUT, np.uint8(2), np.uint8(1))
    verdicts[firsts] = 3
    verdicts[firsts[:limit]] = 0  # they are in order of hash, so this is a random sample

    write_corpus(out, langs, compress((row for _, row in rows()), (verdicts == 0).tobytes()))
    funnel = Funnel()
    for corpus, part in enumerate(np.split(verdicts, np.cumsum(sizes[:-1], dtype=int))):
        for verdict, reason in enumerate(reasons):
            funnel.count(reason, int((part == verdict).sum()), corpus)
    funnel.save(out)
