"""`stillhouse init`: start a project."""

import argparse
import re
import shlex
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from stillhouse.cli.arguments import Commands
from stillhouse.errors import UserError
from stillhouse.runtime.paths import ROOT
from stillhouse.runtime.progress import report_to_stderr
from stillhouse.text.languages import LANGUAGE

if TYPE_CHECKING:
    from stillhouse.starter.config import Starter

_SCHEMA_FILE = "resources/config.schema.json"  # the config's first line points editors to it
_PROFILE_FILE = "slurm/config.yaml"


def add_parsers(commands: Commands) -> None:
    command = commands.add_parser("init", help="write a commented config to start from")
    command.add_argument("folder", type=Path, metavar="DIR")
    command.add_argument(
        "--pair", type=_pair, help="list the public corpora and test sets of a pair, such as en-is"
    )
    command.add_argument(
        "--offline", action="store_true", help="do not ask OPUS for the sizes of its newest corpora"
    )
    command.set_defaults(command=init)


def _pair(text: str) -> tuple[str, str]:
    if not (match := re.fullmatch(f"({LANGUAGE})-({LANGUAGE})", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a pair such as en-is or en-zh-Hans")
    if match[1] == match[2]:
        raise argparse.ArgumentTypeError(f"{text} has one language on both sides")
    return match[1], match[2]


def init(folder: Path, pair: tuple[str, str] | None = None, offline: bool = False) -> None:
    from stillhouse.starter.config import demo_starter
    from stillhouse.text.lines import atomic

    config = folder / "config.yaml"
    if config.exists():
        raise UserError(f"{config} exists already")
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is not a folder")
    starter = _public_starter(folder.resolve().name, pair, offline) if pair else demo_starter()
    for file in (_SCHEMA_FILE, _PROFILE_FILE):
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(ROOT / _SCHEMA_FILE, folder / _SCHEMA_FILE)
    if not (folder / _PROFILE_FILE).exists():
        shutil.copyfile(ROOT / _PROFILE_FILE, folder / _PROFILE_FILE)
    with atomic(config) as partial:
        partial.write_text(starter.text, encoding="utf-8")
    _say(f"Wrote {config}. {starter.summary}")
    _say(f"Edit it, then: cd {shlex.quote(str(folder))} && stillhouse plan && stillhouse run")


def _public_starter(name: str, pair: tuple[str, str], offline: bool) -> "Starter":
    from stillhouse.starter.config import public_starter
    from stillhouse.starter.indexes import monolingual_entries, parallel_entries
    from stillhouse.starter.opus_api import with_sizes_from_opus

    report_to_stderr(quiet=True)  # or each corpus's choice of language codes is logged
    _say("Reading the indexes of OPUS, mtdata and sacreBLEU; the first time takes longest")
    entries = parallel_entries(pair)
    if not any(entry.readable for entry in entries):
        raise UserError(
            f"the indexes have no corpus that can be read for {'-'.join(pair)}. Check the language "
            "codes, or leave out --pair and put your own text in the config"
        )
    try:
        entries = entries if offline else with_sizes_from_opus(entries)
    except UserError as error:
        _say(f"{error}, so OPUS's newest releases are listed without their own sizes")
    return public_starter(name, pair, entries, monolingual_entries(pair))


def _say(message: str) -> None:
    print(message, file=sys.stderr)
