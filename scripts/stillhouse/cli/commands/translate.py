"""`stillhouse translate`: translate with a model folder."""

import sys
from io import BufferedIOBase
from pathlib import Path
from typing import cast

from stillhouse.cli.arguments import Commands, positive


def add_parsers(commands: Commands) -> None:
    command = commands.add_parser("translate", help="translate standard input, line for line")
    command.add_argument("model", type=Path, metavar="MODEL_DIR")
    command.add_argument("--beam", type=positive, help="beam size (default: the model's own)")
    command.add_argument("--threads", type=positive, default=1, help="CPU threads (default: 1)")
    command.add_argument("--gpu", action="store_true", help="translate on a GPU")
    command.set_defaults(command=translate)


def translate(model: Path, beam: int | None, threads: int, gpu: bool) -> None:
    from stillhouse.decode.translator import Translator
    from stillhouse.text.lines import line_blocks

    translator = Translator(model, beam, threads, gpu)
    for lines in line_blocks(cast(BufferedIOBase, sys.stdin.buffer), "standard input"):
        sys.stdout.buffer.write(
            "".join(f"{line}\n" for line in translator.translate(lines)).encode()
        )
        sys.stdout.buffer.flush()
