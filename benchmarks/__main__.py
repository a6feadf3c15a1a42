"""`python -m benchmarks [NAME...]`: run the benchmarks and write each one's published table."""

import importlib
import sys
from pathlib import Path

import pandas as pd

from benchmarks.common import WORK
from stillhouse.hardware import processor_name

ALL = [
    "training",
    "decoding",
    "students",
    "marian",
    "tokenised",
    "scoring",
    "interfaces",
    "demo",
    "scale",
    "cleaning",
    "alignment",
    "crawling",
    "matching",
]
PUBLISHED = Path("results/published/benchmarks")

for folder in (WORK, PUBLISHED):
    folder.mkdir(parents=True, exist_ok=True)
for name in sys.argv[1:] or ALL:
    table = pd.DataFrame(importlib.import_module(f"benchmarks.{name}").measure())
    table["baseline"] = table.baseline.astype(float)
    ratio = (table.ours / table.baseline).where(table.unit.str.fullmatch(r"(.+/)?s"))
    table["times_faster"] = ratio.where(table.unit != "s", 1 / ratio).round(1)
    table["processor"] = processor_name()
    table.round(3).to_csv(PUBLISHED / f"{name}.tsv", sep="\t", index=False)
    print(table.round(3).to_string(index=False), flush=True)
