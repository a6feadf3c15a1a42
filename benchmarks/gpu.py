"""On a GPU: try every path, then time training and decoding against fairseq in fp16.

It needs no Snakemake, and no network once Multi30k is downloaded or in a mirror.
"""

import json
import sys
import time
from pathlib import Path

import sacrebleu

from benchmarks import decoding, stock, training
from benchmarks.common import TARGET_BLEU, Row, fresh_folder, lines_of, row, timed
from benchmarks.direct import build
from benchmarks.gpu_paths import Paths, failures
from benchmarks.training_config import config_for
from stillhouse.decode.translator import Translator
from stillhouse.model.folder import read_model_info
from stillhouse.runtime.hardware import Compute, child_environment, require_gpu
from stillhouse.runtime.install import ensure_installed

PATH_PAIRS, DECODED_LINES = 600, 20_000


def try_paths(gpu: bool) -> Row:
    texts = (lines_of("train", lang)[:PATH_PAIRS] for lang in ("en", "de"))
    english, german = texts
    paths = Paths(fresh_folder("gpu-paths"), english, german, Compute(gpu=gpu)).all()
    if failed := failures(paths):
        raise SystemExit(f"these paths do not work on this machine: {', '.join(failed)}")
    return row("Paths tried, which all work", "paths", len(paths))


def train(gpu: bool) -> tuple[float, float, Path]:
    """The seconds and BLEU of the smallest budget that is enough, and that model."""
    for system in training.candidates():
        folder = fresh_folder("gpu-training")
        config, file = config_for(system, folder), folder / "config.json"
        file.write_text(json.dumps(config))
        build(folder, config, last="binarise")
        command = [sys.executable, "-m", "benchmarks.direct", str(file), "train", *["gpu"] * gpu]
        seconds = timed(command, Path.cwd(), child_environment()).seconds
        model = build(folder, config, last="package")["package"]
        if (bleu := read_model_info(model).training[0]["validation"][-1]["bleu"]) >= TARGET_BLEU:
            return seconds, bleu, model
    raise SystemExit(f"no budget reached {TARGET_BLEU} BLEU")


def decode(model: Path, gpu: bool) -> list[Row]:
    lines, references = (lines_of("train", lang)[:DECODED_LINES] for lang in ("de", "en"))
    theirs, their_seconds, _ = decoding.generate(model, lines, gpu)
    translator = Translator(model, decoding.BEAM, gpu=gpu, paragraphs=False)
    translator.translate(lines[:100])  # the driver may have kernels to compile
    started = time.perf_counter()
    ours = translator.translate(lines)
    speeds = len(lines) / (time.perf_counter() - started), len(lines) / their_seconds
    bleus = [sacrebleu.corpus_bleu(output, [references]).score for output in (ours, theirs)]
    return [row("Bulk decoding", "lines/s", *speeds), row("Its quality", "BLEU", *bleus)]


def measure(gpu: bool = True) -> list[Row]:
    """Without `gpu`, the same on a CPU, which only tries the benchmark itself."""
    if gpu:
        require_gpu()
        ensure_installed(gpu=True)
    tried = try_paths(gpu)
    seconds, bleu, model = train(gpu)
    stock.prepare()
    reached = stock.learning_curve(gpu)[-1]
    return [
        tried,
        row(f"Time to {TARGET_BLEU} validation BLEU", "s", seconds, reached["seconds"]),
        row("Validation BLEU by then", "BLEU", bleu, reached["bleu"]),
        *decode(model, gpu),
    ]
