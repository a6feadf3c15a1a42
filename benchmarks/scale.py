"""How the workflow grows: a graph of 20 pairs, and 1 and 10 million generated pairs."""

import json
import random
import shutil
import subprocess
import time
from pathlib import Path
from typing import Any

import psutil

from benchmarks.common import WORK, Row, fresh_folder, row, stillhouse, timed
from stillhouse.text.lines import write_lines

FOLDER = WORK / "scale"
LANGUAGES = "bg cs da de el es et fi fr hu it lt lv nl pl pt ro sk sl sv".split()


def fresh(config: dict[str, Any]) -> None:
    fresh_folder(FOLDER.name)
    common = {"name": "scale", "clean": {"language_id": "none"}, "hardware": {"threads": 1}}
    (FOLDER / "config.yaml").write_text(json.dumps(common | config))


def graph_seconds() -> float:
    corpora = [f"c{number}" for number in range(50)]
    synthetic = {"shards": 100}
    backward = {"backtranslate": corpora, "with": "baseline", **synthetic}
    fresh(
        {
            "pairs": [f"en-{lang}" for lang in LANGUAGES],
            "corpora": {name: {"path": f"{name}.{{lang}}"} for name in corpora},
            "valid": {"path": "valid.{lang}"},
            "tests": {"test": {"path": "test.{lang}"}},
            "systems": {
                "baseline": {"model": "base", "data": corpora},
                "teacher": {"model": "big", "data": [*corpora, backward]},
                "student": {
                    "model": "large-student",
                    "data": [{"distill": corpora, "with": "teacher", **synthetic}],
                },
            },
        }
    )
    for name in (*corpora, "valid", "test"):
        for lang in ("en", *LANGUAGES):
            write_lines(FOLDER / f"{name}.{lang}", [f"{name} {lang}"])
    return timed(stillhouse("run", "--dry-run", "--quiet"), FOLDER).processor_seconds


def generate(path: Path, pairs: int, seed: int) -> None:
    """Distinct pairs of twelve made-up words a side."""
    draw = random.Random(0)
    words = [
        "".join(draw.choices("abcdefghiklmnoprstu", k=draw.randint(2, 7))) for _ in range(3000)
    ]
    phrases = [" ".join(draw.choices(words, k=4)) for _ in range(50_000)]
    draw.seed(seed)
    sources = (" ".join(draw.choices(phrases, k=3)) for _ in range(pairs))
    write_lines(path, (f"{source}\t{source[::-1]}" for source in sources))


def through_training(pairs: int) -> list[Row]:
    training = {"updates": 20, "validate_every": 10, "batch_tokens": 512}
    parts = {part: {"path": f"{part}.tsv", "langs": ["en", "de"]} for part in ("a", "b", "valid")}
    fresh(
        {
            "pairs": ["en-de"],
            "corpora": {"a": parts["a"], "b": parts["b"]},
            "valid": parts["valid"],
            "tests": {"test": parts["valid"]},
            "subwords": {"sample": 200_000},
            "systems": {"tiny": {"model": "tiny", "data": ["a", "b"], "training": training}},
        }
    )
    for seed, (part, count) in enumerate({"a": pairs // 2, "b": pairs // 2, "valid": 20}.items()):
        generate(FOLDER / f"{part}.tsv", count, seed)
    cleaning, encoding = (
        timed(stillhouse("run", "--cores=1", "--until", rule), FOLDER)
        for rule in ("deduplicate", "binarise")
    )
    stages = {"reading and cleaning": cleaning, "subwords and binarising": encoding}
    command = stillhouse("run", "--until", "train")
    with subprocess.Popen(command, cwd=FOLDER, stderr=subprocess.DEVNULL) as head:
        while head.poll() is None and not any(FOLDER.glob("results/.store/train/*/update*.pt")):
            time.sleep(0.02)
        job = psutil.Process(head.pid).children(recursive=True)[-1]
        first_updates, held = sum(job.cpu_times()[:2]), job.memory_info().rss / 2**20
        job.kill()
    stages["resuming"] = timed(command, FOLDER)
    assert "resuming at update 10" in stages["resuming"].printed
    return [
        *(
            row(f"{pairs:,} pairs, {stage}", "s", ran.processor_seconds)
            for stage, ran in stages.items()
        ),
        row(f"{pairs:,} pairs, mixing and 10 updates", "s", first_updates),
        row(
            f"{pairs:,} pairs, cleaning's peak memory",
            "MB",
            cleaning.megabytes,
        ),
        row(
            f"{pairs:,} pairs, peak memory",
            "MB",
            max(held, *(ran.megabytes for ran in stages.values())),
        ),
    ]


def measure() -> list[Row]:
    rows = [row("Dry run: 20 pairs, 50 corpora, 100 shards", "s", graph_seconds())]
    rows += through_training(1_000_000) + through_training(10_000_000)
    shutil.rmtree(FOLDER)
    return rows
