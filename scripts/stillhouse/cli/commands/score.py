"""`stillhouse score`: score translated files."""

import gc
import json
from pathlib import Path
from typing import Any

from stillhouse.cli.arguments import Commands


def add_parsers(commands: Commands) -> None:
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
