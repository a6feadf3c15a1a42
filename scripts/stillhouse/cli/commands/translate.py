"""`stillhouse translate`: translate lines or a document with a model folder."""

import sys
from io import BufferedIOBase
from pathlib import Path
from typing import TYPE_CHECKING, cast

from stillhouse.cli.arguments import Commands, positive
from stillhouse.documents.formats import FORMATS, document_format
from stillhouse.errors import UserError

if TYPE_CHECKING:
    from stillhouse.decode.translator import Translator


def add_parsers(commands: Commands) -> None:
    command = commands.add_parser(
        "translate", help="translate a document, or standard input line for line"
    )
    command.add_argument("model", type=Path, metavar="MODEL_DIR")
    file = command.add_argument(
        "file", type=Path, metavar="[FILE]", help="PO, XLIFF, HTML, subtitles or text"
    )
    file.required = False  # with nargs="?", argparse would refuse it after an option
    command.add_argument(
        "--out",
        type=Path,
        metavar="FILE",
        help="where to write FILE's translation (default: standard output)",
    )
    command.add_argument("--format", choices=FORMATS, help="FILE's format (default: its suffix)")
    command.add_argument(
        "--glossary", type=Path, metavar="TSV", help="terms, each with its translation or alone"
    )
    command.add_argument("--beam", type=positive, help="beam size (default: the model's own)")
    command.add_argument("--threads", type=positive, default=1, help="CPU threads (default: 1)")
    command.add_argument("--gpu", action="store_true", help="translate on a GPU")
    command.set_defaults(command=translate)


def translate(
    model: Path,
    file: Path | None,
    out: Path | None,
    format: str | None,
    glossary: Path | None,
    beam: int | None,
    threads: int,
    gpu: bool,
) -> None:
    from stillhouse.decode.translator import Translator
    from stillhouse.runtime.progress import report_to_stderr

    if not file and (out or format):
        raise UserError("--out and --format are for a document; name its FILE after the model")
    translator = Translator(model, beam, threads, gpu, glossary=glossary)
    if file:
        report_to_stderr()
        _translate_document(translator, file, out, document_format(str(file), format))
    else:
        _translate_lines(translator)
    if translator.repaired:
        counts = (
            f"{translator.repaired:,} of {translator.lines:,} {'sentences' if file else 'lines'}"
        )
        print(f"{counts} had a number, placeholder, tag or term repaired", file=sys.stderr)


def _translate_document(
    translator: "Translator", file: Path, out: Path | None, format: str
) -> None:
    from stillhouse.documents.files import read_document, translate_document, translate_file

    if out:
        translate_file(translator, file, out, format)
    else:
        data = read_document(file)
        sys.stdout.buffer.write(translate_document(translator, data, format, str(file)))


def _translate_lines(translator: "Translator") -> None:
    from stillhouse.text.lines import line_blocks

    for lines in line_blocks(cast(BufferedIOBase, sys.stdin.buffer), "standard input"):
        sys.stdout.buffer.write(
            "".join(f"{line}\n" for line in translator.translate(lines)).encode()
        )
        sys.stdout.buffer.flush()
