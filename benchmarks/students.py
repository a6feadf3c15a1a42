"""The student of the efficiency experiment against its teacher, and against the bare engine."""

import time
from pathlib import Path
from statistics import median

import ctranslate2

from benchmarks.common import DATA, Row, fresh_folder, lines_of, one_core, row, stillhouse, timed
from benchmarks.decoding import generate
from stillhouse.decode.translator import Translator
from stillhouse.model.folder import size_mb
from stillhouse.subwords.vocabulary import MODEL_FILE, Vocabulary
from stillhouse.text.lines import read_lines, write_lines
from stillhouse.text.sentences import count_words

MODELS = Path("results/efficiency/en-de/models").resolve()
MANY, BARE_BATCHES = 100_000, (256, 512, 1024)


def seconds(model: Path, lines: list[str], runs: int = 3) -> float:
    translator, times = Translator(model), []
    for _ in range(runs):
        started = time.process_time()
        translator.translate(lines)
        times.append(time.process_time() - started)
    return median(times)


def bare_seconds(model: Path, pieces: list[list[str]], batch: int) -> float:
    engine = ctranslate2.Translator(str(model), compute_type="int8", intra_threads=1)
    started = time.process_time()
    options = {"max_batch_size": batch, "batch_type": "tokens", "beam_size": 1, "use_vmap": True}
    assert all(found.hypotheses for found in engine.translate_batch(pieces, **options))
    return time.process_time() - started


def changed_alone(model: Path, lines: list[str]) -> float:
    translator = Translator(model)
    pairs = zip(lines, translator.translate(lines), strict=True)
    return (
        100 * sum(translator.translate([line]) != [batched] for line, batched in pairs) / len(lines)
    )


def measure() -> list[Row]:
    teacher, student, folder = MODELS / "teacher", MODELS / "student", fresh_folder("students")
    if not student.exists():
        raise SystemExit("run resources/experiments/efficiency.yaml first")
    lines = lines_of("test", "en")
    words = sum(count_words(line, "en") for line in lines)
    files = sorted(DATA.glob("multi30k/task2/*.en.gz"))
    many = [line for file in files for line in read_lines(file)][:MANY]
    pieces = Vocabulary(student / MODEL_FILE).encode(many)

    def command(text: list[str]) -> tuple[float, float, float]:
        write_lines(folder / "input", text)
        ran = timed(stillhouse("translate", student), stdin=folder / "input", stdout=folder / "out")
        return ran.processor_seconds, ran.megabytes, ran.seconds

    with one_core():
        own, theirs = words / seconds(student, lines, 5), words / seconds(teacher, lines, 2)
        stock = words / generate(teacher, lines)[1]
        batch = min(BARE_BATCHES, key=lambda size: bare_seconds(student, pieces[::25], size))
        bare, tenth, whole = (
            bare_seconds(student, pieces, batch),
            command(many[::10]),
            command(many),
        )
        first = median(command(lines[:1])[2] for _ in range(5))
    return [
        row("Student against the teacher at beam 4, both int8", "words/s", own, theirs),
        row("Student against fairseq-generate on the teacher", "words/s", own, stock),
        row("Size against the teacher in float32", "MB", size_mb(student), size_mb(teacher)),
        row(
            "Command on 100,000 lines against the bare engine",
            "lines/s",
            MANY / whole[0],
            MANY / bare,
        ),
        row("Its memory, against 10,000 lines", "MB", whole[1], tenth[1]),
        row("Command, start to first line", "s", first),
        row(
            "Lines that differ alone and in a batch, against no shortlist",
            "%",
            *(changed_alone(MODELS / name, lines) for name in ("student", "no-shortlist")),
        ),
    ]
