"""The experiment in which the training benchmarks time a system."""

from pathlib import Path
from typing import Any

from benchmarks.common import lines_of, multi30k
from stillhouse.text.lines import write_lines


def config_for(
    system: dict[str, Any], folder: Path, valid_lines: int | None = None
) -> dict[str, Any]:
    """An experiment with one system on Multi30k. Its validation set is written to `folder`."""
    for lang in ("de", "en"):
        write_lines(folder / f"valid.{lang}", lines_of("valid", lang)[:valid_lines])
    parts = {
        part: {"path": {lang: str(multi30k(part, lang)) for lang in ("de", "en")}}
        for part in ("train", "test")
    }
    return {
        "name": "timed",
        "pairs": ["de-en"],
        "corpora": {"train": parts["train"]},
        "valid": {"path": "valid.{lang}"},
        "tests": {"test": parts["test"]},
        "clean": {"language_id": "none", "skip": ["unlikely pair", "different numbers"]},
        "hardware": {"device": "cpu", "threads": 1},
        "systems": {"timed": {"data": ["train"], "robust": False, **system}},
    }
