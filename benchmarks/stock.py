"""The baseline: stock fairseq on Multi30k de-en, until greedy validation BLEU reaches 38."""

import json
import signal
import subprocess
import time
from pathlib import Path

import psutil
import sacrebleu
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from benchmarks.common import (
    STOCK_SETTINGS,
    TARGET_BLEU,
    WORK,
    device_flags,
    fairseq,
    fresh_folder,
    hypotheses,
    lines_of,
    timed,
)
from stillhouse.text.lines import write_lines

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
""".split()
MAX_EPOCHS = 16
FIRST_SCORED_EPOCH = 7


def prepare() -> None:
    fresh_folder(FOLDER.name)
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


def greedy_bleu(checkpoint: Path, gpu: bool) -> float:
    flags = ["--gen-subset=valid", "--beam=1", *device_flags(gpu, decoding=True)]
    printed = timed(fairseq("generate", "bin", "--path", checkpoint, *flags), FOLDER).printed
    pieces = SentencePieceProcessor(model_file=str(FOLDER / "spm.model"))
    translations = [pieces.decode(line) for line in hypotheses(printed)]
    return sacrebleu.corpus_bleu(translations, [lines_of("valid", "en")]).score


def learning_curve(gpu: bool = False) -> list[dict[str, float]]:
    """The seconds so far and BLEU after each epoch, up to the target. On a GPU, by the clock."""
    command = fairseq("train", FOLDER / "bin", *FLAGS, *device_flags(gpu), "--save-dir", FOLDER)
    seconds, resumed = 0.0, time.perf_counter()
    log, curve = FOLDER / "train.log", []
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
                    time.sleep(0.1)
                trainer.send_signal(signal.SIGSTOP)  # scoring is off the clock
                seconds += time.perf_counter() - resumed
                if not gpu:
                    seconds = sum(psutil.Process(trainer.pid).cpu_times()[:2])
                bleu = greedy_bleu(checkpoint, gpu)
                curve.append({"epoch": epoch, "seconds": seconds, "bleu": bleu})
                print("stock", curve[-1], flush=True)
                if curve[-1]["bleu"] >= TARGET_BLEU:
                    return curve
                trainer.send_signal(signal.SIGCONT)
                resumed = time.perf_counter()
        finally:
            trainer.kill()
    raise SystemExit(f"stock fairseq did not reach {TARGET_BLEU} BLEU in {MAX_EPOCHS} epochs")


def tokens_per_second(updates: int) -> float:
    """Target tokens for each processor second of a short run, without its start-up."""
    runs = []
    for count in (1, updates + 1):
        flags = [*FLAGS, *device_flags(gpu=False), "--no-save", "--max-update", count]
        command = fairseq("train", "bin", *flags)
        ran = timed(command, FOLDER, STOCK_SETTINGS)
        summary = next(line for line in ran.printed.split("\n") if "train_wpb" in line)
        batch = float(json.loads(summary[summary.index("{") :])["train_wpb"])
        runs.append((count * batch, ran.processor_seconds))
    return (runs[1][0] - runs[0][0]) / (runs[1][1] - runs[0][1])
