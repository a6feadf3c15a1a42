"""What a step asks of the machine or the cluster."""

import math
from collections.abc import Mapping
from typing import Any

from stillhouse.cluster.gpus import visible_gpus
from stillhouse.config.recipe import Training
from stillhouse.plan.costs import Cost
from stillhouse.runtime.hardware import Compute, usable_cores
from stillhouse.workflow.steps import Step

_MEMORY_MARGIN, _TIME_MARGIN = 1.5, 3
_LEAST_MINUTES = 10
_LEAST_TOKENS_A_GPU = 2048  # of an update; with fewer, a GPU mostly waits for the others


def is_cluster(executor: str | None) -> bool:
    """Whether the Snakemake executor of this name runs jobs on other machines."""
    from snakemake_interface_executor_plugins import registry  # type: ignore[import-untyped]

    plugin = registry.ExecutorPluginRegistry().get_plugin(executor or "local")
    return not plugin.common_settings.local_exec


def compute_for(step: Step, cluster: bool, local_gpus: int | None = None) -> Compute:
    """The threads and devices of a step. Only one that runs a model can have GPUs.

    `local_gpus` is how many a run on one machine may use (default: all that it sees).
    """
    hardware = step.hardware
    if hardware is None:
        return Compute()
    if local_gpus is None:
        local_gpus = 0 if cluster else len(visible_gpus())
    gpu = hardware.device == "gpu" or (hardware.device == "auto" and (cluster or local_gpus > 0))
    if step.rule == "decode" and gpu and not cluster and "sample" not in step.settings:
        # A corpus's shards share the machine. Samples would depend on which GPU is free first.
        return Compute(hardware.threads, gpu, 1, max(1, local_gpus // step.settings["shards"]))
    if step.rule != "train":
        return Compute(1 if step.rule == "test" else hardware.threads, gpu)
    devices = 1 if hardware.devices == "auto" else hardware.devices
    if cluster or not gpu:
        return Compute(hardware.threads, gpu, hardware.nodes if cluster else 1, devices)
    if hardware.devices == "auto":
        # Large models take turns on all the GPUs, so none is idle while the last one trains.
        wanted = Training(**step.settings["training"]).batch_tokens // _LEAST_TOKENS_A_GPU
    else:
        wanted = devices * hardware.nodes
    return Compute(hardware.threads, gpu, 1, max(1, min(wanted, local_gpus)))


def resources_for(
    cost: Cost, compute: Compute, attempt: int, executor: str, site: Mapping[str, str]
) -> dict[str, int | str | None]:
    """Snakemake's resources. Each retry doubles memory and time; the profile caps both.

    `site` has the profile's default resources.
    """
    growth, spread, cluster = 2 ** (attempt - 1), compute.nodes > 1, is_cluster(executor)
    gpus, partition = compute.processes if compute.gpu else None, site.get("slurm_partition")
    return {
        "mem_mb": math.ceil(cost.memory_mb * _MEMORY_MARGIN * growth),
        "runtime": math.ceil((_LEAST_MINUTES + cost.seconds * _TIME_MARGIN / 60) * growth),
        "processes": compute.processes,
        "process_gpus": 1 if gpus else None,
        # `gres` counts for each node. With `gpu=2` Slurm's executor can start the command twice.
        "gres": f"gpu:{gpus}" if gpus and cluster else None,
        "gpu": gpus if cluster and executor != "slurm" else None,  # Snakemake's standard name
        "local_gpus": None if cluster else gpus,
        "slurm_partition": site.get("gpu_partition", partition) if gpus else partition,
        # With `mpi` the executor leaves starting the tasks to the job.
        "mpi": "srun" if spread else None,
        "nodes": compute.nodes if spread else None,
        "tasks": compute.nodes if spread else None,
        "tasks_per_gpu": 0 if spread else None,
    }


def compute_from(resources: Any) -> Compute:
    """What a job was given, from its resources."""
    return Compute(
        threads=min(resources.get("process_threads", 1), usable_cores()),
        gpu=bool(resources.get("process_gpus")),
        nodes=resources.get("nodes", 1),
        processes=resources.get("processes", 1),
    )
