"""Find the cell in `results/published/` that a figure in the docs' tables quotes.

Its row is the published one that has its unit and shares the most words with its row label and
column heading. Its column follows from the heading. Where the docs use other words than the file,
`figures.toml` names the source.
"""

import csv
import re
import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent
SOURCES = tomllib.loads((HERE / "figures.toml").read_text())
NUMBER = re.compile(r"(?<![\w.-])(\d[\d,]*(?:\.\d+)?)(?![\w-]|\.\d) ?(%|\w*)")
_NAMING = ("what", "unit", "system", "pair", "test", "input", "words", "preset")


class Figure(NamedTuple):
    text: str
    unit: str
    files: list[str]
    words: str  # that describe its row
    column: str
    place: str  # for messages


def figures_in(files, table):
    """Yield each figure of a Markdown table, with what says where it comes from."""
    (corner, *headings), _, *rows = (
        [cell.strip() for cell in line[1:-1].split("|")] for line in table.splitlines()
    )
    for label, *cells in rows:
        named, subject = iter(SOURCES["figures"].get(label, [])), ""
        system = re.match("`.*?`", label)
        for heading, cell in zip(headings, cells, strict=True):
            if SOURCES["columns"].get(heading) not in (["baseline"], ["times_faster"]):
                subject = heading  # a comparison is about the column before it
            labels = (system[0] if system else label, subject, corner)
            words = " ".join(SOURCES["labels"].get(each, each) for each in labels)
            for number, (text, unit) in enumerate(NUMBER.findall(re.sub("`.*?`", "", cell))):
                source = words, _column(files, (heading, label, corner), cell, number)
                if explicit := next(named, None):
                    source = explicit.split(": ")
                yield Figure(text, unit, files, *source, f"{label} / {heading}")


def _column(files, labels, cell, number):
    for label in labels:
        if columns := SOURCES["columns"].get(label):
            return columns[min(number, len(columns) - 1)]
    if not files[0].startswith("benchmarks/"):
        return labels[0].lower()
    return "baseline" if number and " and " in cell else "ours"


def _words(text):
    return set(re.findall(r"%|\w+(?:[-.,/]\w+)*", text.lower()))


@cache
def _rows(file):
    with (HERE.parent / "results/published" / f"{file}.tsv").open() as lines:
        return list(csv.DictReader(lines, delimiter="\t"))


def published(figure):
    """Return the values that a figure may quote: one, or one for each processor that was timed."""
    words, system = _words(figure.words), re.match("`(.*?)`", figure.words)
    fits = {}
    for file in figure.files:
        for row in _rows(file):
            name = tuple(row[key] for key in _NAMING if key in row)
            is_other_system = system and row.get("system", system[1]) != system[1]
            if is_other_system or not re.fullmatch(r"-?[\d.]+", row.get(figure.column, "")):
                continue
            theirs = _words(" ".join([file.partition("/")[0], *name]))
            same_unit, shared = row.get("unit") == figure.unit, len(words & theirs)
            fit = same_unit, shared, -len(theirs - words), row.get("precision") in words
            fits.setdefault(fit, []).append((name, float(row[figure.column])))
    best = fits[max(fits)] if fits else []
    names = {name for name, _ in best}
    assert len(names) == 1, (
        f"{figure.place}: {figure.text} needs its source in tests/figures.toml. "
        f"In the column {figure.column}, it fits {sorted(names) or 'no row'}"
    )
    return [value for _, value in best]


def is_right(figure):
    """Say whether the figure is its published value, rounded."""
    step = 0.501 * 10 ** -len(figure.text.partition(".")[2])
    quoted = float(figure.text.replace(",", ""))
    return any(abs(quoted - value) <= step for value in published(figure))
