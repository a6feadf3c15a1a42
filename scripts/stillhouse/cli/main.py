"""The `stillhouse` command. Each command imports only what it needs, so that all start quickly."""

import argparse
import importlib
import os
import pkgutil
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BufferedWriter, FileIO, TextIOWrapper

from stillhouse.cli import commands
from stillhouse.errors import UserError

_HELP = {"-h", "--help"}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="stillhouse", description="From raw text to small, fast translation models."
    )
    parsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in pkgutil.iter_modules(commands.__path__):
        importlib.import_module(f"{commands.__name__}.{module.name}").add_parsers(parsers)
    return parser


@contextmanager
def _checked_output() -> Iterator[None]:
    """Make sure that all of standard output is written, or else raise the error.

    Under PYTHONUNBUFFERED, Python ignores a write that a full disk cuts short. A buffer does not.
    """
    if isinstance(raw := getattr(sys.stdout, "buffer", None), FileIO):
        buffered = BufferedWriter(FileIO(raw.fileno(), "w", closefd=False))
        sys.stdout = TextIOWrapper(
            buffered, sys.stdout.encoding, sys.stdout.errors, line_buffering=True
        )
    try:
        yield
    finally:
        try:
            sys.stdout.flush()
        except OSError:  # Python would try again as it exits, and print a traceback
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise


def _run(arguments: list[str]) -> None:
    if arguments[:1] in (["run"], ["plan"], ["check"]) and not _HELP & set(arguments):
        from stillhouse.cli import workflow

        sys.exit(getattr(workflow, arguments[0])(arguments[1:]))
    options = vars(_parser().parse_args(arguments))
    options.pop("command")(**options)


def main(argv: Sequence[str] | None = None) -> None:
    try:
        with _checked_output():
            _run(list(sys.argv[1:] if argv is None else argv))
    except BrokenPipeError:
        sys.exit(128 + signal.SIGPIPE)
    except (UserError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
