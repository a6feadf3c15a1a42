"""Paired bootstrap for BLEU and chrF on WMT22's outputs, against sacreBLEU's own command."""

import json
import re
import sys

from benchmarks.common import DATA, Row, fresh_folder, one_core, row, stillhouse, timed
from stillhouse.score.bootstrap import LEVEL


def measure() -> list[Row]:
    rows, printed = [], fresh_folder("scoring") / "printed.json"
    for pair, tokeniser in (("de-en", "13a"), ("en-zh", "zh")):
        outputs = sorted(map(str, DATA.glob(f"wmt22/*.{pair}.hyp.*")))
        reference = str(DATA / f"wmt22/generaltest2022.{pair}.ref.A.{pair[3:]}")
        with one_core():
            options = ["--ref", reference, "--lang", pair[3:], "--paired", "--json"]
            ours = timed(stillhouse("score", *outputs, *options), stdout=printed)
            own = [
                each[f"{m}_p"]
                for each in json.loads(printed.read_text())[1:]
                for m in ("bleu", "chrf")
            ]
            options = ["-i", *outputs, "-m", "bleu", "chrf", "--paired-bs", "-tok", tokeniser]
            options += ["-f", "text"]  # its JSON fails on NumPy 2's floats
            theirs = timed([sys.executable, "-m", "sacrebleu", reference, *options], stdout=printed)
        found = list(map(float, re.findall(r"\(p = ([\d.]+)\)", printed.read_text())))
        same = sum((a < LEVEL) == (b < LEVEL) for a, b in zip(own, found, strict=True))
        rows += [
            row(f"{pair}, five outputs", "s", ours.processor_seconds, theirs.processor_seconds),
            row(f"{pair}, the same verdict", "tests", same, len(found)),
        ]
    return rows
