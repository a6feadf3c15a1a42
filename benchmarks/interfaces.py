"""Each feature through the workflow, its command and Python, on news that nothing was tuned to.

The baseline of the workflow and of the command is the Python call: what they add is start-up.
"""

import html
import json
import time
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import Any

import stillhouse.train.worker  # noqa: F401  (a Python user has imported it)
from benchmarks import common
from benchmarks.common import Row, fresh_folder, news, one_core, row, timed
from benchmarks.students import MODELS
from stillhouse.align.lines import align_lines
from stillhouse.config.load import read_settings
from stillhouse.decode.translator import Translator
from stillhouse.graph.experiment import experiment_graph
from stillhouse.score.files import score_files
from stillhouse.store.entries import Store
from stillhouse.text.lines import batched, write_lines
from stillhouse.workflow.execute import run_job

SIZES = (1_000, 10_000)
LANGS = ["en", "de"]
PAGE_LINES, VALID_LINES = 50, 20
STUDENT = MODELS / "student"


def called(function: Callable[[], Any]) -> float:
    started = time.process_time()
    function()
    return time.process_time() - started


def command(folder: Path, *arguments: object, stdin: Path | None = None) -> float:
    words = common.stillhouse(*arguments)
    return timed(words, folder, stdin=stdin, stdout=folder / "printed").processor_seconds


def workflow(folder: Path, config: dict[str, Any], after: str | None, rule: str) -> float:
    """Snakemake up to a rule, once the steps up to `after` are done."""
    usual = {"name": rule, "pairs": ["en-de"], "store": f"results/.{rule}"}
    (folder / "config.yaml").write_text(json.dumps(usual | config))
    if after:
        command(folder, "run", "--cores=1", "--until", after)
    return command(folder, "run", "--cores=1", "--until", rule)


def functions(folder: Path, *rules: str) -> float:
    """Time the rules' jobs in the workflow that ran last, again, in this process."""
    with chdir(folder):
        jobs = [job for job in experiment_graph(read_settings()).needed if job.rule in rules]
        empty = Store(Path(f"results/.{rules[-1]}.again"))
        return sum(called(partial(run_job, job, empty)) for job in jobs)


def write_news(folder: Path, size: int) -> list[list[str]]:
    """As line-aligned files and as a site's pages."""
    texts = []
    for lang, code in zip(LANGS, ("eng", "deu"), strict=True):
        lines = news(code)
        texts.append(lines[:size])
        write_lines(folder / f"text.{lang}", lines[:size])
        write_lines(folder / f"valid.{lang}", lines[-VALID_LINES:])
        (folder / "site" / lang).mkdir(parents=True)
        for number, page in enumerate(batched(lines[:size], PAGE_LINES)):
            paragraphs = [f"<p>{html.escape(line)}</p>" for line in page]
            write_lines(
                folder / f"site/{lang}/{number}.html", ["<meta charset=utf-8>", *paragraphs]
            )
    return texts


def training_on(corpus: dict[str, str]) -> dict[str, Any]:
    return {
        "corpora": {"news": corpus},
        "valid": {"path": "valid.{lang}"},
        "tests": {"news": {"path": "valid.{lang}"}},
        "clean": {"language_id": "none"},
        "hardware": {"threads": 1},
        "systems": {"tiny": {"model": "tiny", "data": "news", "training": {"epochs": 1}}},
    }


def features(size: int) -> list[Row]:
    folder = fresh_folder("interfaces")
    texts, files = write_news(folder, size), [folder / f"text.{lang}" for lang in LANGS]
    testing = {
        "tests": {"news": {"path": "text.{lang}"}},
        "systems": {"student": {"pretrained": str(STUDENT)}},
    }
    training, output = training_on({"path": "text.{lang}"}), folder / "output"
    langs, unchecked = ["--langs", *LANGS], "--language-id=none"
    scoring = testing | {"systems": {"student": {"translations": output.name}}}
    against = ["--ref", files[1], "--lang", "de", "--paired", "--ter"]
    crawling = training_on({"crawl": "site", "align": "fast"})
    ways = {
        "Import": {
            "workflow": workflow(folder, testing, None, "read"),
            "Python": functions(folder, "read"),
            "command": command(folder, "import", *files, *langs),
        },
        "Clean": {
            "workflow": workflow(folder, training, "read", "deduplicate"),
            "Python": functions(folder, "clean", "deduplicate"),
            "command": command(folder, "clean", *files, *langs, unchecked),
        },
        "Align without a model": {
            "Python": called(lambda: align_lines(texts, None)),
            "command": command(folder, "align", *files, *langs, "--fast"),
        },
        "Pairs from saved pages": {
            "workflow": workflow(folder, crawling, None, "align"),
            "Python": functions(folder, "extract", "align"),
            "command": command(folder, "crawl", "site", *langs, unchecked, "--fast", "--out=out"),
        },
        "Train for an epoch": {
            "workflow": workflow(folder, training, "binarise", "train"),
            "Python": functions(folder, "train"),
        },
        "Translate": {
            "workflow": workflow(folder, testing, "import_model", "translate"),
            "Python": called(lambda: write_lines(output, Translator(STUDENT).translate(texts[0]))),
            "command": command(folder, "translate", STUDENT, stdin=files[0]),
        },
        "Score with TER and intervals": {
            "workflow": workflow(folder, scoring, "read", "score"),
            "Python": called(
                lambda: score_files([files[0], output], files[1:], "de", ter=True, paired=True)
            ),
            "command": command(folder, "score", files[0], output, *against),
        },
    }
    return [
        row(
            f"{feature}, {size:,} lines, {way}",
            "s",
            seconds,
            None if way == "Python" else own["Python"],
        )
        for feature, own in ways.items()
        for way, seconds in own.items()
    ]


def measure() -> list[Row]:
    with one_core():
        return [found for size in SIZES for found in features(size)]
