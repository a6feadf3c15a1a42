"""What the rules need to know about an experiment, in Snakemake's terms."""

import os
import re
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from snakemake.exceptions import WorkflowError
from snakemake.io import ancient
from snakemake.settings.types import DeploymentMethod

from stillhouse.cluster import slurm
from stillhouse.cluster.gpus import CLAIMS_VARIABLE, visible_gpus
from stillhouse.cluster.resources import compute_for, is_cluster, resources_for
from stillhouse.config.load import load_experiment
from stillhouse.errors import UserError
from stillhouse.plan.costs import Cost, Costs
from stillhouse.plan.describe import is_stored
from stillhouse.runtime.hardware import Compute
from stillhouse.runtime.install import ensure_installed
from stillhouse.store.entries import Store
from stillhouse.workflow.graph import Graph
from stillhouse.workflow.job import FAILURE_SUFFIX, Job, job_for
from stillhouse.workflow.steps import Step

_SMALL_TEXT_MB, _SMALL_TEST_MB, _SMALL_MODEL_MEMORY_MB = 20, 1, 2500
_ONLINE = ("fetch", "crawl")
_WORK = {"train": 100, "decode": 10, "vary": 5, "link": 5, "vectors": 5}
_REUSE = Cost(seconds=0, memory_mb=400, disk_mb=0)


class Wiring:
    def __init__(self, workflow: Any) -> None:
        # Snakemake's own reading of the files is YAML 1.1, and merges them into the default.
        files = [Path(file) for file in workflow.overwrite_configfiles or []]
        with _plain_errors():
            self.graph = Graph(load_experiment(files, workflow.config_settings.config))
        self.folder, self._workflow = self.graph.folder, workflow
        self._store = Store(self.graph.experiment.store)
        self._costs = Costs(self.graph.experiment.subwords.size)
        self._site = _site_defaults(workflow)
        self._in_conda = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
        self._started = time.time()
        self._asked: tuple[object, dict[str, int | str | None]] = None, {}
        slurm.keep_slurm_conf()
        if workflow.remote_exec:
            slurm.give_srun_the_conf()
        self._local_gpus = 0 if workflow.remote_exec else self._share_gpus()

    def output(self, rule: str) -> str:
        return f"{self.folder}/work/{rule}/{{step}}"

    def log(self, rule: str, name: str = "{step}") -> str:
        return f"{self.folder}/logs/{rule}/{name}.log"

    def targets(self) -> list[str]:
        """The named results and what they are made from, in case Snakemake has lost its records.

        Snakemake does not look past a job that it reruns for an `ancient` input. So that missing
        results are still made then, the steps that are in place are targets too.
        """
        named = [step for step in self.graph.all_steps if step.named]
        made_from = [source.path for step in named for source in step.sources()]
        in_place = [step.path for step in self.graph.all_steps if step.path.exists()]
        return list(map(str, dict.fromkeys([step.path for step in named] + made_from + in_place)))

    def downloads(self) -> list[str]:
        return [str(step.path) for step in self.graph.all_steps if step.rule in _ONLINE]

    def text_is_small(self) -> bool:
        """Whether preparing all the text takes less time than a queue would."""
        if any("encoder" in step.inputs for step in self.graph.all_steps):
            return False
        reads = [step for step in self.graph.all_steps if step.rule in ("read", "extract")]
        sizes = [self._costs.text_read(step) for step in reads if "wheels" not in step.inputs]
        return all(sizes) and sum(sizes) < _SMALL_TEXT_MB

    def models_are_small(self) -> bool:
        """Whether making each model's folder takes seconds, and little memory."""
        return all(
            "valid" not in step.inputs  # with it, the step tunes a weight by translating
            and self._costs.of(step, Compute()).memory_mb < _SMALL_MODEL_MEMORY_MB
            for step in self._to_do("package")
        )

    def tests_are_small(self) -> bool:
        """Whether scoring each translation takes seconds. One not downloaded yet may be large."""
        return all(0 < self._costs.text_read(s) < _SMALL_TEST_MB for s in self._to_do("score"))

    def inputs(self, rule: str | None = None) -> Callable[[Any], list[Any]]:
        """A stored step's path says all that it depends on, so file times say nothing."""
        mark = str if rule else ancient
        return lambda wildcards: [mark(str(s.path)) for s in self._step(wildcards, rule).sources()]

    def job(self, rule: str | None = None) -> Callable[..., Job]:
        """Snakemake reruns nothing for params that take `output`, which suits a stored step."""
        if rule:
            return lambda wildcards: job_for(self._step(wildcards, rule), self._store)
        return lambda wildcards, output: job_for(self._step(wildcards), self._store)

    def threads(self, wildcards: Any) -> int:
        """The cores to reserve. On one machine a GPU job leaves some for the other GPUs' jobs."""
        compute = self._compute(self._step(wildcards))
        each = compute.threads
        if compute.gpu and not self._cluster:
            each = min(each, max(1, self._workflow.cores // max(1, self._local_gpus)))
        return each * compute.processes

    def threads_alone(self, wildcards: Any) -> int:
        """On one machine, all of them, so that no other job runs beside this one."""
        return self.threads(wildcards) if self._cluster else int(self._workflow.cores)

    def exclusive(self, wildcards: Any) -> str | None:
        """On Slurm, the site's own options and a whole node, if there is work to do."""
        own = self._site.get("slurm_extra")
        if not self._cluster or is_stored(self._step(wildcards), self._store):
            return own
        return f"{own or ''} --exclusive".strip()

    def priority(self, wildcards: Any) -> int:
        """The step with the most work still behind it goes first."""
        return self._work_behind[self._step(wildcards)]

    def resources(self) -> dict[str, Callable[..., int | str | None]]:
        def resource(name: str) -> Callable[[Any, int], int | str | None]:
            return lambda wildcards, attempt: self._resources(self._step(wildcards), attempt)[name]

        names = resources_for(_REUSE, Compute(), 1, "local", {})
        return {name: resource(name) for name in names} | {"process_threads": self._process_threads}

    def prepare(self) -> None:
        """Check the site and install what the jobs need, before any is submitted."""
        if not self._cluster:
            # With a rate limit, each finished job leaves a timer that wakes the scheduler for ever.
            self._workflow.scheduler.job_rate_limiter = None
        # `--until` has chosen its jobs by now. It would next stall those that follow one of
        # their own rule, as a model does its `init`.
        self._workflow.dag.in_until = lambda job: False
        for old in self._failures():
            old.unlink()
        with _plain_errors():
            self._store.check_locking()
            if self._executor == "slurm":
                slurm.keep_slurm_conf()
                slurm.check_status_command(self._workflow.executor_settings.status_command)
                slurm.mark_submissions()
            elif any(self._compute(step).nodes > 1 for step in self._to_do("train")):
                raise UserError(
                    f"config: hardware.nodes: the {self._executor} executor cannot start a job "
                    "on several nodes; use `--executor slurm`, or one node"
                )
        self.install(cluster=self._cluster)

    def install(self, cluster: bool) -> None:
        """Get the libraries that the jobs need here or on a cluster, and the COMET model."""
        if self._in_conda:
            return
        computes = (compute_for(s, cluster, self._local_gpus) for s in self.graph.all_steps)
        with _plain_errors():
            ensure_installed(gpu=any(compute.gpu for compute in computes))
            for step in self._to_do("comet")[:1]:  # all have the same model
                from stillhouse.score.comet import download_comet

                folder: Any = step.inputs.get("folder")
                download_comet(step.settings.get("name"), folder and folder.path)

    def show_scores(self) -> None:
        report = self.graph.report
        if report.exists() and report.stat().st_mtime >= self._started:
            print(self.graph.closing_words(), flush=True)

    def show_failures(self) -> None:
        for failure in self._failures():
            print(f"\nerror: {failure.read_text()}", file=sys.stderr, flush=True)

    def _failures(self) -> list[Path]:
        return sorted((self.folder / "logs").rglob(f"*{FAILURE_SUFFIX}"))

    def _step(self, wildcards: Any, rule: str | None = None) -> Step:
        name = f"{rule}/{'/'.join(wildcards)}" if rule else wildcards.step
        if name not in self.graph.steps.by_id:
            raise WorkflowError(f"the config has no step {name}; was it edited during the run?")
        return self.graph.steps.by_id[name]

    def _to_do(self, rule: str) -> list[Step]:
        return [s for s in self.graph.all_steps if s.rule == rule and not s.path.exists()]

    @property
    def _executor(self) -> str:
        """The executor's name. Snakemake knows it only once it has read the rules."""
        workflow = self._workflow
        if workflow.remote_exec:  # in a job, only Slurm's executor reads the resources again
            return "slurm"
        if workflow.executor_plugin is None or workflow.dryrun:
            return "slurm" if workflow.nodes else "local"  # a dry run keeps only `--jobs` of it
        return str(workflow.executor_plugin.name)

    @property
    def _cluster(self) -> bool:
        return is_cluster(self._executor)

    def _share_gpus(self) -> int:
        """Make a pool of this machine's GPUs, or of `--resources local_gpus` of them."""
        seen, limit = len(visible_gpus()), self._workflow.global_resources.get("local_gpus").value
        count = seen if limit is None else min(seen, int(limit))
        # A job that insists on a GPU must still start, to say that there is none.
        self._workflow.register_resource("local_gpus", max(1, count))
        self._claims = TemporaryDirectory(prefix="stillhouse-gpus.")
        os.environ[CLAIMS_VARIABLE] = self._claims.name
        return count

    def _compute(self, step: Step) -> Compute:
        return compute_for(step, self._cluster, self._local_gpus)

    def _process_threads(self, wildcards: Any, threads: int, rulename: str) -> int:
        """Each process's share of the job's threads, after `--set-threads` and `--max-threads`.

        On one machine `--cores` does not lower it, as that would alter rounding.
        """
        compute, options = self._compute(self._step(wildcards)), self._workflow.resource_settings
        if not self._cluster and rulename not in options.overwrite_threads:
            wanted = compute.threads * compute.processes
            threads = min(wanted, options.max_threads or wanted)
        return max(1, threads // compute.processes)

    def _resources(self, step: Step, attempt: int) -> dict[str, int | str | None]:
        """Snakemake asks for each resource in turn, and again just before it starts a job."""
        if self._asked[0] != (step, attempt):
            # A result that the store has needs no GPU to be linked into place.
            reused = step.hardware and is_stored(step, self._store)
            compute = Compute() if reused else self._compute(step)
            cost = _REUSE if reused else self._costs.of(step, compute)
            asked = resources_for(cost, compute, attempt, self._executor, self._site)
            self._asked = (step, attempt), asked
        return self._asked[1]

    @cached_property
    def _work_behind(self) -> dict[Step, int]:
        behind: dict[Step, int] = defaultdict(int)
        for step in reversed(self.graph.all_steps):
            behind[step] += _WORK.get(step.rule, 1)
            for source in step.sources():
                if isinstance(source, Step):
                    behind[source] = max(behind[source], behind[step])
        return behind


def _site_defaults(workflow: Any) -> dict[str, str]:
    """A profile's `default-resources`, without the quotes that Snakemake needs around text."""
    defaults = workflow.resource_settings.default_resources or {}
    return {name: re.sub(r"^(['\"])(.*)\1$", r"\2", str(defaults[name].raw)) for name in defaults}


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        sys.exit(f"error: {error}")
