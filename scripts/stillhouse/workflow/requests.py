"""The threads and resources that each job asks Snakemake for, on this machine or a cluster."""

import os
import re
from collections import defaultdict
from functools import cached_property
from pathlib import Path
from typing import Any

from stillhouse.cluster import slurm
from stillhouse.cluster.gpus import CLAIMS_VARIABLE, visible_gpus
from stillhouse.cluster.resources import Resources, compute_for, is_cluster, resources_for
from stillhouse.graph.jobs import Graph, Job
from stillhouse.plan.costs import Cost, Costs
from stillhouse.runtime.hardware import Compute
from stillhouse.status.notes import note_retry
from stillhouse.store.claims import claiming
from stillhouse.store.entries import Store
from stillhouse.store.survey import stored_entry

_SMALL_TEXT_MB, _SMALL_TEST_MB, _SMALL_MODEL_MEMORY_MB = 20, 1, 2500
_GPU_CLAIMS = Path(".snakemake/stillhouse/gpus")
_LINKING = Cost(seconds=0, memory_mb=400, disk_mb=0)
_LONG = {"train": 100, "finetune": 100, "decode": 10}  # against 1 for any other job
_LONG |= dict.fromkeys(("augment", "shortlist", "fertilities", "embeddings"), 5)


class Requests:
    def __init__(self, workflow: Any, graph: Graph) -> None:
        self._workflow, self._graph, self._costs = workflow, graph, Costs(graph)
        self._asked: dict[tuple[object, ...], Resources] = {}
        defaults = workflow.resource_settings.default_resources or {}
        # Snakemake needs quotes around a resource's text.
        self._site = {n: re.sub(r"^(['\"])(.*)\1$", r"\2", str(defaults[n].raw)) for n in defaults}
        self.local_gpus = self._share_gpus() if workflow.is_main_process else 0

    @property
    def executor(self) -> str:
        """The executor's name. Snakemake knows it only once it has read the rules."""
        workflow = self._workflow
        if workflow.remote_exec:  # in a job, only Slurm's executor reads the resources again
            return "slurm"
        if workflow.executor_plugin is None or workflow.dryrun:
            return "slurm" if workflow.nodes else "local"  # a dry run keeps only `--jobs` of it
        return str(workflow.executor_plugin.name)

    @property
    def executing(self) -> bool:
        """Whether this process will start jobs, and not only list or touch them."""
        workflow = self._workflow
        starts_jobs = workflow.is_main_process and workflow.executor_plugin
        return bool(starts_jobs) and not (workflow.dryrun or workflow.touch)

    @property
    def cluster(self) -> bool:
        return is_cluster(self.executor)

    @cached_property
    def text_is_small(self) -> bool:
        """Whether preparing all the text takes less time than a queue would."""
        jobs = self._graph.needed
        reads = [j for j in jobs if j.rule in ("read", "extract") and "wheels" not in j.inputs]
        sizes = list(map(self._costs.text_read, reads))
        embeds = any("encoder" in job.inputs for job in jobs)
        return not embeds and all(sizes) and sum(sizes) < _SMALL_TEXT_MB

    @cached_property
    def models_are_small(self) -> bool:
        """Whether making each model's folder takes seconds, and little memory."""
        return all(
            "valid" not in job.inputs  # with it, the job tunes a weight by translating
            and self._costs.of(job, Compute()).memory_mb < _SMALL_MODEL_MEMORY_MB
            for job in self._graph.needed
            if job.rule == "package"
        )

    @cached_property
    def tests_are_small(self) -> bool:
        """Whether scoring each translation takes seconds. One not downloaded yet may be large."""
        scoring = (job for job in self._graph.needed if job.rule == "score")
        return all(0 < self._costs.text_read(job) < _SMALL_TEST_MB for job in scoring)

    def compute(self, job: Job) -> Compute:
        return compute_for(job, self.cluster, self.local_gpus)

    def threads(self, job: Job) -> int:
        """Count the cores to reserve.

        On one machine a GPU job leaves some for the other GPUs' jobs, and timing takes them all.
        """
        compute = self.compute(job)
        if self.cluster:
            return compute.threads * compute.processes
        cores = self._workflow.cores
        if job.rule == "measure":
            return int(cores)
        share = max(1, cores // max(1, self.local_gpus)) if compute.gpu else compute.threads
        return int(min(compute.threads, share)) * compute.processes

    def process_threads(self, job: Job, threads: int, rule: str) -> int:
        """Share the job's threads among its processes, after `--set-threads` and `--max-threads`.

        On one machine `--cores` does not lower the share, as that would alter rounding.
        """
        compute, options = self.compute(job), self._workflow.resource_settings
        if not self.cluster and rule not in options.overwrite_threads:
            wanted = compute.threads * compute.processes
            threads = min(wanted, options.max_threads or wanted)
        return max(1, threads // compute.processes)

    def resources(self, job: Job, attempt: int, forced_by: str | None) -> Resources:
        """Estimate a job's resources. One that only links a stored result asks for no GPU."""
        slurm.keep_slurm_conf()  # the executor removes it as it starts, and submits after this call
        # Snakemake asks for each resource in turn, and again whenever it could start the job.
        key = job, attempt, *(path.exists() and path.lstat().st_mtime for path in job.paths())
        if key not in self._asked:
            if attempt > 1 and self.executing:
                note_retry(str(job), job.folder / "logs")
            linking = job.hardware and self._will_link(job, forced_by)
            compute = Compute() if linking else self.compute(job)
            cost = _LINKING if linking else self._costs.of(job, compute)
            asked = resources_for(cost, compute, attempt, self.executor, self._site)
            extra = self._site.get("slurm_extra")
            alone = self.cluster and job.rule == "measure" and not linking
            asked["slurm_extra"] = f"{extra or ''} --exclusive".strip() if alone else extra
            self._asked[key] = asked
        return self._asked[key]

    def _will_link(self, job: Job, forced_by: str | None) -> bool:
        """Say whether the store has a job's result, and claim it while the job queues."""
        store = Store(self._graph.experiment.store)
        entry = stored_entry(job, store, forced_by)
        if entry and self.executing and job.path.resolve() != entry.resolve():
            with claiming(store, job.folder) as claims:
                claims.want(job.path, entry)
        return bool(entry)

    @cached_property
    def priorities(self) -> dict[Path, int]:
        """The work that waits for each job. The job with the most goes first."""
        waiting: dict[Path, int] = defaultdict(int)
        for job in reversed(self._graph.jobs.values()):
            waiting[job.path] += _LONG.get(job.rule, 1)
            for path in job.paths():
                waiting[path] = max(waiting[path], waiting[job.path])
        return waiting

    def _share_gpus(self) -> int:
        """Make a pool of this machine's GPUs, or of `--resources local_gpus` of them."""
        seen, limit = len(visible_gpus()), self._workflow.global_resources.get("local_gpus").value
        count = seen if limit is None else min(seen, int(limit))
        # A job that insists on a GPU must still start, to say that there is none.
        self._workflow.register_resource("local_gpus", max(1, count))
        os.environ[CLAIMS_VARIABLE] = str(_GPU_CLAIMS.absolute() / self._graph.folder.name)
        return count
