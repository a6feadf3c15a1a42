"""Train a very small model, stop it, resume it, and see that it translates."""

import json
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from traceback import print_exc
from typing import Any

import psutil

from stillhouse.check.findings import doing, explained
from stillhouse.check.models import ctranslate2_explained, package, train
from stillhouse.check.text import SOURCE, TARGET, Text
from stillhouse.config.presets import presets
from stillhouse.config.recipe import DEFAULT_BEAM, MAX_PIECES, CorpusUse, Shape, Training
from stillhouse.corpus.folder import column_of
from stillhouse.errors import UserError
from stillhouse.runtime.hardware import Compute, child_environment
from stillhouse.runtime.progress import report_to_stderr

START_SECONDS = 240  # until the first checkpoint: a driver may first have to compile kernels
_UPDATES, _FIRST_CHECKPOINT, _LEAST_BLEU = 150, 10, 30
_SHAPE = Shape(encoder_layers=1, decoder_layers=1, width=64, feed_forward=64, heads=2)
_ERROR_FILE = "why.txt"
_REPORT = "The log has the rest; if it shows no fault of the site, report it as a bug"


def training_remedy(compute: Compute) -> str:
    """What to try when training fails for a reason that we do not know."""
    if compute.nodes > 1:
        variable = "NCCL_SOCKET_IFNAME" if compute.gpu else "GLOO_SOCKET_IFNAME"
        return (
            f"The nodes must reach each other by name and on any port: set {variable} to the "
            f"network interface that they share, or use `hardware.nodes: 1`. {_REPORT}"
        )
    if compute.gpu and compute.processes > 1:
        return f"Set NCCL_P2P_DISABLE=1 if the GPUs cannot reach each other directly. {_REPORT}"
    return _REPORT


def try_training(work: Path, compute: Compute, text: Text, precision: str) -> list[str]:
    """Run the trial, and say what passed."""
    folder, remedy = work / "trial", training_remedy(compute)
    folder.mkdir()
    with doing(f"training on {compute}", remedy):
        _train_and_stop(folder, compute, text, precision)
    with doing("resuming from a checkpoint", remedy):
        # It validates only at its end, so an earlier point can only have come from the checkpoint.
        record = train(folder, compute, text, **_settings(compute, precision, _UPDATES))
        earlier = [point["update"] for point in record["validation"] if point["update"] < _UPDATES]
        if not earlier:
            raise UserError(
                "training began again from the start, as its checkpoint was damaged or not seen. "
                "Set `store` to a folder on a file system that all nodes share"
            )
    with doing("translating", _REPORT):
        bleu = _score(package(folder), compute, text)
        used = record["compute"]["precision"]
        if bleu < _LEAST_BLEU:
            raise UserError(
                f"a model trained in {used} scores BLEU {bleu:.0f} on text that it should have "
                "learnt, so the device computes wrongly. Try `training.precision: fp32`"
            )
    return [
        f"trained in {used}, stopped at update {earlier[-1]} and resumed from its checkpoint",
        f"translated the generated test set with BLEU {bleu:.0f}",
    ]


def _settings(compute: Compute, precision: str, validate_every: int) -> dict[str, Any]:
    training = presets()["tiny"]["training"] | {
        "epochs": None,
        "updates": _UPDATES,
        "batch_tokens": MAX_PIECES * max(2, compute.nodes * compute.processes),
        "dropout": 0,
        "validate_every": validate_every,
        "patience": _UPDATES,
        "precision": precision,
    }
    return {"shape": _SHAPE, "training": Training(**training), "uses": [CorpusUse()]}


def _train_and_stop(folder: Path, compute: Compute, text: Text, precision: str) -> None:
    """Train in another process, and end it at its first checkpoint as a scheduler would."""
    arguments = json.dumps([str(folder), vars(compute), list(map(str, text)), precision])
    command, deadline = (
        [sys.executable, "-m", __name__, arguments],
        time.monotonic() + START_SECONDS,
    )
    with subprocess.Popen(command, env=child_environment()) as attempt:
        try:
            while attempt.poll() is None and not any(folder.glob("update*.pt")):
                if time.monotonic() > deadline:
                    raise UserError(f"it wrote no checkpoint in {START_SECONDS} s")
                time.sleep(0.02)
        finally:
            status = attempt.poll()
            if status is None:
                _end(psutil.Process(attempt.pid))
    if (folder / _ERROR_FILE).exists() and status:
        raise UserError((folder / _ERROR_FILE).read_text())
    if status:
        raise UserError(
            f"it died with status {status}. If the log gives no reason it had too little memory: "
            "raise `mem_mb` in the profile"
        )


def _end(process: psutil.Process) -> None:
    family = [process, *process.children(recursive=True)]
    for stop in (psutil.Process.terminate, psutil.Process.kill):
        for member in family:
            with suppress(psutil.NoSuchProcess):
                stop(member)
        _, family = psutil.wait_procs(family, timeout=5)


def _score(model: Path, compute: Compute, text: Text) -> float:
    from stillhouse.decode.translator import Translator
    from stillhouse.score.metrics import Scorer

    with ctranslate2_explained(compute):
        translator = Translator(model, DEFAULT_BEAM, compute.threads, compute.gpu)
        translations = translator.translate(list(column_of(text.valid, SOURCE)))
    return Scorer(TARGET, [list(column_of(text.valid, TARGET))]).score("bleu", translations)


def _first_attempt(arguments: str) -> None:
    name, given, folders, precision = json.loads(arguments)
    folder, compute, text = Path(name), Compute(**given), Text(*map(Path, folders))
    report_to_stderr()
    try:
        train(folder, compute, text, **_settings(compute, precision, _FIRST_CHECKPOINT))
    except Exception as error:
        print_exc()
        (folder / _ERROR_FILE).write_text(explained(error, training_remedy(compute)))
        sys.exit(1)


if __name__ == "__main__":
    _first_attempt(sys.argv[1])
