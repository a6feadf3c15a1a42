"""Each feature through the workflow, its command and Python, on news that nothing was tuned to.

The baseline of the workflow and of the command is the Python call: what they add is start-up.
"""

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.common import DATA, Row, fresh_folder, one_core, row, stillhouse, timed
from benchmarks.students import MODELS
from stillhouse.align.lines import align_lines
from stillhouse.config.cleaning import Rules
from stillhouse.corpus.clean import clean_corpus
from stillhouse.corpus.read import read_source
from stillhouse.decode.translator import Translator
from stillhouse.hardware import Compute
from stillhouse.score.files import score_files
from stillhouse.text import read_lines, write_lines

SIZES = (1_000, 10_000)
LANGS = ["en", "de"]


def called(function: Callable[[], Any]) -> float:
    started = time.process_time()
    function()
    return time.process_time() - started


def features(size: int) -> list[Row]:
    folder, student = fresh_folder("interfaces"), MODELS / "student"
    texts = [
        [line for file in sorted(DATA.glob(f"news/*.{code}.gz")) for line in read_lines(file)][
            :size
        ]
        for code in ("eng", "deu")
    ]
    files, output = [folder / f"text.{lang}" for lang in LANGS], folder / "output"
    for file, lines in zip(files, texts, strict=True):
        write_lines(file, lines)
    raw, clean = fresh_folder("interfaces/raw"), fresh_folder("interfaces/clean")
    config = {
        "name": "timed",
        "pairs": ["en-de"],
        "tests": {"news": {"path": "text.{lang}"}},
        "systems": {"student": {"pretrained": str(student)}},
    }
    (folder / "config.yaml").write_text(json.dumps(config))

    def command(*arguments: object, stdin: Path | None = None, to: str = "printed") -> float:
        return timed(
            stillhouse(*arguments), folder, stdin=stdin, stdout=folder / to
        ).processor_seconds

    def workflow(rule: str) -> float:
        return command("run", "--cores=1", "--until", rule)

    ways: dict[str, dict[str, float]] = {}
    ways["Import"] = {
        "Python": called(lambda: read_source(raw, files, ["txt"] * 2, LANGS, None)),
        "command": command("import", *files, "--langs", *LANGS),
        "workflow": workflow("read"),
    }
    ways["Clean"] = {
        "Python": called(lambda: clean_corpus(clean, raw, Rules(), compute=Compute())),
        "command": command("clean", *files, "--langs", *LANGS, "--language-id", "none"),
    }
    ways["Align without a model"] = {
        "Python": called(lambda: align_lines(texts, None)),
        "command": command("align", *files, "--langs", *LANGS, "--fast"),
    }
    ways["Translate"] = {
        "Python": called(lambda: Translator(student).translate(texts[0])),
        "command": command("translate", student, stdin=files[0], to=output.name),
        "workflow": workflow("test"),
    }
    ways["Score with intervals"] = {
        "Python": called(lambda: score_files([output], files[1:], "de", paired=True)),
        "command": command("score", output, "--ref", files[1], "--lang", "de", "--paired"),
    }
    return [
        row(
            f"{feature}, {size:,} lines, {way}",
            "s",
            seconds,
            own["Python"] if way != "Python" else None,
        )
        for feature, own in ways.items()
        for way, seconds in own.items()
    ]


def measure() -> list[Row]:
    with one_core():
        return [found for size in SIZES for found in features(size)]
