"""What a step asks of the machine or the cluster."""

import math
import os
from pathlib import Path
from typing import Any

from stillhouse.hardware import Compute, usable_cores
from stillhouse.workflow.costs import Cost
from stillhouse.workflow.steps import Step

_MEMORY_MARGIN, _TIME_MARGIN = 1.5, 3
_LEAST_MINUTES = 10


def compute_for(step: Step, cluster: bool) -> Compute:
    """Only the steps that run a model carry hardware settings, so only they get GPUs."""
    hardware = step.hardware
    if hardware is None:
        return Compute()
    gpu = hardware.device == "gpu" or (hardware.device == "auto" and (cluster or _has_gpu()))
    if step.rule == "train":
        return Compute(hardware.threads, gpu, hardware.nodes if cluster else 1, hardware.devices)
    return Compute(1 if step.rule == "test" else hardware.threads, gpu)


def _has_gpu() -> bool:
    return os.environ.get("CUDA_VISIBLE_DEVICES") != "" and Path("/dev/nvidiactl").exists()


def resources_for(
    cost: Cost, compute: Compute, attempt: int, partitions: dict[str, str]
) -> dict[str, int | str | None]:
    """Snakemake's resources. Each retry doubles memory and time; the profile caps both."""
    growth, spread = 2 ** (attempt - 1), compute.nodes > 1
    return {
        "mem_mb": math.ceil(cost.memory_mb * _MEMORY_MARGIN * growth),
        "runtime": math.ceil((_LEAST_MINUTES + cost.seconds * _TIME_MARGIN / 60) * growth),
        "processes": compute.processes,
        "process_threads": compute.threads,
        # `gres` counts for each node. With `gpu=2` the executor can start the command twice.
        "gres": f"gpu:{compute.processes}" if compute.gpu and partitions else None,
        # On one machine, jobs take turns on its GPUs.
        "local_gpus": 1 if compute.gpu and not partitions else None,
        "slurm_partition": partitions.get("gpu_partition" if compute.gpu else "slurm_partition"),
        # With `mpi` the executor leaves starting the tasks to the job.
        "mpi": "srun" if spread else None,
        "nodes": compute.nodes if spread else None,
        "tasks": compute.nodes if spread else None,
        "tasks_per_gpu": 0 if spread else None,
    }


def compute_from(resources: Any) -> Compute:
    """The reverse, inside a job. `--cores` does not lower the threads, as that alters rounding."""
    return Compute(
        threads=min(resources.get("process_threads", 1), usable_cores()),
        gpu=bool(resources.get("gres") or resources.get("local_gpus")),
        nodes=resources.get("nodes", 1),
        processes=resources.get("processes", 1),
    )
