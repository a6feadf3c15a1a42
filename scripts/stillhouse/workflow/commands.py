"""`stillhouse run` and `stillhouse plan`: Snakemake's options, with our Snakefile."""

import time
from contextlib import chdir
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stillhouse.install import ensure_installed
from stillhouse.paths import ROOT

if TYPE_CHECKING:
    from stillhouse.workflow.graph import Graph


_NOT_A_WHOLE_RUN = """dryrun targets until omit_from report dag rulegraph filegraph d3dag summary
    detailed_summary list_rules list_target_rules lint touch""".split()


def run(arguments: list[str]) -> int:
    parser, options, graph = _read(arguments)
    from snakemake.cli import args_to_api

    if options.cores is None and options.jobs is None:
        from stillhouse.hardware import usable_cores

        options.cores = usable_cores()
    started, report = time.time(), graph.report
    if not args_to_api(options, parser):
        return 1
    asked_for_table = not any(getattr(options, name) for name in _NOT_A_WHOLE_RUN)
    if asked_for_table and report.exists() and report.stat().st_mtime < started:
        print(graph.closing_words())  # a run that did something has printed it
    return 0


def plan(arguments: list[str]) -> int:
    _, options, graph = _read(arguments)
    from stillhouse.workflow.plan import describe_plan

    print(describe_plan(graph, cluster=options.executor == "slurm"))
    return 0


def _read(arguments: list[str]) -> tuple[Any, Any, "Graph"]:
    """Snakemake's parser and options, and the experiment that they name."""
    ensure_installed()
    from snakemake.cli import parse_args, parse_config

    from stillhouse.config.load import load_experiment
    from stillhouse.workflow.graph import Graph

    if arguments and arguments[0].endswith((".yaml", ".yml", ".json")):
        arguments = [*arguments[1:], "--configfile", arguments[0]]
    parser, options = parse_args(["--snakefile", str(ROOT / "Snakefile"), *arguments])
    files = [Path(file).absolute() for file in options.configfile or []]
    with chdir(options.directory or "."):
        graph = Graph(load_experiment(files, parse_config(options.config)))
    return parser, options, graph
