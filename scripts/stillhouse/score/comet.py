"""COMET, in an environment of its own: it needs older NumPy and Transformers than we do."""

import json
import os
import subprocess
from pathlib import Path
from statistics import fmean

from stillhouse.corpus.folder import column_of
from stillhouse.errors import UserError
from stillhouse.runtime.hardware import Compute
from stillhouse.runtime.install import COMET_PINS, isolated_environment
from stillhouse.score.evaluate import OUTPUT_FILE, SCORES_FILE
from stillhouse.text.lines import read_lines

_CANNOT_LOAD = 3
# Without files to score it only builds the encoder, with no weights, which fetches its tokeniser.
_PROGRAM = f"""
import json, os, pathlib, sys, comet, torch, yaml
model, *task = sys.argv[1:]
try:
    checkpoint = model if model.endswith(".ckpt") else comet.download_model(model)
    if task:
        metric = comet.load_from_checkpoint(checkpoint)
    else:
        assert os.path.exists(checkpoint), checkpoint
        about = yaml.full_load((pathlib.Path(checkpoint).parents[1] / "hparams.yaml").read_text())
        encoder = comet.encoders.str2encoder[about["encoder_model"]]
        with torch.device("meta"):
            encoder.from_pretrained(about["pretrained_model"], False)
except Exception:
    if os.environ.get("STILLHOUSE_CACHE_FIRST"):
        sys.exit({_CANNOT_LOAD})
    raise
if task:
    gpus, given, found = task
    scores = metric.predict(json.load(open(given)), gpus=int(gpus), num_workers=0).scores
    json.dump(scores, open(found, "w"))
"""


def download_comet(name: str | None, folder: Path | None) -> None:
    """Install COMET, and put the model and its encoder's files in the Hugging Face cache."""
    if not _run(name, folder):
        raise UserError(f"COMET could not get {folder or name}; its message is above")


def _run(name: str | None, folder: Path | None, *task: str) -> bool:
    """Run COMET, and say whether that worked. It goes online only if the cache lacks a file."""
    model = str(folder / "checkpoints/model.ckpt" if folder else name)
    command = [str(isolated_environment(COMET_PINS)), "-I", "-c", _PROGRAM, model, *task]
    offline = {**os.environ, "HF_HUB_OFFLINE": "1", "STILLHOUSE_CACHE_FIRST": "1"}
    status = subprocess.run(command, env=offline, check=False).returncode
    if status == _CANNOT_LOAD:
        status = subprocess.run(command, check=False).returncode
    return not status


def score_comet(
    out: Path,
    test: Path,
    translated: Path,
    source: str,
    target: str,
    compute: Compute,
    name: str | None = None,
    folder: Path | None = None,
) -> None:
    """Write a translation's COMET score, times 100.

    The model is on the hub by `name`, or in the user's `folder`.
    """
    columns = column_of(test, source), read_lines(translated / OUTPUT_FILE), column_of(test, target)
    lines = [
        {"src": one, "mt": made, "ref": other} for one, made, other in zip(*columns, strict=True)
    ]
    given, found = out / "lines.json", out / "line_scores.json"
    given.write_text(json.dumps(lines))
    if not _run(name, folder, str(int(compute.gpu)), str(given), str(found)):
        raise UserError(f"COMET could not score with {folder or name}; its message is in the log")
    given.unlink()
    (out / SCORES_FILE).write_text(
        json.dumps({"comet": 100 * fmean(json.loads(found.read_text()))})
    )
