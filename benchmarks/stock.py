"""The baseline: stock fairseq on Multi30k de-en, until greedy validation BLEU reaches 38."""

import json
import shutil
import signal
import subprocess
import time
from pathlib import Path

import sacrebleu
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from benchmarks.common import ONE_THREAD, TARGET_BLEU, WORK, fairseq, lines_of, save

FOLDER = WORK / "stock"
FLAGS = """
    --arch transformer --encoder-layers 4 --decoder-layers 4 --share-all-embeddings
    --encoder-embed-dim 128 --decoder-embed-dim 128 --encoder-ffn-embed-dim 256
    --decoder-ffn-embed-dim 256 --encoder-attention-heads 4 --decoder-attention-heads 4
    --encoder-normalize-before --decoder-normalize-before --dropout 0.1
    --optimizer adam --adam-betas (0.9,0.98) --lr 0.005 --lr-scheduler inverse_sqrt
    --warmup-updates 500 --criterion label_smoothed_cross_entropy --label-smoothing 0.1
    --max-tokens 2048 --cpu --num-workers 0 --disable-validation --no-last-checkpoints
    --log-format json
""".split()
MAX_EPOCHS = 16
FIRST_SCORED_EPOCH = 5


def prepare() -> None:
    SentencePieceTrainer.train(
        sentence_iterator=iter(lines_of("train.de") + lines_of("train.en")),
        model_prefix=FOLDER / "spm",
        model_type="bpe",
        vocab_size=8000,
        character_coverage=1.0,
        minloglevel=2,
    )
    pieces = SentencePieceProcessor(model_file=str(FOLDER / "spm.model"))
    for name in ("train.de", "train.en", "val.de", "val.en"):
        encoded = pieces.encode(lines_of(name), out_type=str)
        (FOLDER / name).write_text("".join(" ".join(line) + "\n" for line in encoded))
    command = fairseq(
        "preprocess", "-s", "de", "-t", "en", "--joined-dictionary", "--destdir", FOLDER / "bin"
    )
    command += ["--trainpref", str(FOLDER / "train"), "--validpref", str(FOLDER / "val")]
    subprocess.run(command, check=True, capture_output=True)


def hypotheses(printed: str) -> list[list[str]]:
    """The pieces of each translation in what `fairseq-generate` printed, in input order."""
    rows = [line.split("\t") for line in printed.split("\n") if line.startswith("H-")]
    return [row[2].split(" ") for row in sorted(rows, key=lambda row: int(row[0][2:]))]


def greedy_bleu(checkpoint: Path) -> float:
    command = fairseq("generate", FOLDER / "bin", "--path", checkpoint, "--gen-subset", "valid")
    command += ["--beam", "1", "--batch-size", "64", "--cpu", "--num-workers", "0"]
    printed = subprocess.run(command, env=ONE_THREAD, check=True, capture_output=True, text=True)
    pieces = SentencePieceProcessor(model_file=str(FOLDER / "spm.model"))
    translations = [pieces.decode(line) for line in hypotheses(printed.stdout)]
    return sacrebleu.corpus_bleu(translations, [lines_of("val.en")]).score


def tokens_per_second(log: Path) -> float:
    """The mean of fairseq's own figure for each epoch."""
    rows = [line[line.index("{") :] for line in log.read_text().split("\n") if "train_wps" in line]
    return sum(float(json.loads(row)["train_wps"]) for row in rows) / len(rows)


def main() -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)
    prepare()
    command = fairseq("train", FOLDER / "bin", *FLAGS, "--save-dir", FOLDER)
    log, curve, paused = FOLDER / "train.log", [], 0.0
    started = time.time()
    with (
        log.open("w") as out,
        subprocess.Popen(command, env=ONE_THREAD, stdout=out, stderr=out) as trainer,
    ):
        for epoch in range(FIRST_SCORED_EPOCH, MAX_EPOCHS + 1):
            checkpoint = FOLDER / f"checkpoint{epoch}.pt"
            while not checkpoint.exists():
                if trainer.poll() is not None:
                    raise SystemExit(f"fairseq-train stopped; see {log}")
                time.sleep(0.5)
            trainer.send_signal(signal.SIGSTOP)  # scoring is off the clock
            stopped = time.time()
            bleu = greedy_bleu(checkpoint)
            curve.append({"epoch": epoch, "seconds": stopped - started - paused, "bleu": bleu})
            print(curve[-1], flush=True)
            if bleu >= TARGET_BLEU:
                break
            trainer.send_signal(signal.SIGCONT)
            paused += time.time() - stopped
        trainer.kill()
    # Only the unscored epochs ran without a pause, so only they give a speed.
    unpaused = FOLDER / "unpaused.log"
    unpaused.write_text(log.read_text().split(f"begin training epoch {FIRST_SCORED_EPOCH}")[0])
    save("stock", {**curve[-1], "tokens_per_second": tokens_per_second(unpaused), "curve": curve})


if __name__ == "__main__":
    main()
