"""`stillhouse run`, `plan` and `check`: Snakemake's options, with our Snakefile."""

import os
from argparse import ArgumentParser
from contextlib import chdir
from pathlib import Path
from typing import Any

from stillhouse.errors import UserError
from stillhouse.runtime.hardware import usable_cores
from stillhouse.runtime.install import ensure_installed
from stillhouse.runtime.paths import ROOT

_SCROLL = "--scroll"
_ON_MESSAGES = {_SCROLL, "--quiet", "-q", "--verbose", "--printshellcmds", "-p", "--debug-dag"}
# Of Snakemake's options, those that say which experiment to run and on what, and ask for no more.
_PLAIN = {"--configfile", "--config", "--directory", "-d", "--cores", "-c", "--profile", _SCROLL}


def run(arguments: list[str]) -> int:
    """Run the workflow, and print the score table even if there was nothing to do."""
    call = _Call([word for word in arguments if word != _SCROLL])
    from stillhouse.cluster.resources import is_cluster
    from stillhouse.graph.experiment import RESULTS, experiment_graph
    from stillhouse.store.survey import survey
    from stillhouse.workflow.run import ran_whole, show_scores

    options = call.options
    flags = {word.partition("=")[0] for word in arguments if word.startswith("-")}
    if not (
        flags & _ON_MESSAGES or options.dryrun or options.logger or is_cluster(options.executor)
    ):
        options.logger = ["stillhouse"]
    with chdir(call.folder):
        settings = call.settings()
        folder = RESULTS / str(settings.get("name"))
        if locked_out := [p for p in (Path(), folder) if p.exists() and not os.access(p, os.W_OK)]:
            graph = experiment_graph(settings)
            if flags - _PLAIN or options.targets or not survey(graph).is_finished(graph):
                raise UserError(f"{locked_out[0].absolute()} is read-only, and this run must write")
    if not locked_out and not call.execute():
        return 1
    if locked_out or ran_whole():
        show_scores(call.folder / folder)
    return 0


def plan(arguments: list[str]) -> int:
    """Print the jobs to run and reuse, with estimates."""
    call = _Call(arguments)
    from stillhouse.cluster.gpus import visible_gpus
    from stillhouse.cluster.resources import is_cluster
    from stillhouse.graph.experiment import experiment_graph
    from stillhouse.plan.describe import describe_plan
    from stillhouse.plan.oversized import oversized
    from stillhouse.plan.recipe import describe_recipe, find_basis

    options = call.options
    with chdir(call.folder):
        graph, cores = experiment_graph(call.settings()), options.cores or options.jobs
        graph.check_user_files()
        gpus = options.resources.get("local_gpus").value if options.resources else None
        cluster = is_cluster(options.executor)
        if graph.experiment.basis:
            has_gpu = cluster or bool(visible_gpus()[:gpus])
            graph = experiment_graph(call.settings(), find_basis(call.settings(), graph, has_gpu))
            print(describe_recipe(graph))
        print(describe_plan(graph, cluster, cores, gpus), *oversized(graph), sep="\n")
    return 0


def check(arguments: list[str]) -> int:
    """Try the hardware that the config and the profile name."""
    call = _Call(arguments)
    from stillhouse.check.command import run_check

    with chdir(call.folder):
        return 0 if run_check(call.options, call.settings(), call.execute) else 1


def add_config_arguments(command: ArgumentParser) -> None:
    """Let a command take an experiment as `stillhouse run` does. `settings_from` reads it."""
    command.add_argument("config", nargs="?", type=Path, metavar="CONFIG")
    command.add_argument(
        "--config",
        dest="overrides",
        nargs="+",
        default=[],
        metavar="KEY=VALUE",
        help="change settings, as for `run`",
    )


def settings_from(config: Path | None, overrides: list[str]) -> dict[str, Any]:
    """Read the config for a command that does not start Snakemake."""
    ensure_installed()
    return _settings([config] if config else [], list(map(_nested, overrides)))


class _Call:
    """A call of Snakemake, from a command's arguments."""

    def __init__(self, arguments: list[str]) -> None:
        ensure_installed()
        from snakemake.cli import parse_args

        from stillhouse.cluster.resources import is_cluster

        if arguments and arguments[0].endswith((".yaml", ".yml", ".json")):
            arguments = [*arguments[1:], "--configfile", arguments[0]]
        self._parser, options = parse_args(["--snakefile", str(ROOT / "Snakefile"), *arguments])
        self._files = [Path(file).absolute() for file in options.configfile or []]
        self._start, self.folder = Path.cwd(), Path(options.directory or ".").resolve()
        self.options, options.config = options, list(map(_nested, options.config or []))
        if options.cores is None and options.jobs is None:
            options.cores = usable_cores()
        if not is_cluster(options.executor):
            # With a rate limit, each finished job leaves a timer that wakes the scheduler.
            options.max_jobs_per_timespan = None

    def settings(self) -> dict[str, Any]:
        """Read the config that the options name, in the current folder."""
        return _settings(self._files, self.options.config)

    def execute(self) -> bool:
        from snakemake.cli import args_to_api

        with chdir(self._start):
            return bool(args_to_api(self.options, self._parser))


def _settings(files: list[Path], overrides: list[str]) -> dict[str, Any]:
    """Read config files, with the changes that `--config` makes."""
    from stillhouse.config.load import read_settings

    if not overrides:
        return read_settings(files)
    from snakemake.cli import parse_config

    try:
        changes = parse_config(overrides)
    except ValueError:
        raise UserError(
            f"--config {' '.join(overrides)}: give each setting as KEY=VALUE, "
            "such as seed=2 or systems.student.training.rate=0.002"
        ) from None
    return read_settings(files, changes)


def _nested(setting: str) -> str:
    """Turn `a.b.c=1` into `a={b: {c: 1}}`, which is how Snakemake takes it."""
    key, equals, value = setting.partition("=")
    first, *inner = key.split(".")
    for name in reversed(inner if equals else []):
        value = f"{{{name}: {value}}}"
    return f"{first}={value}" if equals else setting
