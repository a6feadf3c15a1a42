"""Join cleaned corpora, without duplicates and without validation or test sentences."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from stillhouse.corpus.folder import langs_of, lines_in, rows_of, write_corpus
from stillhouse.corpus.funnel import Funnel, OnDrop
from stillhouse.corpus.overlap import match_key
from stillhouse.runtime.progress import track
from stillhouse.text.lines import Row

_REASONS = [None, "duplicate", "held out", "over the limit"]
_KEPT, _DUPLICATE, _HELD_OUT, _OVER_LIMIT = range(4)
_BANNED = 0  # in place of a row's hash
_ENTRY = np.dtype([("hash", np.uint64), ("row", np.int64)])
ROWS_IN_MEMORY = 500_000


def deduplicate(
    out: Path,
    corpora: list[Path],
    held_out: list[Path],
    langs: list[str],
    limit: int | None = None,
    near_duplicates: bool = True,
    used: list[Path] | None = None,
    on_drop: OnDrop | None = None,
) -> None:
    """Write the `langs` columns. Of equal rows the first stays; `limit` takes a fixed sample.

    The rows of `used` count as having come first, and are not written.
    """
    banned = {match_key(cell) for held in held_out for row in rows_of(held) for cell in row} - {""}
    used, funnel = used or [], Funnel(on_drop, len(corpora))
    start, total = sum(map(lines_in, used)), sum(map(lines_in, used + corpora))

    def columns(corpus: Path) -> list[int]:
        return list(map(langs_of(corpus).index, langs))

    def hashes() -> Iterator[int]:
        for corpus in used + corpora:
            wanted = columns(corpus)
            for row in rows_of(corpus):
                keys = list(map(match_key, row))
                compared = keys if near_duplicates else row
                text = "\t".join([compared[column] or row[column] for column in wanted])
                yield xxh3_64_intdigest(text.encode()) if banned.isdisjoint(keys) else _BANNED

    def kept(verdicts: Iterator[int]) -> Iterator[Row]:
        for number, corpus in enumerate(corpora):
            wanted, count = columns(corpus), 0
            for row, verdict in zip(rows_of(corpus), verdicts, strict=False):
                if reason := _REASONS[verdict]:
                    funnel.drop(reason, row, number)
                else:
                    count += 1
                    yield [row[column] for column in wanted]
            funnel.count(None, count, number)

    with TemporaryDirectory(dir=out) as scratch:
        verdicts = _verdicts(
            _buckets(track(hashes(), total=total), total, Path(scratch)), total, limit
        )
    write_corpus(out, langs, kept(iter(verdicts[start:].data)))
    funnel.save(out)


def _buckets(hashes: Iterable[int], total: int, scratch: Path) -> list[Path]:
    """Spread the hashes over files by their value, so that each file fits in memory."""
    files = [scratch / str(number) for number in range(-(-total // ROWS_IN_MEMORY))]
    bounds = np.array([2**64 * n // len(files) for n in range(1, len(files))], np.uint64)
    for start in range(0, total, ROWS_IN_MEMORY):
        found = np.fromiter(islice(hashes, ROWS_IN_MEMORY), np.uint64)
        entries = np.empty(len(found), _ENTRY)
        entries["row"] = np.argsort(found, kind="stable")
        entries["hash"] = found[entries["row"]]
        entries["row"] += start
        parts = np.split(entries, np.searchsorted(entries["hash"], bounds))
        for file, part in zip(files, parts, strict=True):
            with file.open("ab") as bucket:
                bucket.write(part.tobytes())
    return files


def _verdicts(buckets: list[Path], total: int, limit: int | None) -> NDArray[np.uint8]:
    """Decide what becomes of each row, as an index into `_REASONS` of one byte."""
    verdicts, room = np.full(total, _DUPLICATE, np.uint8), total if limit is None else limit
    for bucket in buckets:
        entries = np.fromfile(bucket, _ENTRY)
        verdicts[entries["row"][entries["hash"] == _BANNED]] = _HELD_OUT
        distinct, places = np.unique(entries["hash"], return_index=True)
        firsts = entries["row"][places[distinct != _BANNED]]
        verdicts[firsts] = _OVER_LIMIT
        verdicts[firsts[:room]] = _KEPT  # they are in order of hash, so this is a random sample
        room = max(0, room - len(firsts))
    return verdicts
