"""The `stillhouse` command. Each command imports only what it needs, so that all start quickly."""

import argparse
import json
import os
import shutil
import signal
import sys
from collections.abc import Sequence
from io import BufferedIOBase
from pathlib import Path
from typing import cast

from stillhouse.errors import UserError
from stillhouse.paths import ROOT


def init(folder: Path) -> None:
    config = folder / "config.yaml"
    if config.exists():
        raise UserError(f"{config} exists already")
    (folder / "slurm").mkdir(parents=True, exist_ok=True)
    shutil.copyfile(ROOT / "config.yaml", config)
    if not (folder / "slurm" / "config.yaml").exists():
        shutil.copyfile(ROOT / "slurm" / "config.yaml", folder / "slurm" / "config.yaml")
    print(f"Wrote {config}. Edit it, then run `stillhouse run` in {folder}", file=sys.stderr)


def translate(model: Path, beam: int | None, threads: int, gpu: bool) -> None:
    from stillhouse.decode.translator import Translator
    from stillhouse.text import line_blocks

    translator = Translator(model, beam, threads, gpu)
    for lines in line_blocks(cast(BufferedIOBase, sys.stdin.buffer), "standard input"):
        sys.stdout.buffer.write(
            "".join(f"{line}\n" for line in translator.translate(lines)).encode()
        )
        sys.stdout.buffer.flush()


def score(
    outputs: list[Path], ref: list[Path], lang: str, tokenize: str | None, as_json: bool
) -> None:
    from tabulate import tabulate

    from stillhouse.score.metrics import score_files

    found = zip(outputs, score_files(outputs, ref, lang, tokenize), strict=True)
    rows = [{"system": str(output), **scores} for output, scores in found]
    if as_json:
        print(json.dumps(rows, indent=1, ensure_ascii=False))
        return
    table = [[row["system"], row["bleu"], row["chrf"]] for row in rows]
    print(tabulate(table, ["system", "BLEU", "chrF"], floatfmt=".2f", disable_numparse=[0]))
    print(f"BLEU {rows[0]['signature']}\nchrF {rows[0]['chrf_signature']}")


def _positive(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 1024:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to 1024")
    return int(text)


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
    ):
        usage = f"stillhouse {name} [CONFIG] [snakemake options]"
        commands.add_parser(name, help=summary, description=summary, usage=usage)

    command = commands.add_parser("translate", help="translate standard input, line for line")
    command.add_argument("model", type=Path, metavar="MODEL_DIR")
    command.add_argument("--beam", type=_positive, help="beam size (default: the model's own)")
    command.add_argument("--threads", type=_positive, default=1, help="CPU threads (default: 1)")
    command.add_argument("--gpu", action="store_true", help="translate on a GPU")
    command.set_defaults(command=translate)

    command = commands.add_parser("score", help="BLEU and chrF of translated files")
    command.add_argument("outputs", type=Path, nargs="+", metavar="HYP")
    command.add_argument("--ref", type=Path, nargs="+", action="extend", required=True)
    command.add_argument("--lang", required=True, help="the references' language")
    command.add_argument("--tokenize", help="sacreBLEU's tokeniser (default: by language)")
    command.add_argument("--json", action="store_true", dest="as_json")
    command.set_defaults(command=score)
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    arguments = list(sys.argv[1:] if argv is None else argv)
    try:
        if arguments[:1] in (["run"], ["plan"]) and not {"-h", "--help"} & set(arguments):
            from stillhouse.workflow import commands

            sys.exit(getattr(commands, arguments[0])(arguments[1:]))
        options = vars(_parser().parse_args(arguments))
        options.pop("command")(**options)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(128 + signal.SIGPIPE)
    except (UserError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
