"""`stillhouse run`, `plan` and `check`: Snakemake's options, with our Snakefile."""

import time
from contextlib import chdir
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stillhouse.runtime.hardware import usable_cores
from stillhouse.runtime.install import ensure_installed
from stillhouse.runtime.paths import ROOT

if TYPE_CHECKING:
    from stillhouse.config.schema import Experiment


_NOT_A_WHOLE_RUN = """dryrun targets until omit_from report dag rulegraph filegraph d3dag summary
    detailed_summary list_rules list_target_rules lint touch""".split()


def run(arguments: list[str]) -> int:
    call = _Call(arguments)
    from stillhouse.workflow.graph import Graph

    with chdir(call.folder):
        graph = Graph(call.experiment())
    started, report = time.time(), graph.report
    if not call.execute():
        return 1
    asked_for_table = not any(getattr(call.options, name) for name in _NOT_A_WHOLE_RUN)
    if asked_for_table and report.exists() and report.stat().st_mtime < started:
        print(graph.closing_words())  # a run that did something has printed it
    return 0


def plan(arguments: list[str]) -> int:
    call = _Call(arguments)
    from stillhouse.cluster.resources import is_cluster
    from stillhouse.plan.describe import describe_plan
    from stillhouse.workflow.graph import Graph

    options = call.options
    with chdir(call.folder):
        graph, cores = Graph(call.experiment()), options.cores or options.jobs
        gpus = options.resources.get("local_gpus").value if options.resources else None
        print(describe_plan(graph, is_cluster(options.executor), cores, gpus))
    return 0


def check(arguments: list[str]) -> int:
    call = _Call(arguments)
    from stillhouse.check.command import run_check

    with chdir(call.folder):
        return 0 if run_check(call.options, call.experiment, call.execute) else 1


class _Call:
    """A call of Snakemake, from a command's arguments."""

    def __init__(self, arguments: list[str]) -> None:
        ensure_installed()
        from snakemake.cli import parse_args

        if arguments and arguments[0].endswith((".yaml", ".yml", ".json")):
            arguments = [*arguments[1:], "--configfile", arguments[0]]
        self._parser, self.options = parse_args(
            ["--snakefile", str(ROOT / "Snakefile"), *arguments]
        )
        self._files = [Path(file).absolute() for file in self.options.configfile or []]
        self._start, self.folder = Path.cwd(), Path(self.options.directory or ".").absolute()
        if self.options.cores is None and self.options.jobs is None:
            self.options.cores = usable_cores()

    def experiment(self, changes: dict[str, Any] | None = None) -> "Experiment":
        """Read the experiment that the options name, in the current folder."""
        from snakemake.cli import parse_config

        from stillhouse.config.load import load_experiment

        return load_experiment(self._files, parse_config(self.options.config) | (changes or {}))

    def execute(self) -> bool:
        from snakemake.cli import args_to_api

        with chdir(self._start):
            return bool(args_to_api(self.options, self._parser))
