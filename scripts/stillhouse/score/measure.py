"""Throughput, latency, memory and load time. Each model gets a fresh process, one after another."""

import json
import re
import subprocess
import sys
import time
from pathlib import Path
from statistics import median, quantiles
from typing import Any

from stillhouse.corpus.folder import column_of
from stillhouse.errors import UserError
from stillhouse.runtime.hardware import child_environment, processor_name
from stillhouse.runtime.progress import track
from stillhouse.text.sentences import count_words

MEASURES_FILE = "measures.json"
_LINES, _SINGLE_LINES = 2000, (20, 200)  # the fewest and the most of the latter
_SECONDS = 1.5  # after which throughput is not timed again, nor latency on more lines


def measure_models(out: Path, models: list[Path], valid: Path, setup: dict[str, Any]) -> None:
    """Time each model on the validation set, and write the measurements."""
    measures = []
    for model in track(models, "models", len(models)):
        arguments = [model, valid, setup["threads"], int(setup["device"] == "gpu")]
        command = [sys.executable, "-m", __name__, *map(str, arguments)]
        done = subprocess.run(command, stdout=subprocess.PIPE, env=child_environment(), check=False)
        if done.returncode:
            raise UserError(f"{model} could not be timed")
        measures.append(json.loads(done.stdout))
    (out / MEASURES_FILE).write_text(json.dumps(measures))


def _measure(model: Path, valid: Path, threads: int, gpu: bool) -> dict[str, Any]:
    started = time.perf_counter()
    from stillhouse.decode.translator import Translator
    from stillhouse.model.folder import size_mb

    translator = Translator(model, threads=threads, gpu=gpu)
    loading, info = time.perf_counter() - started, translator.info
    lines, references = (list(column_of(valid, n))[:_LINES] for n in (info.source, info.target))

    def timed(text: list[str]) -> tuple[float, list[str]]:
        started = time.perf_counter()
        output = translator.translate(text)
        return time.perf_counter() - started, output

    loading += timed(lines[:1])[0]
    runs = [timed(lines)]
    while sum(seconds for seconds, _ in runs) < _SECONDS:
        runs.append(timed(lines))
    waits: list[float] = []
    while len(waits) < _SINGLE_LINES[0] or (
        sum(waits) < _SECONDS and len(waits) < _SINGLE_LINES[1]
    ):
        waits.append(timed([lines[len(waits) % len(lines)]])[0])
    # getrusage would count the parent's peak too.
    (peak,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    from stillhouse.score.bootstrap import resampled
    from stillhouse.score.metrics import Scorer

    scorer = Scorer(info.target, [references])
    (statistics,) = scorer.statistics("bleu", [runs[0][1]])
    words = sum(count_words(line, info.source) for line in lines)
    return {
        "engine": info.engine,
        "weights": info.weights,
        "beam": translator.beam,
        "valid_bleu": scorer.value("bleu", statistics.sum(0)),
        "valid_resampled": resampled(scorer, "bleu", statistics),
        "words_per_second": words / median(seconds for seconds, _ in runs),
        "latency_ms": 1000 * median(waits),
        "latency_95_ms": 1000 * quantiles(waits, n=20, method="inclusive")[-1],
        "memory_mb": int(peak) / 1024,
        "size_mb": size_mb(model),
        "load_seconds": loading,
        "device": _gpu_name()
        if gpu
        else f"{processor_name()}, {threads} thread{'s' * (threads > 1)}",
    }


def _gpu_name() -> str:
    import torch

    return torch.cuda.get_device_name()


if __name__ == "__main__":
    model, valid, threads, gpu = sys.argv[1:]
    print(json.dumps(_measure(Path(model), Path(valid), int(threads), gpu == "1")))
