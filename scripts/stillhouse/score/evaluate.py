"""Translate a test set with a model as it is shipped, and score the result."""

import json
import shutil
import time
from pathlib import Path

from stillhouse.corpus.folder import column_of
from stillhouse.decode.translator import Translator
from stillhouse.hardware import Compute
from stillhouse.languages import UNSPACED, base_language
from stillhouse.model.folder import size_mb
from stillhouse.score.metrics import Scorer
from stillhouse.text import atomic, read_lines, write_lines

OUTPUT_FILE = "translations.txt"
SCORES_FILE = "scores.json"
_SPEED_FILE = "speed.json"


def translate_test(out: Path, model: Path, test: Path, compute: Compute) -> None:
    """On a CPU, speed is taken on one thread by processor time, which other jobs barely move."""
    translator = Translator(model, threads=1, gpu=compute.gpu)
    lang = translator.about.source
    lines = list(column_of(test, lang))
    translator.translate(lines[:8])
    clock = time.perf_counter if compute.gpu else time.process_time
    started = clock()
    translations = translator.translate(lines)
    seconds = clock() - started
    write_lines(out / OUTPUT_FILE, translations)
    speed = {
        "words_per_second": sum(_words(line, lang) for line in lines) / seconds,
        "size_mb": size_mb(model),
        "beam": translator.beam,
        "engine": translator.about.engine,
        "device": "gpu" if compute.gpu else "cpu",
    }
    (out / _SPEED_FILE).write_text(json.dumps(speed))


def _words(line: str, lang: str) -> int:
    """Words, or characters where the language has no spaces."""
    words = line.split()
    return sum(map(len, words)) if base_language(lang) in UNSPACED else len(words)


def score_test(
    out: Path, test: Path, source: str, target: str, translated: Path | None = None
) -> None:
    """Without translations, score the source itself."""
    output = read_lines(translated / OUTPUT_FILE) if translated else column_of(test, source)
    scores = Scorer(target, [list(column_of(test, target))]).score(list(output))
    speed = json.loads((translated / _SPEED_FILE).read_text()) if translated else {}
    (out / SCORES_FILE).write_text(json.dumps({**scores, **speed}))


def publish_output(out: list[Path], translated: Path) -> None:
    with atomic(out[0]) as partial:
        shutil.copyfile(translated / OUTPUT_FILE, partial)
