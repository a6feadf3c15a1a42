"""A table as TSV for programs, and as Markdown and LaTeX for people."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from stillhouse.text.lines import atomic

# These are text, even if they are all digits.
_NAMES = ("pair", "system", "test", "model", "input", "words", "baseline", "against")
_TEXT_COLUMNS = {*_NAMES, "engine", "weights", "device", "verdict", "precision"}


class Shown(NamedTuple):
    """A table as people see it."""

    cells: pd.DataFrame  # of text, under its headings
    bold: pd.DataFrame
    notes: Sequence[str]

    @property
    def numeric(self) -> list[bool]:
        return [heading not in _TEXT_COLUMNS for heading in self.cells.columns]


def figures(column: pd.Series, form: str = ".1f") -> pd.Series:
    return column.map(lambda value: "" if pd.isna(value) else format(value, form))


def shown(
    columns: dict[str, pd.Series],
    bold: dict[str, pd.Series] | None = None,
    notes: Sequence[str] = (),
) -> Shown:
    """Make a table for people from its columns, without those that have nothing in them."""
    cells = pd.DataFrame(columns).fillna("").astype(str)
    cells = cells.loc[:, (cells != "").any()] if len(cells) else cells
    marks = pd.DataFrame(bold or {}).reindex(
        index=cells.index, columns=cells.columns, fill_value=False
    )
    return Shown(cells, marks.astype(bool), notes)


def markdown(table: Shown) -> str:
    cells = table.cells.mask(table.bold, "**" + table.cells + "**")
    align = ["right" if numeric else "left" for numeric in table.numeric] if len(cells) else None
    text = cells.to_markdown(index=False, disable_numparse=bool(len(cells)), colalign=align)
    return "\n\n".join([text, *table.notes]) + "\n"


def latex(table: Shown) -> str:
    """Write a `tabular` for the booktabs package, with the notes as comments."""
    marks = table.bold.map(lambda bold: "textbf:--rwrap;" if bold else "")
    style = table.cells.style.hide().format(escape="latex").format_index(escape="latex", axis=1)
    columns = "".join("r" if numeric else "l" for numeric in table.numeric)
    body = style.apply(lambda _: marks, axis=None).to_latex(hrules=True, column_format=columns)
    notes = "".join(f"% {note}\n" for note in table.notes)
    return notes + body.replace("±", r"$\pm$").replace("<", "$<$")


def write_table(out: Sequence[Path], table: pd.DataFrame, readable: Shown) -> None:
    with atomic(out[0]) as tsv, atomic(out[1]) as md, atomic(out[2]) as tex:
        table.to_csv(tsv, sep="\t", index=False)
        md.write_text(markdown(readable), encoding="utf-8")
        tex.write_text(latex(readable), encoding="utf-8")


def read_table(tsv: Path) -> pd.DataFrame:
    """Read a table. Only an empty cell is missing, as a system may be called `NA`."""
    names = dict.fromkeys(_NAMES, str)
    return pd.read_csv(tsv, sep="\t", dtype=names, keep_default_na=False, na_values=[""])
