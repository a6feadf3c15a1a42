"""Write the lines that were dropped, with their reasons, as a table that a spreadsheet opens."""

import csv
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from xopen import xopen

from stillhouse.corpus.funnel import read_dropped
from stillhouse.text.lines import Row, atomic, without_controls

_FORMULA_SIGNS = tuple("=+-@")


def as_text(cell: str) -> str:
    """Put an apostrophe before a cell that a spreadsheet would take for a formula."""
    return f"'{cell}" if cell.lstrip().startswith(_FORMULA_SIGNS) else cell


@contextmanager
def dropped_table(
    file: Path, labels: Sequence[str], texts: Sequence[str]
) -> Iterator[Callable[[Sequence[str], Row], None]]:
    """Open a TSV with these headings, and give the function that adds a row's labels and text.

    A row with too many cells has the rest in its last one.
    """
    with xopen(file, "wt", encoding="utf-8", newline="", threads=0) as stream:
        writer = csv.writer(stream, delimiter="\t", lineterminator="\n")
        writer.writerow([*labels, *texts])
        last = len(texts) - 1

        def add(values: Sequence[str], row: Row) -> None:
            cells = [*row[:last], *[""] * (last - len(row)), " ⇔ ".join(row[last:])]
            writer.writerow([*values, *(as_text(without_controls(cell)) for cell in cells)])

        yield add


def write_dropped(
    out: list[Path], texts: list[Path], rows: list[tuple[str, str, str, list[str]]]
) -> None:
    """Tabulate the dropped lines that each job noted.

    For each of `texts`, `rows` has its languages, its rule, its job's name and its corpora.
    """
    labels = ["languages", "corpus", "step", "job", "reason"]
    with atomic(out[0]) as file, dropped_table(file, labels, ["text_1", "text_2"]) as add:
        for folder, (languages, rule, job, corpora) in zip(texts, rows, strict=True):
            for corpus, reason, row in read_dropped(folder):
                add([languages, corpora[corpus], rule, job, reason], row)
