"""What a job asks of the machine or the cluster."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from stillhouse.cluster.gpus import visible_gpus
from stillhouse.graph.jobs import Job
from stillhouse.runtime.hardware import Compute, usable_cores

if TYPE_CHECKING:  # every job imports this module, and none estimates
    from stillhouse.plan.costs import Cost

Resources = dict[str, int | str | None]
# The resources that place a job on its devices, as against its memory and time.
DEVICE_RESOURCES = """processes process_gpus gres gpu local_gpus slurm_partition mpi nodes tasks
    tasks_per_gpu""".split()
_MEMORY_MARGIN, _TIME_MARGIN = 1.5, 3
_LEAST_MINUTES = 10
_LEAST_TOKENS_A_GPU = 2048  # of an update; with fewer, a GPU mostly waits for the others


def is_cluster(executor: str | None) -> bool:
    """Say whether the Snakemake executor of this name runs jobs on other machines."""
    from snakemake_interface_executor_plugins import registry  # type: ignore[import-untyped]

    plugin = registry.ExecutorPluginRegistry().get_plugin(executor or "local")
    return not plugin.common_settings.local_exec


def compute_for(job: Job, cluster: bool, local_gpus: int | None = None) -> Compute:
    """Choose the threads and devices of a job. Only one that runs a model can have GPUs.

    `local_gpus` is how many a run on one machine may use (default: all that it sees).
    """
    hardware = job.hardware
    if hardware is None:
        return Compute()
    if local_gpus is None:
        local_gpus = 0 if cluster else len(visible_gpus())
    gpu = hardware.device == "gpu" or (hardware.device == "auto" and (cluster or local_gpus > 0))
    if job.rule == "decode" and gpu and not cluster and job.settings["sample"] is None:
        # A corpus's shards share the machine. Samples would depend on which GPU is free first.
        return Compute(hardware.threads, gpu, 1, max(1, local_gpus // job.settings["shards"]))
    if not job.trains:
        return Compute(1 if job.rule == "translate" else hardware.threads, gpu)
    devices = 1 if hardware.devices == "auto" else hardware.devices
    if cluster or not gpu:
        return Compute(hardware.threads, gpu, hardware.nodes if cluster else 1, devices)
    if hardware.devices == "auto":
        # Large models take turns on all the GPUs, so none is idle while the last one trains.
        wanted = job.settings["training"].batch_tokens // _LEAST_TOKENS_A_GPU
    else:
        wanted = devices * hardware.nodes
    return Compute(hardware.threads, gpu, 1, max(1, min(wanted, local_gpus)))


def resources_for(
    cost: "Cost", compute: Compute, attempt: int, executor: str, site: Mapping[str, str]
) -> Resources:
    """Give Snakemake's resources. Each retry doubles memory and time; the profile caps both.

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


def compute_from(resources: Any, threads: int = 1) -> Compute:
    """Read what a job was given from its resources and its threads."""
    return Compute(
        threads=min(resources.get("process_threads", threads), usable_cores()),
        gpu=bool(resources.get("process_gpus")),
        nodes=resources.get("nodes", 1),
        processes=resources.get("processes", 1),
    )
