"""The default experiment from nothing on two cores, and then again."""

import shutil

from benchmarks.common import WORK, Row, row, stillhouse, timed
from stillhouse.runtime.paths import ROOT

FOLDER = WORK / "demo"


def measure() -> list[Row]:
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)
    shutil.copy(ROOT / "config.yaml", FOLDER)
    first, again = (timed(stillhouse("run", "--cores=2"), FOLDER) for _ in "12")
    assert "Nothing to be done" in again.printed
    return [
        row("Demo", "s", first.seconds),
        row("Demo, largest process", "MB", first.megabytes),
        row("Demo, processor time", "s", first.processor_seconds),
        row("Demo, run again", "s", again.seconds),
    ]
