"""COMET, in an environment of its own: it needs older NumPy and Transformers than we do."""

import json
import subprocess
from pathlib import Path
from statistics import fmean

from stillhouse.corpus.folder import column_of
from stillhouse.errors import UserError
from stillhouse.hardware import Compute
from stillhouse.install import COMET_PINS, own_environment
from stillhouse.score.evaluate import OUTPUT_FILE, SCORES_FILE
from stillhouse.text import read_lines

_PROGRAM = """
import json, sys, comet
model, gpus, given, found = sys.argv[1:]
checkpoint = model if model.endswith(".ckpt") else comet.download_model(model)
lines = json.load(open(given))
scores = comet.load_from_checkpoint(checkpoint).predict(lines, gpus=int(gpus), num_workers=0).scores
json.dump(scores, open(found, "w"))
"""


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
    """The model is on the hub by `name`, or in the user's `folder`. Scores are times 100."""
    columns = column_of(test, source), read_lines(translated / OUTPUT_FILE), column_of(test, target)
    lines = [
        {"src": one, "mt": made, "ref": other} for one, made, other in zip(*columns, strict=True)
    ]
    given, found = out / "lines.json", out / "line_scores.json"
    given.write_text(json.dumps(lines))
    model = str(folder / "checkpoints/model.ckpt" if folder else name)
    arguments = [model, str(int(compute.gpu)), str(given), str(found)]
    command = [str(own_environment(COMET_PINS)), "-I", "-c", _PROGRAM, *arguments]
    if subprocess.run(command, check=False).returncode:
        raise UserError(f"COMET could not score with {model}; its message is in the log")
    given.unlink()
    (out / SCORES_FILE).write_text(
        json.dumps({"comet": 100 * fmean(json.loads(found.read_text()))})
    )
