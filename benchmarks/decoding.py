"""The Multi30k teacher on our bulk path and under `fairseq-generate`. One thread, beam 4."""

import re
import shutil
import time
from pathlib import Path

import sacrebleu

from benchmarks.common import (
    STOCK_SETTINGS,
    WORK,
    Row,
    device_flags,
    fairseq,
    fresh_folder,
    hypotheses,
    lines_of,
    row,
    stillhouse,
    timed,
)
from stillhouse.decode.translator import Translator
from stillhouse.model.folder import read_model_info
from stillhouse.runtime.paths import PLUGINS
from stillhouse.subwords.vocabulary import DICTIONARY_FILE, MODEL_FILE, Vocabulary
from stillhouse.text.lines import write_lines

MODELS = Path("results/multi30k/en-de/models").resolve()
FOLDER = WORK / "decoding"
BEAM = 4


def generate(model: Path, lines: list[str], gpu: bool = False) -> tuple[list[str], float, float]:
    """The translations, and the seconds of fairseq's generator and of the command."""
    fresh_folder(FOLDER.name)
    vocabulary, dictionary = Vocabulary(model / MODEL_FILE), model / DICTIONARY_FILE
    info = read_model_info(model)
    pair = ["-s", info.source, "-t", info.target]
    write_lines(FOLDER / f"test.{info.source}", map(" ".join, vocabulary.encode(lines)))
    flags = "--only-source --testpref test --destdir bin --srcdict".split()
    timed(fairseq("preprocess", *pair, *flags, dictionary), FOLDER)
    shutil.copy(dictionary, FOLDER / f"bin/dict.{info.target}.txt")
    flags = ["bin", *pair, f"--beam={BEAM}", f"--user-dir={PLUGINS}"]
    flags += device_flags(gpu, decoding=True)
    ran = timed(
        fairseq("generate", *flags, "--path", model / "checkpoint.pt"), FOLDER, STOCK_SETTINGS
    )
    speed = float(re.findall(r"\(([\d.]+) sentences/s", ran.printed)[0])
    whole = ran.seconds if gpu else ran.processor_seconds  # fairseq's figure is by the clock
    own = len(lines) / speed * whole / ran.seconds
    return vocabulary.decode(hypotheses(ran.printed)), own, whole


def measure() -> list[Row]:
    teacher = MODELS / "teacher"
    if not teacher.exists():
        raise SystemExit("run resources/experiments/multi30k.yaml first")
    lines, references = (lines_of("valid", lang) + lines_of("test", lang) for lang in ("en", "de"))
    theirs, their_seconds, their_command = generate(teacher, lines)
    translator, started = Translator(teacher, BEAM), time.process_time()
    ours = translator.translate(lines)
    seconds = time.process_time() - started
    bleus = [sacrebleu.corpus_bleu(output, [references]).score for output in (ours, theirs)]

    write_lines(FOLDER / "input", lines)
    command = timed(stillhouse("translate", teacher), stdin=FOLDER / "input").processor_seconds
    return [
        row("Teacher, bulk decoding", "lines/s", len(lines) / seconds, len(lines) / their_seconds),
        row("Its quality", "BLEU", *bleus),
        row("Teacher, whole command", "s", command, their_command),
    ]
