"""`stillhouse export`: write a corpus or a model for another tool."""

import argparse
import os
import sys
from collections.abc import Iterable
from pathlib import Path

from stillhouse.cli.arguments import Commands, language
from stillhouse.errors import UserError


def add_parsers(commands: Commands) -> None:
    summary = "write a corpus as text or TMX, or a model as an Argos package"
    export = commands.add_parser("export", help=summary, description=summary)
    export.set_defaults(command=corpus)
    kinds = export.add_subparsers(metavar="KIND", help="without one, the corpora are listed")

    summary = "a cleaned, back-translated or distilled corpus"
    text = kinds.add_parser("corpus", help=summary, description=f"write {summary}")
    text.add_argument("name", nargs="?", metavar="NAME", help="without it, they are listed")
    out = "FILE.tmx, or 'FILE.{lang}' for line-aligned text (default: rows on standard output)"
    text.add_argument("--out", metavar="FILE", help=out)
    langs = "its languages, source first, if there is a choice"
    text.add_argument("--langs", nargs="+", type=language, metavar="LANG", help=langs)
    text.set_defaults(command=corpus)

    summary = "a model as a package for Argos Translate and LibreTranslate"
    model = kinds.add_parser("argos", help=summary, description=f"write {summary}")
    model.add_argument("model", type=Path, metavar="MODEL_DIR")
    model.add_argument("--out", type=Path, required=True, metavar="FILE.argosmodel")
    splitter = "MiniSBD's sentence splitter for the source language, for a server without internet"
    model.add_argument("--splitter", type=Path, metavar="FILE.onnx", help=splitter)
    model.set_defaults(command=argos)
    for command in (export, text):
        command.add_argument(
            "--configfile",
            type=Path,
            default=argparse.SUPPRESS,
            metavar="CONFIG",
            help="default: config.yaml",
        )
    for command in (text, model):
        command.add_argument("--force", action="store_true", help="replace files that exist")


def corpus(
    name: str | None = None,
    out: str | None = None,
    langs: list[str] | None = None,
    configfile: Path | None = None,
    force: bool = False,
) -> None:
    """Write a corpus of the experiment, or without a name list those that it has."""
    from stillhouse.runtime.install import ensure_installed

    ensure_installed(fairseq=False)
    from tabulate import tabulate

    from stillhouse.cli.streams import print_rows
    from stillhouse.corpus.folder import lines_in
    from stillhouse.export.corpora import Corpora
    from stillhouse.export.corpus_files import output_files, rows_in, write_files
    from stillhouse.runtime.progress import log, report_to_stderr
    from stillhouse.store.project import Project

    report_to_stderr()
    if out and not name:
        raise UserError("name the corpus to write; `stillhouse export` lists them")
    corpora = Corpora(Project(configfile, langs))
    if not name:
        headings, sides = ["name", "languages", "lines", ""], ["left", "left", "right", "left"]
        print(tabulate(corpora.listing(), headings, disable_numparse=True, colalign=sides))
        return
    offer = corpora.find(name, langs)
    files = output_files(out, offer.langs) if out else []
    _make_room(files, force)
    with corpora.opened(offer, files[0].parent if files else None) as folder:
        if files:
            write_files(folder, offer.langs, files, f"{name}: {offer.description}")
        else:
            print_rows(rows_in(folder, offer.langs))
        log.info(f"Wrote {lines_in(folder):,} lines of {' and '.join(offer.langs)}")


def argos(model: Path, out: Path, splitter: Path | None, force: bool, **_: object) -> None:
    """Write a model folder as an Argos package."""
    from stillhouse.runtime.install import ensure_installed

    ensure_installed(fairseq=False)
    from stillhouse.export.argos import SUFFIX, write_argos

    if out.suffix != SUFFIX:
        raise UserError(f"--out {out}: the name of an Argos package ends in {SUFFIX}")
    _make_room([out], force)
    write_argos(model, out, splitter)
    print(f"Wrote {out}", file=sys.stderr)


def _make_room(files: Iterable[Path], force: bool) -> None:
    """Refuse to replace a file unasked, and make the folders that the files go in."""
    for file in files:
        if file.exists() and not file.is_file():
            raise UserError(f"{file} exists, and is not a regular file")
        if file.exists() and not force:
            raise UserError(f"{file} exists already; --force replaces it")
        file.parent.mkdir(parents=True, exist_ok=True)
        if not os.access(file.parent, os.W_OK):
            raise UserError(f"{file}: its folder is read-only")
