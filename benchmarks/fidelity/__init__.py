"""What the demo's models keep of placeholders, tags, numbers and terms, on real text.

In the table, `ours` is with the guard and `baseline` is the model alone.
"""

from pathlib import Path

from benchmarks.common import Row
from benchmarks.fidelity.samples import SPLITS
from benchmarks.fidelity.trials import PARTS, Trial, compare

DEMO = Path("results/demo").resolve()


def measure() -> list[Row]:
    if not DEMO.exists():
        raise SystemExit("run the demo first")
    plain = DEMO / "held-out/tests.messages.de-en.tsv"
    return [
        row | {"what": f"{name.title()}: {row['what']}"}
        for name in ("student", "teacher")
        for row in compare(
            *(
                Trial(DEMO / "en-de/models" / name, guards, SPLITS["test"], plain)
                for guards in (True, False)
            ),
            PARTS,
        )
    ]
