"""Measure one en-de model folder, and write the lines that fail."""

import argparse
from pathlib import Path

import pandas as pd

from benchmarks.fidelity.samples import SPLITS
from benchmarks.fidelity.trials import PARTS, Trial, compare
from stillhouse.errors import UserError
from stillhouse.text.lines import write_lines

parser = argparse.ArgumentParser("python -m benchmarks.fidelity", description=__doc__)
parser.add_argument("model", type=Path)
parser.add_argument("--split", choices=SPLITS, default="dev", help="tune on dev only")
parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
parser.add_argument("--plain", type=Path, help="a TSV file of German and English, for BLEU")
parser.add_argument("--failures", type=Path, help="where to write the lines that fail")
given = parser.parse_args()

guarded, alone = (Trial(given.model, on, SPLITS[given.split], given.plain) for on in (True, False))
try:
    table = pd.DataFrame(compare(guarded, alone, given.only))
except UserError as error:
    parser.exit(1, f"error: {error}\n")
names = {"ours": "guarded", "baseline": "alone"}
print(table.rename(columns=names).round(1).to_string(index=False))
if given.failures:
    write_lines(given.failures, guarded.failures + alone.failures)
