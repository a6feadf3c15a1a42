"""`stillhouse import`, `crawl`, `align` and `clean`: the stages that make a corpus."""

import argparse
import pkgutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stillhouse.cli.arguments import Commands, assignment, language
from stillhouse.errors import UserError

_LIMITS = {
    "pages": "the most requests",
    "depth": "the most links in a row",
    "megabytes": "the most text",
    "minutes": "the longest time",
    "delay": "seconds between two requests to a host",
    "timeout": "the most seconds for one page",
}


def add_parsers(commands: Commands) -> None:
    def add(
        name: str, summary: str, function: str, languages: int | str
    ) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=summary, description=summary)
        command.add_argument(
            "--langs", nargs=languages, type=language, required=True, metavar="LANG"
        )
        command.set_defaults(command=_stage(function))
        if name != "import":
            command.add_argument("--gpu", action="store_true", help="run the encoder on a GPU")
        if name in ("clean", "crawl"):
            choices = "lid.176 (the default), train, none, or a fastText file"
            command.add_argument("--language-id", metavar="MODEL", help=choices)
        return command

    command = add(
        "import", "print any corpus file as tab-separated pairs", "corpora:import_files", "+"
    )
    names = "a file, a folder, a glob, `-`, or opus:NAME, mtdata:NAME or sacrebleu:NAME"
    command.add_argument("files", nargs="+", metavar="FILE", help=names)
    _add_reading_options(command)

    command = add("crawl", "find the pairs on web sites", "corpora:crawl", 2)
    command.add_argument("places", nargs="+", metavar="URL", help="or a WARC file or a folder")
    command.add_argument("--out", type=Path, required=True, metavar="DIR")
    command.add_argument("--fast", action="store_true", help="align without a model")
    for limit, meaning in _LIMITS.items():
        command.add_argument(f"--{limit}", default=argparse.SUPPRESS, metavar="N", help=meaning)

    command = add("align", "align two texts of one sentence a line", "corpora:align", 2)
    command.add_argument("source", type=Path, metavar="SRC")
    command.add_argument("target", type=Path, metavar="TGT")
    command.add_argument("--links", action="store_true", help="print line numbers, as [0]:[0, 1]")
    ways = command.add_mutually_exclusive_group()
    ways.add_argument("--fast", action="store_true", help="align without a model")
    ways.add_argument("--mine", action="store_true", help="find translations in any order")

    command = add("clean", "print the pairs that pass cleaning", "clean:clean", "+")
    command.add_argument("files", nargs="+", metavar="PAIRS", help="files as for import, or `-`")
    command.add_argument("--similarity", action="store_true", help="add the sentence encoder")
    command.add_argument(
        "--skip", action="append", default=[], metavar="CHECK", help="leave one out"
    )
    dropped = "write every dropped line to this TSV, with its reason"
    command.add_argument("--dropped", type=Path, metavar="FILE", help=dropped)
    config = "clean by this config's `clean` settings, with its filters"
    command.add_argument("--config", type=Path, metavar="FILE", help=config)
    corpus = "with --config: apply this corpus's changes to those settings"
    command.add_argument("--corpus", metavar="NAME", help=corpus)
    _add_reading_options(command)


def _add_reading_options(command: argparse.ArgumentParser) -> None:
    command.add_argument("--format", dest="kind", help="such as tsv, if the name does not say it")
    for option, form, meaning in (
        ("column", "LANG=COLUMN", "a table's column for a language, by name or by number from 1"),
        ("code", "LANG=CODE", "the code that a file, a file's name or a corpus has for a language"),
    ):
        repeated: dict[str, Any] = {"action": "append", "default": [], "type": assignment}
        command.add_argument(
            f"--{option}", dest=f"{option}s", metavar=form, help=meaning, **repeated
        )
    command.add_argument("--delimiter", metavar="CHARACTER", help="what separates a table's cells")
    command.add_argument("--sheet", metavar="NAME", help="the one sheet of a workbook to read")
    share = "the largest share of unreadable rows to drop (default: 0.01)"
    command.add_argument("--max-bad-rows", metavar="SHARE", help=share)


def _stage(name: str) -> Callable[..., None]:
    """Return a command that loads and calls the function `name`, given as `module:function`."""

    def call(**options: Any) -> None:
        from stillhouse.runtime.install import ensure_installed
        from stillhouse.runtime.progress import report_to_stderr

        ensure_installed(gpu=options.get("gpu", False), fairseq=False)
        from pydantic import ValidationError

        function = pkgutil.resolve_name(f"stillhouse.cli.{name}")
        report_to_stderr()
        langs = options["langs"]
        if len(langs) > 2 or len(set(langs)) < len(langs):
            raise UserError("--langs takes two different languages, or one for monolingual text")
        try:
            function(**options)
        except ValidationError as error:
            problem = error.errors()[0]
            option = str(problem["loc"][0]).replace("_", "-")
            raise UserError(f"--{option}: {problem['msg']}") from None

    return call
