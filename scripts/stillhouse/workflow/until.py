"""Make `--until RULE` work for a rule whose jobs follow one another, as `train` does.

Snakemake never starts the jobs after one that `--until` names, even when a later job of that
rule needs them. It ends with "Out of jobs ready to be started" (snakemake/snakemake#1687).
`--until FILE` has no such trouble, so the command is started again with the last jobs' outputs.
"""

import os
import sys
from pathlib import Path
from typing import Any

from stillhouse.graph.jobs import Graph

_COMMANDS = {"snakemake", "stillhouse"}


def restart_if_until_would_stall(workflow: Any, graph: Graph, until: dict[str, set[Path]]) -> None:
    """Replace this process if need be. `until` has the outputs that each of its words names."""
    named = {job.path for job in graph.needed} & set().union(*until.values())
    inputs = (path for output in named for path in graph.jobs[output].paths())
    earlier = {job.path for job in graph.upstream(inputs)}
    if named.isdisjoint(earlier) or not is_command():
        return
    last = [*sorted(map(str, named - earlier)), *(word for word in until if not until[word])]
    restart(workflow, command_until(last))


def is_command() -> bool:
    """Say whether this process is a command that can be started again, and not a user's script."""
    program = Path(sys.argv[0])
    return not _COMMANDS.isdisjoint({program.name, program.parent.name})


def command_until(last: list[str]) -> list[str]:
    """Give this process's command line, with `--until` these rules or files."""
    end = sys.orig_argv.index("--") if "--" in sys.orig_argv else len(sys.orig_argv)
    # Of two `--until` options the later one counts.
    return [sys.executable, *sys.orig_argv[1:end], "--until", *last, *sys.orig_argv[end:]]


def restart(workflow: Any, command: list[str]) -> None:
    """Replace this process with a command, in the folder where it began."""
    os.chdir(workflow.workdir_init)
    os.execv(sys.executable, command)
