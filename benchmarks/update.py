"""Update the demo's student with the messages of a package that it has never seen."""

import json
import shutil

import pandas as pd

from benchmarks import demo
from benchmarks.common import Row, fresh_folder, row, stillhouse, timed

STUDENT, SHIPPED = "results/demo/en-de/models/student", "shipped/student"
CONFIG = f"""
data_from: config.yaml
corpora:
  batch:
    wheels:
      indico==3.3.14: d98e030e0f21d22b9d9423d7cb3f9fca472ac5c2c4f3d8c5d7026ed3ed6c9811
tests:
  new: {{holdout: batch, size: 500}}
subwords: {{corpora: [software, unpaired]}}
benchmark: false
systems:
  old: {{pretrained: {SHIPPED}, scored: false}}
  student:
    init: old
    teacher: old
    data: [software, batch]
    training: {{updates: 100, dropout: 0}}
    export: int8
"""


def measure() -> list[Row]:
    """Run the update in a copy of the finished demo. The baselines are the demo's own figures."""
    if not (demo.FOLDER / STUDENT).exists():
        raise SystemExit("run `python -m benchmarks demo` first")
    folder = fresh_folder("update")
    shutil.copytree(demo.FOLDER, folder, symlinks=True, dirs_exist_ok=True)
    shutil.copytree(folder / STUDENT, folder / SHIPPED)
    (folder / "update.yaml").write_text(CONFIG)
    update = timed(stillhouse("run", "update.yaml", "--cores=2"), folder)
    published = pd.read_csv("results/published/benchmarks/demo.tsv", sep="\t", index_col="what")
    first = published.ours["Demo, processor time"]
    rows = [row("Processor time", "s", update.processor_seconds, first)]
    for test, text in {"new": "New text", "messages": "Old text"}.items():
        compare = [
            "compare",
            SHIPPED,
            "student",
            "--configfile=update.yaml",
            "--test",
            test,
            "--json",
        ]
        timed(stillhouse(*compare), folder, stdout=folder / "compared.json")
        before, after = json.loads((folder / "compared.json").read_text())["scores"]
        rows += [
            row(text, unit, after[unit.lower()], before[unit.lower()]) for unit in ("BLEU", "chrF")
        ]
    return rows
