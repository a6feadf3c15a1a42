"""The input functions of the rules. Each looks up the job that a rule's wildcards name."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from snakemake.exceptions import WorkflowError
from snakemake.io import ancient

from stillhouse.cluster.resources import DEVICE_RESOURCES
from stillhouse.graph.jobs import Job
from stillhouse.workflow.run import Run

Request = Callable[[Any, int], int | str | None]


class Lookup:
    """The jobs of one rule."""

    def __init__(self, run: Run, rule: str) -> None:
        self._run, self._rule, self._requests = run, rule, run.requests
        self._jobs = {job.name: job for job in run.graph.jobs.values() if job.rule == rule}
        self.mem_mb, self.runtime = self._request("mem_mb"), self._request("runtime")
        self.slurm_extra = self._request("slurm_extra")
        self.devices: dict[str, Callable[..., object]] = {
            **{name: self._request(name) for name in DEVICE_RESOURCES},
            "process_threads": self._process_threads,
        }

    def input(self, name: str) -> Callable[[Any], str | list[str]]:
        """Look up the stage's argument of this name. It is empty in a job that has none."""

        def paths(wildcards: Any) -> str | list[str]:
            value = self._job(wildcards).inputs.get(name, [])
            return list(map(str, value)) if isinstance(value, list) else str(value)

        return paths

    def names(self) -> str:
        """Give a pattern for the last wildcard that only this config's jobs match."""
        return "|".join(re.escape(name.rpartition("/")[2]) for name in self._jobs) or "(?!)"

    def config(self, wildcards: Any) -> Any:
        """Give an input that is newer than the job's output only if that is out of date."""
        config = str(self._run.config)
        return ancient(config) if self._job(wildcards).path in self._run.begin() else config

    def settings(self, wildcards: Any) -> dict[str, Any]:
        return self._job(wildcards).settings

    def job(self, wildcards: Any, output: Any) -> tuple[Job, Path]:
        """Give the job and the store. Snakemake does not record a param that takes `output`."""
        return replace(self._job(wildcards), hardware=None), self._run.graph.experiment.store

    def threads(self, wildcards: Any) -> int:
        return self._requests.threads(self._job(wildcards))

    def priority(self, wildcards: Any) -> int:
        return self._requests.priorities[self._job(wildcards).path]

    def _process_threads(self, wildcards: Any, threads: int, rulename: str) -> int:
        return self._requests.process_threads(self._job(wildcards), threads, rulename)

    def _request(self, name: str) -> Request:
        def request(wildcards: Any, attempt: int) -> int | str | None:
            job = self._job(wildcards)
            return self._requests.resources(job, attempt, self._run.note.forcing(job.path))[name]

        return request

    def _job(self, wildcards: Any) -> Job:
        if (name := "/".join(wildcards)) not in self._jobs:
            choices = ", ".join(list(self._jobs)[:20]) or "it has none"
            raise WorkflowError(
                f"the config has no {self._rule} job {name}; choose from: {choices}"
            )
        return self._jobs[name]


def outputs_of(run: Run, *rules: str) -> Callable[[Any], list[str]]:
    """Look up the outputs of these rules that a whole run needs, by default its results."""

    def paths(_: Any) -> list[str]:
        run.begin()
        chosen = [job.path for job in run.graph.needed if job.rule in rules]
        return list(map(str, chosen if rules else run.graph.targets))

    return paths
