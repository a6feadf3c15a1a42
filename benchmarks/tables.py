"""`make tables`: bring each published experiment up to date, and copy its tables."""

import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks.common import stillhouse
from stillhouse.graph.experiment import RESULTS
from stillhouse.graph.tables import TABLE_FORMATS
from stillhouse.report.formats import read_table

PUBLISHED = RESULTS / "published"
RUNS: dict[str, list[str]] = {"demo": []}
RUNS |= {
    file.stem: [str(file)]
    for file in sorted(Path("resources/experiments").glob("*.yaml"))
    if (PUBLISHED / file.stem).exists() or file.stem in sys.argv
}
TABLES = ("scores", "summary", "lengths", "efficiency", "robustness", "compute")

for name in sys.argv[1:] or RUNS:
    if name not in RUNS:
        sys.exit(f"error: no experiment {name}; choose from {', '.join(RUNS)}")
    if not (sys.argv[1:] or (RESULTS / name).exists()):
        print(f"{name}: kept, as it has not run here; `make tables NAMES={name}` trains it")
        continue
    if subprocess.run(
        stillhouse("run", *RUNS[name], "--quiet"), stdout=subprocess.DEVNULL
    ).returncode:
        sys.exit(1)
    shutil.rmtree(PUBLISHED / name, ignore_errors=True)
    (PUBLISHED / name).mkdir()
    for table in (RESULTS / name / table for table in TABLES):
        for suffix in TABLE_FORMATS if len(read_table(table.with_suffix(".tsv"))) else []:
            shutil.copy(table.with_suffix(suffix), PUBLISHED / name)
    print(f"{name}: {PUBLISHED / name}")
