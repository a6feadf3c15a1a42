"""`make tables`: bring each published experiment up to date, and copy its quoted tables."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks.common import stillhouse
from stillhouse.graph.experiment import RESULTS

PUBLISHED = RESULTS / "published"
RUNS: dict[str, list[str]] = {"demo": []}
RUNS |= {
    file.stem: [str(file)]
    for file in sorted(Path("resources/experiments").glob("*.yaml"))
    if (PUBLISHED / file.stem).exists() or file.stem in sys.argv
}


def quoted(name: str) -> set[str]:
    """Name an experiment's tables to publish: its scores, those there, and those the docs quote."""
    docs = "".join(page.read_text() for page in [Path("README.md"), *Path("docs").glob("*.md")])
    named = " ".join(re.findall("<!-- figures: (.*?) -->", docs)).split()
    tables = [*map(Path, named), *PUBLISHED.glob("*/*.tsv")]
    return {"scores", *(table.stem for table in tables if table.parent.name == name)}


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
    (PUBLISHED / name).mkdir(exist_ok=True)
    for table in quoted(name):
        shutil.copy(RESULTS / name / f"{table}.tsv", PUBLISHED / name)
    print(f"{name}: {PUBLISHED / name}")
