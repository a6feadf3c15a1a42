"""Time to 38 BLEU and tokens a second, against stock fairseq. Processor time, one thread."""

import json
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from typing import Any

from benchmarks import stock
from benchmarks.common import (
    TARGET_BLEU,
    Row,
    fresh_folder,
    multi30k,
    row,
    stillhouse,
    timed,
)
from benchmarks.training_config import config_for
from stillhouse.runtime.hardware import choose_precision

SHORT_RUN, SPEED_UPDATES = 2, 200
MODEL = "tiny"
TRAINING = {"dropout": 0.05, "average": 30, "validate_every": 10_000}
BUDGETS = (4, 4.5, 5.5)  # epochs
STOCK_SHAPE = {"encoder_layers": 4, "decoder_layers": 4, "width": 128, "feed_forward": 256}
FULL_SOFTMAX = {"softmax_sample": 0}
FIGURES = {
    "Time to 38.0 validation BLEU": "s",
    "Validation BLEU by then": "BLEU",
    "Training, same shape and batch": "tokens/s",
    "The same, full softmax": "tokens/s",
}


def candidates(**training: str) -> list[dict[str, Any]]:
    """The system that is timed, at each budget."""
    settings = [{**TRAINING, **training, "epochs": epochs} for epochs in BUDGETS]
    return [{"model": MODEL, "training": each} for each in settings]


def train(system: dict[str, Any], valid_lines: int | None = None) -> tuple[float, dict[str, Any]]:
    """The training job's seconds, Snakemake's start included, and its record."""
    folder = fresh_folder("training")
    (folder / "config.yaml").write_text(json.dumps(config_for(system, folder, valid_lines)))
    timed(stillhouse("run", "--until", "binarise"), folder)
    seconds = timed(stillhouse("run", "--until", "train"), folder).processor_seconds
    info = next(folder.glob("results/*/work/train/*/model.json"))
    return seconds, json.loads(info.read_text())["training"][0]


def tokens_per_second(**training: object) -> float:
    """As for stock fairseq. Our one validation is in both runs."""
    runs = []
    for updates in (SHORT_RUN, SHORT_RUN + SPEED_UPDATES):
        settings = {"updates": updates, "dropout": 0.1, **training}
        system = {"model": {"preset": "small", **STOCK_SHAPE}, "training": settings}
        seconds, record = train(system, valid_lines=20)
        runs.append((record["compute"]["target_tokens"], seconds))
    return float((runs[1][0] - runs[0][0]) / (runs[1][1] - runs[0][1]))


def shortest_run(precision: str) -> tuple[float, float]:
    """The seconds and BLEU of the smallest budget that is enough, as the rate cools to its end."""
    for system in candidates(precision=precision):
        seconds, record = train(system)
        bleu = record["validation"][-1]["bleu"]
        print("ours", system["training"], {"seconds": seconds, "bleu": bleu}, flush=True)
        if bleu >= TARGET_BLEU:
            return seconds, bleu
    raise SystemExit(f"the tuned path did not reach {TARGET_BLEU} BLEU")


def stock_figures() -> tuple[float, ...]:
    stock.prepare()
    speed, reached = stock.tokens_per_second(SPEED_UPDATES), stock.learning_curve()[-1]
    return reached["seconds"], reached["bleu"], speed, speed


def our_figures(precision: str) -> tuple[float, ...]:
    speeds = (tokens_per_second(precision=precision, **more) for more in ({}, FULL_SOFTMAX))
    return *shortest_run(precision), *speeds


def measure() -> list[Row]:
    """Side by side, in fp32 and also in bf16 if the processor has it. Stock fairseq has no bf16."""
    precisions = dict.fromkeys([choose_precision("auto", gpu=False), "fp32"])
    for part, lang in product(("train", "valid"), ("de", "en")):
        multi30k(part, lang)  # or both sides would download it at once
    with ProcessPoolExecutor(1) as beside:
        theirs = beside.submit(stock_figures)
        ours = {precision: our_figures(precision) for precision in precisions}
    return [
        {"precision": precision, **row(*named, own, baseline)}
        for precision, figures in ours.items()
        for named, own, baseline in zip(FIGURES.items(), figures, theirs.result(), strict=True)
    ]
