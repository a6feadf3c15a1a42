"""What a job runs on, and the precision that suits it."""

import ctypes
import os
import platform
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from stillhouse.errors import UserError

Precision = Literal["fp32", "bf16", "fp16"]
NO_GPU = "this job asked for a GPU and sees none; set `hardware: {device: cpu}` to use CPUs"


@dataclass(frozen=True)
class Compute:
    """A job's share of the machines. It never decides whether a job reruns."""

    threads: int = 1
    gpu: bool = False
    nodes: int = 1
    processes: int = 1  # on each node


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def child_environment() -> dict[str, str]:
    """For a Python process that must find the modules that this one finds."""
    return {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}


def processor_name() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().split("\n") if info.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.machine())


def keep_freed_memory() -> None:
    """Stop glibc from returning each large tensor to the kernel and faulting it in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_max = -1, -4  # from malloc.h
        libc = ctypes.CDLL(None)
        libc.mallopt(trim_threshold, 2**30)
        libc.mallopt(mmap_max, 0)


def choose_precision(asked: Precision | Literal["auto"], gpu: bool) -> Precision:
    """bf16 where the hardware has it; else fp16 on a GPU and fp32 on a CPU."""
    import torch

    if not gpu:
        native = torch.cpu._is_avx512_bf16_supported()
        return ("bf16" if native else "fp32") if asked == "auto" else asked
    if not torch.cuda.is_available():
        raise UserError(NO_GPU)
    native = torch.cuda.is_bf16_supported(including_emulation=False)
    if asked == "bf16" and not native:
        raise UserError(f"{torch.cuda.get_device_name()} has no bf16; set `precision: auto`")
    return ("bf16" if native else "fp16") if asked == "auto" else asked
