"""Time to 38 BLEU and tokens a second, against stock fairseq. Processor time, one thread."""

import json
from typing import Any

from benchmarks import stock
from benchmarks.common import (
    TARGET_BLEU,
    Row,
    fresh_folder,
    lines_of,
    multi30k,
    row,
    stillhouse,
    timed,
)
from stillhouse.text import write_lines

SHORT_RUN, SPEED_UPDATES = 2, 80
MODEL = "small"
TRAINING = {"dropout": 0.1, "average": 30, "validate_every": 10_000}
BUDGETS = (5.5, 7.5)  # epochs
STOCK_SHAPE = {"encoder_layers": 4, "decoder_layers": 4, "width": 128, "feed_forward": 256}


def train(system: dict[str, Any], valid_lines: int | None = None) -> tuple[float, dict[str, Any]]:
    """The training job's seconds, Snakemake's start included, and its record."""
    name, folder = "timed", fresh_folder("training")
    for lang in ("de", "en"):
        write_lines(folder / f"valid.{lang}", lines_of("valid", lang)[:valid_lines])
    parts = {
        part: {"path": {lang: str(multi30k(part, lang)) for lang in ("de", "en")}}
        for part in ("train", "test")
    }
    config = {
        "name": name,
        "pairs": ["de-en"],
        "corpora": {"train": parts["train"]},
        "valid": {"path": "valid.{lang}"},
        "tests": {"test": parts["test"]},
        "clean": {"language_id": "none", "skip": ["unlikely pair", "different numbers"]},
        "hardware": {"device": "cpu", "threads": 1},
        "systems": {name: {"data": ["train"], **system}},
    }
    (folder / "config.yaml").write_text(json.dumps(config))
    timed(stillhouse("run", "--until", "binarise"), folder)
    seconds = timed(stillhouse("run", "--until", "train"), folder).processor_seconds
    about = next(folder.glob("results/*/work/train/*/model.json"))
    return seconds, json.loads(about.read_text())["training"][0]


def tokens_per_second(**training: int) -> float:
    """As for stock fairseq. Our one validation is in both runs."""
    runs = []
    for updates in (SHORT_RUN, SHORT_RUN + SPEED_UPDATES):
        settings = {"updates": updates, "dropout": 0.1, **training}
        system = {"model": {"preset": "small", **STOCK_SHAPE}, "training": settings}
        seconds, record = train(system, valid_lines=20)
        runs.append((record["compute"]["target_tokens"], seconds))
    return float((runs[1][0] - runs[0][0]) / (runs[1][1] - runs[0][1]))


def shortest_run() -> tuple[float, float]:
    """The seconds and BLEU of the smallest budget that is enough, as the rate cools to its end."""
    for epochs in BUDGETS:
        seconds, record = train({"model": MODEL, "training": {**TRAINING, "epochs": epochs}})
        bleu = record["validation"][-1]["bleu"]
        print("ours", {"epochs": epochs, "seconds": seconds, "bleu": bleu}, flush=True)
        if bleu >= TARGET_BLEU:
            return seconds, bleu
    raise SystemExit(f"the tuned path did not reach {TARGET_BLEU} BLEU")


def measure() -> list[Row]:
    seconds, best = shortest_run()
    stock.prepare()
    reached, speed = stock.learning_curve()[-1], stock.tokens_per_second(SPEED_UPDATES)
    return [
        row("Time to 38.0 validation BLEU", "s", seconds, reached["seconds"]),
        row("Validation BLEU by then", "BLEU", best, reached["bleu"]),
        row("Training, same shape and batch", "tokens/s", tokens_per_second(), speed),
        row("The same, full softmax", "tokens/s", tokens_per_second(softmax_sample=0), speed),
    ]
