"""Try each path of the code that a GPU changes, on a little text."""

import math
import traceback
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import Any

import torch

from benchmarks import hub_models
from benchmarks.direct import build
from benchmarks.variants import MODEL, SYSTEMS, TRAINING
from stillhouse.embed.encoder import Encoder, convert_encoder
from stillhouse.model.folder import read_model_info
from stillhouse.runtime.hardware import Compute
from stillhouse.text.lines import write_lines

_HELD_OUT = 10
_LEARNS = {"updates": 40, "batch_tokens": 1024, "validate_every": 20}


def _trained(**training: object) -> dict[str, Any]:
    return {"model": MODEL, "data": ["real"], "training": TRAINING | training}


_MORE_SYSTEMS: dict[str, dict[str, Any]] = {
    "int8": {"weights": "plain", "export": "int8", "shortlist": True},
    "float16": {"weights": "plain", "export": "float16"},
    "sampling": {"weights": "plain", "sample": 5},
    "ensemble": {"weights": ["plain", "gated"]},
    "shallow-fusion": {"weights": "plain", "language_model": {"with": "causal", "weight": 0.1}},
    "back-translation": _trained() | {"data": ["real", {"backtranslate": "mono", "with": "plain"}]},
    "hub-features": _trained() | {"features": {"hub": "./bert", "layer": 1}},
    "hub-fine-tuning": {"pretrained": "./t5", "finetune": {"data": "real", "updates": 2}},
}


class Paths:
    """`english` and `german` are some hundred pairs."""

    def __init__(
        self, folder: Path, english: list[str], german: list[str], compute: Compute
    ) -> None:
        self._folder, self._compute, self._english = folder, compute, english
        parts = {
            "valid": slice(_HELD_OUT),
            "test": slice(_HELD_OUT, 2 * _HELD_OUT),
            "mono": slice(2 * _HELD_OUT, 10 * _HELD_OUT),
            "real": slice(10 * _HELD_OUT, None),
        }
        for name, part in parts.items():
            write_lines(folder / f"{name}.en", english[part])
            write_lines(folder / f"{name}.de", german[part])
        words = " ".join(english[:50] + german[:50]).split()
        hub_models.write_bert(folder / "bert", words)
        hub_models.write_t5(folder / "t5", words)

    def all(self) -> dict[str, Callable[[], object]]:
        """Each path's name, and a function that raises if it does not work."""
        gpu = self._compute.gpu
        paths: dict[str, Callable[[], object]] = {
            name: partial(self._system, name) for name in SYSTEMS | _MORE_SYSTEMS
        }
        has_bf16 = not gpu or torch.cuda.is_bf16_supported(including_emulation=False)
        for precision in ["fp32", "fp16"] + ["bf16"] * has_bf16:
            paths[f"learning in {precision}"] = partial(self._learns, precision=precision)
        if (devices := torch.cuda.device_count() if gpu else 2) > 1:
            paths[f"learning on {devices} devices"] = partial(self._learns, devices)
        return paths | {"sentence encoder": self._encoder}

    def _config(self, systems: dict[str, Any]) -> dict[str, Any]:
        return {
            "name": "paths",
            "pairs": ["en-de"],
            "corpora": {
                "real": {"path": "real.{lang}"},
                "mono": {"path": "mono.{lang}", "monolingual": True},
            },
            "valid": {"path": "valid.{lang}"},
            "tests": {"test": {"path": "test.{lang}"}},
            "clean": {"language_id": "none", "skip": ["unlikely pair"]},
            "subwords": {"size": 1000},
            "benchmark": False,
            "systems": systems,
        }

    def _system(self, name: str) -> None:
        """Train, validate and package it, and translate the test set."""
        systems = {n: s | {"scored": n == name} for n, s in (SYSTEMS | _MORE_SYSTEMS).items()}
        build(self._folder, self._config(systems), self._compute)

    def _learns(self, devices: int = 1, **training: str) -> None:
        # The batch grows with the devices, or the store would reuse the result of one.
        system = _trained(**_LEARNS | {"batch_tokens": 1024 * devices}, **training)
        compute = Compute(gpu=self._compute.gpu, processes=devices)
        model = build(self._folder, self._config({"learner": system}), compute, "train")["train"]
        (record,) = read_model_info(model).training
        first, last = (point["loss"] for point in record["validation"])
        used = record["compute"]
        if not last < first < math.log2(1000):
            raise ValueError(f"the validation loss went from {first} to {last}")
        if used["precision"] != training.get("precision", used["precision"]):
            raise ValueError(f"it fell back to {used['precision']}")

    def _encoder(self) -> None:
        with chdir(self._folder):
            Path("encoder").mkdir()
            convert_encoder(Path("encoder"), folder=Path("bert"))
            here, on_cpu = (
                Encoder(Path("encoder"), compute).embed(self._english[:8])
                for compute in (self._compute, Compute())
            )
        if (here * on_cpu).sum(1).min() < 0.99:
            raise ValueError("its vectors are not those that the CPU gives")


def failures(paths: dict[str, Callable[[], object]]) -> list[str]:
    """Try them all, and give the names of those that fail."""
    failed = []
    for name, attempt in paths.items():
        try:
            attempt()
        except Exception:  # one broken path should not hide the others
            traceback.print_exc()
            failed.append(name)
        print(f"{name}: {'FAILED' if name in failed else 'works'}", flush=True)
    return failed
