"""Time to 38 BLEU and tokens a second, against stock fairseq. One thread each."""

import json
import shutil
from typing import Any

from benchmarks import stock
from benchmarks.common import TARGET_BLEU, WORK, Row, multi30k, row, stillhouse, timed

SPEED_UPDATES = 100
QUICK = {
    "model": {"preset": "small", "encoder_layers": 2, "decoder_layers": 1},
    "training": {"epochs": 5, "dropout": 0.1, "average": 30, "validate_every": 110},
}
STOCK_SHAPE = {"encoder_layers": 4, "decoder_layers": 4, "width": 128, "feed_forward": 256}


def train(name: str, system: dict[str, Any]) -> tuple[float, dict[str, Any]]:
    """The training job's seconds, Snakemake's start included, and its record."""
    folder = WORK / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    parts = {
        part: {"path": {lang: str(multi30k(part, lang)) for lang in ("de", "en")}}
        for part in ("train", "valid", "test")
    }
    config = {
        "name": name,
        "pairs": ["de-en"],
        "corpora": {"train": parts["train"]},
        "valid": parts["valid"],
        "tests": {"test": parts["test"]},
        "clean": {"language_id": "none"},
        "hardware": {"device": "cpu", "threads": 1},
        "systems": {name: {"data": ["train"], **system}},
    }
    (folder / "config.yaml").write_text(json.dumps(config))
    timed(stillhouse("run", "--until", "binarise"), folder)
    seconds = timed(stillhouse("run", "--until", "train"), folder).seconds
    about = next(folder.glob("results/*/work/train/*/model.json"))
    return seconds, json.loads(about.read_text())["training"][0]


def tokens_per_second(**training: int) -> float:
    settings = {"updates": SPEED_UPDATES, "dropout": 0.1, **training}
    compute = train("speed", {"model": {"preset": "small", **STOCK_SHAPE}, "training": settings})[1]
    return float(compute["compute"]["target_tokens"] / compute["validation"][0]["seconds"])


def measure() -> list[Row]:
    stock.prepare()
    reached = stock.learning_curve()[-1]
    seconds, record = train("quick", QUICK)
    print("ours", record["validation"], flush=True)
    ours = next((point for point in record["validation"] if point["bleu"] >= TARGET_BLEU), None)
    if ours is None:
        raise SystemExit(f"the tuned path did not reach {TARGET_BLEU} BLEU")
    seconds -= record["compute"]["seconds"] - ours["seconds"]
    speed = stock.tokens_per_second(SPEED_UPDATES)
    return [
        row("Time to 38.0 validation BLEU", "s", seconds, reached["seconds"]),
        row("Training, same shape and batch", "tokens/s", tokens_per_second(), speed),
        row("The same, full softmax", "tokens/s", tokens_per_second(softmax_sample=0), speed),
    ]
