"""Take a validation or test set out of a corpus, or go on with one that was taken earlier."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from xxhash import xxh3_64_intdigest

from stillhouse.corpus.folder import langs_of, rows_of, write_corpus
from stillhouse.corpus.kept_sets import keep_set, neighbours, read_set, write_set
from stillhouse.corpus.overlap import match_key
from stillhouse.errors import UserError
from stillhouse.runtime.progress import log
from stillhouse.text.languages import UNSPACED, base_language
from stillhouse.text.lines import Row
from stillhouse.text.sentences import count_words

_LEAST_SHARE = 0.1  # of an earlier set's pairs, in a corpus that counts as the same one


def hold_out(
    out: Path,
    corpora: list[Path],
    size: int,
    min_words: int,
    test: str | None,
    other_sets: list[Path] | None = None,
    earlier: list[Path] | None = None,
    raw: Path | None = None,
    keep_as: str | None = None,
) -> None:
    """Write `size` distinct pairs for the test set `test` or for validation.

    They are those of the first of the `earlier` sets that was taken from the corpus, which is
    `raw` before cleaning. Any that are missing are drawn from its clean `corpora`, and share no
    sentence with `other_sets`. A set that is new is also saved under the path `keep_as`.
    """
    rows = _choose(corpora, size, min_words, test, other_sets, earlier, raw, keep_as)
    write_corpus(out, langs_of(corpora[0]), rows)
    if keep_as:
        keep_set(out, Path(keep_as))


def draw_held_out(
    out: Path,
    corpora: list[Path],
    size: int,
    min_words: int,
    test: str | None,
    other_sets: list[Path],
    earlier: list[Path],
    raw: Path,
    keep_as: str,
) -> None:
    """Choose pairs as `hold_out` does, and write them as the files that it will keep."""
    rows = _choose(corpora, size, min_words, test, other_sets, earlier, raw, keep_as)
    write_set(out, langs_of(corpora[0]), rows)


def _choose(
    corpora: list[Path],
    size: int,
    min_words: int,
    test: str | None,
    other_sets: list[Path] | None,
    earlier: list[Path] | None,
    raw: Path | None,
    keep_as: str | None,
) -> list[Row]:
    langs = langs_of(corpora[0])
    rows = _earlier_pairs(earlier or [], raw or corpora[0])
    rows = [row for row in rows if _length(row, langs) >= min_words][:size]
    if missing := size - len(rows):
        # A kept set never gives way, so new pairs avoid those that come later in the config too.
        others = [*(other_sets or []), *(neighbours(Path(keep_as)) if keep_as else [])]
        taken = _sentences(chain(rows, *(read_set(other, langs) for other in others)))
        if rows:
            log.warning(f"warning: adding {missing:,} pairs, which earlier models may have learnt")
        rows += _draw(corpora, missing, min_words, test, taken)
    if len(rows) < size:
        raise UserError(
            f"the corpus has only {len(rows):,} distinct pairs of {min_words} words or more "
            f"to spare for this set; lower its `size` from {size:,}"
        )
    return rows


def _earlier_pairs(sets: list[Path], corpus: Path) -> list[Row]:
    """Read the first of the sets that was taken from this corpus, as it may have been then."""
    for folder in sets:
        rows = read_set(folder, langs_of(corpus))
        wanted, found = _sentences(rows), set()
        for row in rows_of(corpus):
            if (key := match_key(row[0])) in wanted:
                found.add(key)
                if len(found) >= _LEAST_SHARE * len(rows):
                    return rows
        log.info(f"not using {folder}: the corpus has {len(found):,} of its {len(rows):,} pairs")
    return []


def _draw(
    corpora: list[Path], size: int, min_words: int, test: str | None, taken: set[str]
) -> list[Row]:
    """Draw up to `size` pairs by their hash, so that the order of the corpus does not matter."""
    langs = langs_of(corpora[0])

    def candidates() -> Iterator[tuple[int, Row]]:
        for row in chain.from_iterable(map(rows_of, corpora)):
            first = match_key(row[0])
            for_tests = xxh3_64_intdigest(first.encode()) % 2 == 1
            if first and for_tests == bool(test) and _length(row, langs) >= min_words:
                second = match_key(row[1])
                if second and taken.isdisjoint((first, second)):
                    yield xxh3_64_intdigest(f"{first}{test or 'valid'}".encode()), row

    ranks = heapq.nsmallest(size, {rank for rank, _ in candidates()})
    chosen: dict[int, Row] = {rank: [] for rank in ranks}
    for rank, row in candidates():
        if rank in chosen:
            chosen[rank] = chosen[rank] or row
    return list(chosen.values())


def _sentences(rows: Iterable[Row]) -> set[str]:
    return {match_key(cell) for row in rows for cell in row}


def _length(row: Row, langs: Sequence[str]) -> int:
    """Count the longer side's words, or its characters if neither language has spaces."""
    if all(base_language(lang) in UNSPACED for lang in langs):
        return max(map(count_words, row, langs))
    return max(len(side.split()) for side in row)
