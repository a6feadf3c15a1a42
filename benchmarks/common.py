"""What the benchmarks share: where they work, their data, and how they start a process."""

import gzip
import json
import os
import sys
from pathlib import Path
from typing import Any

WORK = Path("results/benchmarks")
TARGET_BLEU = 38.0
ONE_THREAD = {
    **os.environ,
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "MALLOC_MMAP_THRESHOLD_": "4000000000",
    "MALLOC_TRIM_THRESHOLD_": "4000000000",
}


def multi30k(name: str) -> Path:
    """A Multi30k file, such as `train.de`, in the folder that `MULTI30K` names."""
    return Path(os.environ["MULTI30K"], f"{name}.gz").resolve()


def lines_of(name: str) -> list[str]:
    return gzip.decompress(multi30k(name).read_bytes()).decode().removesuffix("\n").split("\n")


def fairseq(tool: str, *arguments: object) -> list[str]:
    """The command for `fairseq-TOOL`, unchanged but for the import fix."""
    code = f"import stillhouse.fairseq_compat, fairseq_cli.{tool} as tool; tool.cli_main()"
    return [sys.executable, "-c", code, *map(str, arguments)]


def save(name: str, figures: dict[str, Any]) -> None:
    (WORK / f"{name}.json").write_text(json.dumps(figures, indent=1))


def load(name: str) -> dict[str, Any]:
    figures: dict[str, Any] = json.loads((WORK / f"{name}.json").read_text())
    return figures
