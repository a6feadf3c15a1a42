"""What the demo's models keep of placeholders, tags, numbers and terms, on real text.

In the table, `ours` is with the guard and `baseline` is the model alone.
"""

from benchmarks import demo
from benchmarks.common import Row
from benchmarks.fidelity.samples import SPLITS
from benchmarks.fidelity.trials import PARTS, Trial, compare

DEMO = demo.FOLDER / "results/demo"


def measure() -> list[Row]:
    if not DEMO.exists():
        raise SystemExit("run `python -m benchmarks demo` first")
    plain, rows = DEMO / "held-out/tests.messages.de-en.tsv", []
    for name in ("student", "teacher"):
        model = DEMO / "en-de/models" / name
        guarded, alone = (Trial(model, on, SPLITS["test"], plain) for on in (True, False))
        found = compare(guarded, alone, PARTS)
        rows += [row | {"what": f"{name.title()}: {row['what']}"} for row in found]
    return rows
