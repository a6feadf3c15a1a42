"""Measure how fast a model trains and decodes, in some seconds."""

import gc
import shutil
import time
from datetime import date
from itertools import cycle, islice
from pathlib import Path

from stillhouse.check.models import ctranslate2_explained, package, train
from stillhouse.check.text import SOURCE, TARGET, Text
from stillhouse.config.recipe import DEFAULT_BEAM, CorpusUse
from stillhouse.corpus.folder import column_of
from stillhouse.model.folder import CHECKPOINT_FILE
from stillhouse.model.record import TrainingRecord
from stillhouse.plan.speeds import UPDATE_LIMIT_SECONDS, Speed
from stillhouse.plan.workload import Workload
from stillhouse.runtime.hardware import Compute
from stillhouse.subwords.vocabulary import EOS, MODEL_FILE, Vocabulary

_TRAINING_SECONDS, _MOST_TRAINING_MINUTES, _MOST_UPDATES = 10, 0.7, 250
_DECODING_SECONDS = 0.5  # the least that is timed
_MOST_WAITING = 0.2
_SOURCE_PIECES = 8  # a translation that never ends is then cut at a usual length


def time_workload(folder: Path, compute: Compute, text: Text, workload: Workload) -> Speed:
    """A model that would take too long is timed on a stand-in, and scaled by its arithmetic."""
    timed = _on_generated_text(workload.stand_in(compute, UPDATE_LIMIT_SECONDS), text)
    started, waited = time.monotonic(), _seconds_without_a_core()
    record = _train_briefly(folder, compute, text, timed)
    waiting = (_seconds_without_a_core() - waited) / (time.monotonic() - started)
    ran, first = record["compute"], record["validation"][0]
    # The updates before the first validation warm up. Its clock is read before its own update.
    warm = (ran["update_seconds"] - first["seconds"]) / (ran["updates"] - first["update"] + 1)
    update = warm if ran["updates"] > first["update"] else ran["update_seconds"] / ran["updates"]
    pieces = {}
    if workload.objective == "translate":
        model = _never_ending(folder)
        for beam in (1, DEFAULT_BEAM) if workload.shape.stepwise else (1,):
            seconds, growth = _decode(model, compute, text, beam)
            scale = workload.piece_seconds(compute, beam) / timed.piece_seconds(
                compute, beam, growth
            )
            pieces[beam] = seconds * scale
    shutil.rmtree(folder, ignore_errors=True)
    fill = ran["target_tokens"] / ran["updates"] / timed.training.batch_tokens
    return Speed(
        workload=workload,
        compute=compute,
        device=ran["device"],
        precision=ran["precision"],
        date=date.today().isoformat(),
        scaled=workload.update_seconds(compute) > UPDATE_LIMIT_SECONDS,
        disturbed=waiting > _MOST_WAITING,
        update_seconds=update * workload.update_seconds(compute) / timed.update_seconds(compute),
        update_tokens=fill * workload.training.batch_tokens,
        piece_seconds=pieces,
    )


def _seconds_without_a_core() -> float:
    """How long this thread has been ready to run while others ran, where Linux counts that."""
    counters = Path("/proc/self/schedstat")
    return int(counters.read_text().split()[1]) / 1e9 if counters.exists() else 0


def _on_generated_text(workload: Workload, text: Text) -> Workload:
    """The text has neither language tags nor fertilities, which cost next to nothing."""
    parallel = "length" if workload.shape.parallel == "fertility" else workload.shape.parallel
    shape = workload.shape.model_copy(update={"parallel": parallel, "adapters_per_language": False})
    vocabulary = len(Vocabulary(text.subwords / MODEL_FILE))
    return workload.model_copy(update={"shape": shape, "vocabulary": vocabulary})


def _train_briefly(folder: Path, compute: Compute, text: Text, timed: Workload) -> TrainingRecord:
    updates = min(_MOST_UPDATES, max(4, round(_TRAINING_SECONDS / timed.update_seconds(compute))))
    budget = {
        "updates": updates,
        "minutes": _MOST_TRAINING_MINUTES,  # for a device that is far slower than usual
        "validate_every": (updates + 1) // 2,
        "rate": 1e-4,
        "embedding_rate": 1e-4,
    }
    unpaired = CorpusUse(objective=timed.objective, pair=(TARGET, TARGET), ratio=1.0)
    return train(
        folder,
        compute,
        text,
        shape=timed.shape,
        training=timed.training.model_copy(update=budget),
        uses=[CorpusUse() if timed.objective == "translate" else unpaired],
    )


def _never_ending(folder: Path) -> Path:
    """Package the model so that it ends no line. Barely trained, it might end each at once."""
    import torch

    gc.collect()
    torch.cuda.empty_cache()  # CTranslate2 cannot use what torch holds
    file = folder / "trained" / CHECKPOINT_FILE
    state = torch.load(file)
    state["model"]["decoder.output_bias"][EOS] = -1000
    torch.save(state, file)
    return package(folder)


def _decode(model: Path, compute: Compute, text: Text, beam: int) -> tuple[float, float]:
    """The seconds for each source piece, and the pieces written for each."""
    from stillhouse.decode.engine import output_limit
    from stillhouse.decode.translator import Translator

    vocabulary = Vocabulary(model / MODEL_FILE)
    encoded = vocabulary.encode(list(islice(column_of(text.train, SOURCE), 1000)))
    sources = [line[:_SOURCE_PIECES] for line in encoded]
    with ctranslate2_explained(compute):
        translator = Translator(model, beam, compute.threads, compute.gpu, paragraphs=False)
        translator.translate(vocabulary.decode(sources[:1]))  # loads the kernels
        count, seconds = 32 * compute.threads, 0.0  # doubled, a batch for each thread
        while seconds < _DECODING_SECONDS:
            count *= 2
            chosen = list(islice(cycle(sources), count))
            lines, started = vocabulary.decode(chosen), time.perf_counter()
            found = translator.translations(lines)
            seconds = time.perf_counter() - started
    outputs = zip(chosen, found, vocabulary.encode([each.text for each in found]), strict=True)
    written = sum(len(ids) if each.finished else output_limit(line) for line, each, ids in outputs)
    read = sum(map(len, chosen))
    return seconds / read, written / read
