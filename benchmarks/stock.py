"""The baseline: stock fairseq on Multi30k de-en, until greedy validation BLEU reaches 38."""

import json
import shutil
import signal
import subprocess
import time
from pathlib import Path

import sacrebleu
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from benchmarks.common import (
    STOCK_SETTINGS,
    TARGET_BLEU,
    WORK,
    fairseq,
    hypotheses,
    lines_of,
    timed,
)
from stillhouse.text import write_lines

FOLDER = WORK / "stock"
FLAGS = """
    --arch transformer --encoder-layers 4 --decoder-layers 4 --share-all-embeddings
    --encoder-embed-dim 128 --decoder-embed-dim 128 --encoder-ffn-embed-dim 256
    --decoder-ffn-embed-dim 256 --encoder-attention-heads 4 --decoder-attention-heads 4
    --encoder-normalize-before --decoder-normalize-before --dropout 0.1
    --optimizer adam --adam-betas (0.9,0.98) --lr 0.005 --lr-scheduler inverse_sqrt
    --warmup-updates 500 --criterion label_smoothed_cross_entropy --label-smoothing 0.1
    --max-tokens 2048 --cpu --num-workers 0 --disable-validation --no-last-checkpoints
    --log-format json --log-interval 50
""".split()
MAX_EPOCHS = 16
FIRST_SCORED_EPOCH = 6


def prepare() -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)
    SentencePieceTrainer.train(
        sentence_iterator=iter(lines_of("train", "de") + lines_of("train", "en")),
        model_prefix=FOLDER / "spm",
        model_type="bpe",
        vocab_size=8000,
        character_coverage=1.0,
        minloglevel=2,
    )
    pieces = SentencePieceProcessor(model_file=str(FOLDER / "spm.model"))
    for part in ("train", "valid"):
        for lang in ("de", "en"):
            encoded = pieces.encode(lines_of(part, lang), out_type=str)
            write_lines(FOLDER / f"{part}.{lang}", map(" ".join, encoded))
    flags = "-s de -t en --joined-dictionary --trainpref train --validpref valid --destdir bin"
    timed(fairseq("preprocess", *flags.split()), FOLDER)


def greedy_bleu(checkpoint: Path) -> float:
    flags = "--gen-subset valid --beam 1 --batch-size 64 --cpu --num-workers 0".split()
    printed = timed(fairseq("generate", "bin", "--path", checkpoint, *flags), FOLDER).printed
    pieces = SentencePieceProcessor(model_file=str(FOLDER / "spm.model"))
    translations = [pieces.decode(line) for line in hypotheses(printed)]
    return sacrebleu.corpus_bleu(translations, [lines_of("valid", "en")]).score


def learning_curve() -> list[dict[str, float]]:
    """Seconds from the start of the process and BLEU after each epoch, up to the target."""
    command = fairseq("train", FOLDER / "bin", *FLAGS, "--save-dir", FOLDER)
    log, curve, started = FOLDER / "train.log", [], time.monotonic()
    with (
        log.open("w") as out,
        subprocess.Popen(command, env=STOCK_SETTINGS, stdout=out, stderr=out) as trainer,
    ):
        try:
            for epoch in range(FIRST_SCORED_EPOCH, MAX_EPOCHS + 1):
                checkpoint = FOLDER / f"checkpoint{epoch}.pt"
                while not checkpoint.exists():
                    if trainer.poll() is not None:
                        raise SystemExit(f"fairseq-train stopped; see {log}")
                    time.sleep(0.5)
                trainer.send_signal(signal.SIGSTOP)  # scoring is off the clock
                seconds = time.monotonic() - started
                curve.append({"epoch": epoch, "seconds": seconds, "bleu": greedy_bleu(checkpoint)})
                print("stock", curve[-1], flush=True)
                if curve[-1]["bleu"] >= TARGET_BLEU:
                    return curve
                trainer.send_signal(signal.SIGCONT)
                started = time.monotonic() - seconds
        finally:
            trainer.kill()
    raise SystemExit(f"stock fairseq did not reach {TARGET_BLEU} BLEU in {MAX_EPOCHS} epochs")


def tokens_per_second(updates: int) -> float:
    """fairseq's own figure for a short run."""
    command = fairseq("train", "bin", *FLAGS, "--no-save", "--max-update", updates)
    lines = timed(command, FOLDER, STOCK_SETTINGS).printed.split("\n")
    summary = next(line for line in lines if "train_wps" in line)
    return float(json.loads(summary[summary.index("{") :])["train_wps"])
