"""`stillhouse compare`: what differs between two systems or model folders."""

import argparse
import json
import re
from pathlib import Path

from stillhouse.cli.arguments import Commands, positive
from stillhouse.errors import UserError
from stillhouse.text.languages import LANGUAGE


def add_parsers(commands: Commands) -> None:
    summary = "compare two systems or model folders: settings, scores and lines"
    command = commands.add_parser("compare", help=summary, description=summary)
    side = "a system, CONFIG:SYSTEM for one of another experiment, or a model folder"
    command.add_argument("a", metavar="A", help=side)
    command.add_argument("b", metavar="B", help="likewise; better and worse are said of this one")
    command.add_argument("--configfile", type=Path, metavar="CONFIG", help="default: config.yaml")
    command.add_argument("--pair", type=_pair, help="such as en-de (default: the first)")
    tests = command.add_mutually_exclusive_group()
    tests.add_argument(
        "--test", metavar="NAME", help="a test set of the config (default: the first)"
    )
    tests.add_argument("--source", type=Path, metavar="FILE", help="your own test set, with --ref")
    command.add_argument("--ref", type=Path, nargs="+", action="extend", metavar="FILE")
    lines = "how many better and worse lines to show (default: 5 of each)"
    command.add_argument("--lines", type=_count, default=5, metavar="N", help=lines)
    command.add_argument("--threads", type=positive, default=1, help="CPU threads (default: 1)")
    as_json = "print JSON, with all the lines that got better or worse"
    command.add_argument("--json", action="store_true", dest="as_json", help=as_json)
    command.set_defaults(command=compare)


def _pair(text: str) -> str:
    if not re.fullmatch(f"{LANGUAGE}-{LANGUAGE}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a pair such as en-de")
    return text


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def compare(
    a: str,
    b: str,
    configfile: Path | None,
    pair: str | None,
    test: str | None,
    source: Path | None,
    ref: list[Path] | None,
    lines: int,
    threads: int,
    as_json: bool,
) -> None:
    """Print the comparison of A with B."""
    if bool(source) != bool(ref):
        raise UserError("give --source and --ref together")
    from stillhouse.runtime.install import ensure_installed

    ensure_installed(fairseq=False)
    from stillhouse.cli.streams import print_lines
    from stillhouse.compare import comparison
    from stillhouse.compare.sides import Sides, read_test_files
    from stillhouse.runtime.progress import report_to_stderr

    report_to_stderr()
    sides = Sides([a, b], configfile, pair)
    test_set = read_test_files(source, ref) if source and ref else sides.test_set(test)
    found = comparison.compare(sides, test_set, threads)
    if as_json:
        print_lines([json.dumps(found, indent=1, ensure_ascii=False)])
    else:
        print_lines(comparison.as_text(found, lines))
