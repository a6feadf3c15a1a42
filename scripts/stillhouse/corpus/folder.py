"""Write and read a stored corpus: a folder with compressed rows and a note of what they are.

A row has one tab-separated cell for each language.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from stillhouse.text.lines import Row, read_rows, write_rows

TEXT_FILE = "text.tsv.zst"
_INFO_FILE = "corpus.json"


def write_corpus(out: Path, langs: Sequence[str], rows: Iterable[Row]) -> int:
    count = write_rows(out / TEXT_FILE, rows)
    (out / _INFO_FILE).write_text(json.dumps({"langs": list(langs), "lines": count}))
    return count


def rows_of(corpus: Path) -> Iterator[list[str]]:
    return read_rows(corpus / TEXT_FILE)


def langs_of(corpus: Path) -> list[str]:
    return list(json.loads((corpus / _INFO_FILE).read_text())["langs"])


def lines_in(corpus: Path) -> int:
    return int(json.loads((corpus / _INFO_FILE).read_text())["lines"])


def shard_lines(corpus: Path, shard: int, shards: int, block: int = 1) -> range:
    """Return the numbers of a shard's lines. Shards begin at multiples of `block`."""
    total = lines_in(corpus)
    blocks = -(-total // block)
    return range(*(min(total, blocks * at // shards * block) for at in (shard, shard + 1)))


def column_of(corpus: Path, lang: str) -> Iterator[str]:
    column = langs_of(corpus).index(lang)
    return (row[column] for row in rows_of(corpus))
