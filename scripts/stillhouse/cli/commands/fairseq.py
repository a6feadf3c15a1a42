"""`stillhouse fairseq`: run fairseq's own tools with our adjustments and plugins."""

import argparse
import runpy
import sys

from stillhouse.cli.arguments import Commands

_TOOLS = ("train", "generate", "preprocess", "interactive")


def add_parsers(commands: Commands) -> None:
    summary = "run one of fairseq's own tools, able to load our checkpoints"
    command = commands.add_parser("fairseq", help=summary, description=summary)
    command.add_argument("tool", choices=_TOOLS)
    command.add_argument("arguments", nargs=argparse.REMAINDER, help="the tool's own; try --help")
    command.set_defaults(command=fairseq)


def fairseq(tool: str, arguments: list[str]) -> None:
    """Run a tool of fairseq's in this process."""
    from stillhouse.runtime.install import ensure_installed

    ensure_installed()
    sys.argv[1:] = [tool, *arguments]
    runpy.run_module("stillhouse.cli.fairseq_tool", run_name="__main__", alter_sys=True)
