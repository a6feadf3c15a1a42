"""The `stillhouse` command. Each command imports only what it needs, so that all start quickly."""

import argparse
import gc
import json
import os
import pkgutil
import re
import shutil
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from io import BufferedIOBase, BufferedWriter, FileIO, TextIOWrapper
from pathlib import Path
from typing import Any, cast

from stillhouse.errors import UserError
from stillhouse.runtime.paths import ROOT
from stillhouse.text.languages import LANGUAGE

_HELP = {"-h", "--help"}
_SCHEMA_FILE = "resources/config.schema.json"  # the config's first line points editors to it
_LIMITS = {
    "pages": "the most requests",
    "depth": "the most links in a row",
    "megabytes": "the most text",
    "minutes": "the longest time",
    "delay": "seconds between two requests to a host",
    "timeout": "the most seconds for one page",
}


def init(folder: Path) -> None:
    config = folder / "config.yaml"
    if config.exists():
        raise UserError(f"{config} exists already")
    (folder / "slurm").mkdir(parents=True, exist_ok=True)
    shutil.copyfile(ROOT / "config.yaml", config)
    (folder / _SCHEMA_FILE).parent.mkdir(exist_ok=True)
    shutil.copyfile(ROOT / _SCHEMA_FILE, folder / _SCHEMA_FILE)
    if not (folder / "slurm" / "config.yaml").exists():
        shutil.copyfile(ROOT / "slurm" / "config.yaml", folder / "slurm" / "config.yaml")
    print(f"Wrote {config}. Edit it, then run `stillhouse run` in {folder}", file=sys.stderr)


def translate(model: Path, beam: int | None, threads: int, gpu: bool) -> None:
    from stillhouse.decode.translator import Translator
    from stillhouse.text.lines import line_blocks

    translator = Translator(model, beam, threads, gpu)
    for lines in line_blocks(cast(BufferedIOBase, sys.stdin.buffer), "standard input"):
        sys.stdout.buffer.write(
            "".join(f"{line}\n" for line in translator.translate(lines)).encode()
        )
        sys.stdout.buffer.flush()


def score(outputs: list[Path], ref: list[Path], as_json: bool, **options: Any) -> None:
    from stillhouse.score.files import score_files
    from stillhouse.score.metrics import SIGNATURES, TITLES

    gc.disable()  # scoring makes many small lists and no cycles
    rows = score_files(outputs, ref, **options)
    if as_json:
        print(json.dumps(rows, indent=1, ensure_ascii=False))
        return
    from tabulate import tabulate

    metrics = [metric for metric in TITLES if metric in rows[0]]
    figures = [("", ".2f"), ("_ci", ".2f"), ("_p", ".3f")][: 3 if options["paired"] else 1]
    table = [
        [row["system"], *(row.get(m + f) for m in metrics for f, _ in figures)] for row in rows
    ]
    headings = [each for m in metrics for each in (TITLES[m], "±", "p")[: len(figures)]]
    forms = ["", *[form for _, form in figures] * len(metrics)]
    print(tabulate(table, ["system", *headings], floatfmt=forms, disable_numparse=[0]))
    for metric in metrics:
        print(TITLES[metric], rows[0][SIGNATURES[metric]])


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


def _language(text: str) -> str:
    if not re.fullmatch(LANGUAGE, text, re.IGNORECASE):
        raise argparse.ArgumentTypeError(f"{text!r} is not a language code such as de or zh-Hans")
    return text


def _assignment(text: str) -> tuple[str, str]:
    lang, _, value = text.partition("=")
    if not (lang and value):
        raise argparse.ArgumentTypeError(f"{text!r} is not a language, `=` and a value")
    return lang, value


def _positive(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 1024:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to 1024")
    return int(text)


def _add_text_commands(commands: Any) -> None:
    def add(
        name: str, summary: str, function: str, languages: int | str
    ) -> argparse.ArgumentParser:
        command: argparse.ArgumentParser = commands.add_parser(
            name, help=summary, description=summary
        )
        command.add_argument(
            "--langs", nargs=languages, type=_language, required=True, metavar="LANG"
        )
        command.set_defaults(command=_stage(function))
        if name != "import":
            command.add_argument("--gpu", action="store_true", help="run the encoder on a GPU")
        if name in ("clean", "crawl"):
            choices = "lid.176 (the default), train, none, or a fastText file"
            command.add_argument("--language-id", default="lid.176", metavar="MODEL", help=choices)
        return command

    command = add(
        "import", "print any corpus file as tab-separated pairs", "corpora:import_files", "+"
    )
    names = "a file, a folder, a glob, `-`, or opus:NAME, mtdata:NAME or sacrebleu:NAME"
    command.add_argument("files", nargs="+", metavar="FILE", help=names)
    command.add_argument("--format", dest="kind", help="such as tsv, if the name does not say it")
    for option, form, meaning in (
        ("column", "LANG=COLUMN", "a table's column for a language, by name or by number from 1"),
        ("code", "LANG=CODE", "the code that a file, a file's name or a corpus has for a language"),
    ):
        repeated: dict[str, Any] = {"action": "append", "default": [], "type": _assignment}
        command.add_argument(
            f"--{option}", dest=f"{option}s", metavar=form, help=meaning, **repeated
        )
    command.add_argument("--delimiter", metavar="CHARACTER", help="what separates a table's cells")
    command.add_argument("--sheet", metavar="NAME", help="the one sheet of a workbook to read")
    share = "the largest share of unreadable rows to drop (default: 0.01)"
    command.add_argument("--max-bad-rows", metavar="SHARE", help=share)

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


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="stillhouse", description="From raw text to small, fast translation models."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    command = commands.add_parser("init", help="write a commented config to start from")
    command.add_argument("folder", type=Path, metavar="DIR")
    command.set_defaults(command=init)

    for name, summary in (
        ("run", "run the workflow in the current folder"),
        ("plan", "show the jobs to run and reuse, with estimated hours and disk"),
        ("check", "try training, resuming and decoding on your hardware, and measure its speed"),
    ):
        usage = f"stillhouse {name} [CONFIG] [snakemake options]"
        commands.add_parser(name, help=summary, description=summary, usage=usage)

    _add_text_commands(commands)

    command = commands.add_parser("translate", help="translate standard input, line for line")
    command.add_argument("model", type=Path, metavar="MODEL_DIR")
    command.add_argument("--beam", type=_positive, help="beam size (default: the model's own)")
    command.add_argument("--threads", type=_positive, default=1, help="CPU threads (default: 1)")
    command.add_argument("--gpu", action="store_true", help="translate on a GPU")
    command.set_defaults(command=translate)

    command = commands.add_parser("score", help="BLEU, chrF and TER of translated files")
    command.add_argument("outputs", type=Path, nargs="+", metavar="HYP")
    command.add_argument("--ref", type=Path, nargs="+", action="extend", required=True)
    command.add_argument("--lang", required=True, help="the references' language")
    command.add_argument("--tokenize", help="sacreBLEU's tokeniser (default: by language)")
    command.add_argument("--ter", action="store_true", help="add TER, which is slower")
    paired = "add 95%% intervals, and p-values against the first file"
    command.add_argument("--paired", action="store_true", help=paired)
    command.add_argument("--json", action="store_true", dest="as_json")
    command.set_defaults(command=score)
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
