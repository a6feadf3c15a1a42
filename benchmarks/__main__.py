"""`python -m benchmarks [NAME...]`: run the benchmarks and write each one's published table."""

import importlib
import sys
from pathlib import Path

import pandas as pd

from benchmarks.common import WORK
from stillhouse.errors import UserError
from stillhouse.graph import stages
from stillhouse.runtime.hardware import choose_precision, processor_name

ALL = [
    "training",
    "launches",
    "decoding",
    "students",
    "marian",
    "tokenised",
    "scoring",
    "interfaces",
    "demo",
    "update",
    "fidelity",
    "scale",
    "cleaning",
    "sentences",
    "alignment",
    "crawling",
    "matching",
]
FOR_EACH_PROCESSOR = ("training", "gpu")  # their tables keep the rows of other kinds
PUBLISHED = Path("results/published/benchmarks")


def processor_kind(name: str) -> str:
    """Virtual machines give one name to several generations, so the instructions are added."""
    import torch

    if name == "gpu":
        return torch.cuda.get_device_name()
    bf16 = ", bf16" if choose_precision("auto", gpu=False) == "bf16" else ""
    return f"{processor_name()} ({torch.backends.cpu.get_cpu_capability()}{bf16})"


def publish(name: str) -> None:
    table = pd.DataFrame(importlib.import_module(f"benchmarks.{name}").measure())
    table["baseline"] = table.baseline.astype(float)
    ratio = (table.ours / table.baseline).where(table.unit.str.fullmatch(r"(.+/)?s"))
    table["times_faster"] = ratio.where(table.unit != "s", 1 / ratio).round(1)
    table["processor"] = kind = processor_kind(name)
    file = PUBLISHED / f"{name}.tsv"
    if name in FOR_EACH_PROCESSOR:
        table["training_version"] = stages.train.version
        if file.exists():
            others = pd.read_csv(file, sep="\t")
            table = pd.concat([table, others[others.processor != kind]])
    table.round(3).to_csv(file, sep="\t", index=False)
    print(table.round(3).to_string(index=False), flush=True)


if __name__ == "__main__":
    for folder in (WORK, PUBLISHED):
        folder.mkdir(parents=True, exist_ok=True)
    try:
        for benchmark in sys.argv[1:] or ALL:
            publish(benchmark)
    except UserError as error:
        sys.exit(f"error: {error}")
