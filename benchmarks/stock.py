"""The baseline: a stock fairseq recipe on Multi30k de-en, until greedy validation BLEU is 38.

`python -m benchmarks.stock [gpu]` trains it in the prepared folder, and prints its learning curve.
"""

import json
import sys
import time
from contextlib import chdir
from itertools import takewhile
from pathlib import Path
from typing import Any
from unittest import mock

import psutil
from sentencepiece import SentencePieceTrainer

from benchmarks.common import STOCK_SETTINGS, TARGET_BLEU, WORK, fresh_folder, lines_of, timed
from benchmarks.direct import build
from benchmarks.training_config import config_for
from stillhouse.corpus.mending import REPAIRS
from stillhouse.corpus.rules import CHECKS, SWAPPED, UNLIKELY, WRONG_SCRIPT
from stillhouse.graph.experiment import experiment_graph
from stillhouse.model.folder import read_model_info
from stillhouse.runtime.hardware import Compute, child_environment
from stillhouse.store.entries import Store
from stillhouse.workflow.execute import run_job

FOLDER = WORK / "stock"
FLAGS = """
    --arch transformer --encoder-layers 4 --decoder-layers 4 --share-all-embeddings
    --encoder-embed-dim 128 --decoder-embed-dim 128 --encoder-ffn-embed-dim 256
    --decoder-ffn-embed-dim 256 --encoder-attention-heads 4 --decoder-attention-heads 4
    --encoder-normalize-before --decoder-normalize-before --dropout 0.1
    --optimizer adam --adam-betas (0.9,0.98) --lr 0.005 --lr-scheduler inverse_sqrt
    --warmup-updates 500 --criterion label_smoothed_cross_entropy --label-smoothing 0.1
    --max-tokens 2048 --disable-validation --no-last-checkpoints
    --log-format json --log-interval 50
"""
MAX_EPOCHS = 16
FIRST_SCORED_EPOCH = 7


def experiment(flags: str, valid_lines: int | None = None) -> dict[str, Any]:
    """The baseline with further flags: on uncleaned text, with SentencePiece's defaults."""
    skipped = [*REPAIRS, *CHECKS, SWAPPED, WRONG_SCRIPT, UNLIKELY]
    return config_for({"fairseq": f"{FLAGS} {flags}"}, FOLDER, valid_lines) | {
        "clean": {"language_id": "none", "skip": skipped, "near_duplicates": False},
        "subwords": {"model": "spm.model"},
    }


def prepare() -> None:
    """Learn the baseline's subwords in a new folder."""
    fresh_folder(FOLDER.name)
    SentencePieceTrainer.train(
        sentence_iterator=iter(lines_of("train", "de") + lines_of("train", "en")),
        model_prefix=FOLDER / "spm",
        model_type="bpe",
        vocab_size=8000,
        character_coverage=1.0,
        minloglevel=2,
    )


def _run(config: dict[str, Any], module: str, *arguments: str) -> tuple[float, str]:
    """Prepare the text, and then time a process that trains. Return its seconds and its output."""
    (FOLDER / "config.json").write_text(json.dumps(config))
    with chdir(FOLDER):
        graph = experiment_graph(config)
        for job in takewhile(lambda job: job.rule != "train", graph.needed):
            run_job(job, Store(graph.experiment.store))
    command = [sys.executable, "-m", f"benchmarks.{module}", *arguments]
    ran = timed(command, Path.cwd(), STOCK_SETTINGS | child_environment())
    return ran.processor_seconds, ran.printed


def learning_curve(gpu: bool = False) -> list[dict[str, float]]:
    """The seconds so far and BLEU after each epoch, up to the target. On a GPU, by the clock."""
    config = experiment(f"--max-epoch {MAX_EPOCHS} --fp16")  # which a CPU passes over
    _, printed = _run(config, "stock", *["gpu"] * gpu)
    curve = [json.loads(line) for line in printed.split("\n") if line.startswith('{"scored')]
    print("stock", curve, flush=True)
    if not curve or curve[-1]["bleu"] < TARGET_BLEU:
        raise SystemExit(f"stock fairseq did not reach {TARGET_BLEU} BLEU in {MAX_EPOCHS} epochs")
    return curve


def tokens_per_second(updates: int) -> float:
    """Target tokens for each processor second of a short run, without its start-up."""
    runs = []
    for count in (1, updates + 1):
        config = experiment(f"--max-update {count}", valid_lines=1)
        seconds, _ = _run(config, "direct", str(FOLDER / "config.json"), "train")
        (record,) = read_model_info(build(FOLDER, config, last="train")["train"]).training
        runs.append((record["compute"]["target_tokens"], seconds))
    return (runs[1][0] - runs[0][0]) / (runs[1][1] - runs[0][1])


def _print_curve(gpu: bool) -> None:
    """Train until the target is reached, and keep the scoring after each epoch off the clock."""
    from stillhouse.train.validate import GreedyBleu

    score, born, epoch, paused = GreedyBleu.score, psutil.Process().create_time(), 0, 0.0

    def clock() -> float:
        return time.time() - born if gpu else time.process_time()

    def off_the_clock(scorer: GreedyBleu, weights: Any) -> float:
        nonlocal epoch, paused
        epoch, seconds = epoch + 1, clock() - paused
        if epoch < FIRST_SCORED_EPOCH:
            return 0.0
        bleu = score(scorer, weights)
        print(json.dumps({"scored_epoch": epoch, "seconds": seconds, "bleu": bleu}), flush=True)
        if bleu >= TARGET_BLEU:
            sys.exit()
        paused = clock() - seconds
        return bleu

    config = json.loads((FOLDER / "config.json").read_text())
    with mock.patch.object(GreedyBleu, "score", off_the_clock):
        build(FOLDER, config, Compute(gpu=gpu), last="train")


if __name__ == "__main__":
    _print_curve(gpu=sys.argv[1:] == ["gpu"])
