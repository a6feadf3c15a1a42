"""`stillhouse init`: start a project."""

import shutil
import sys
from pathlib import Path

from stillhouse.cli.arguments import Commands
from stillhouse.errors import UserError
from stillhouse.runtime.paths import ROOT

_SCHEMA_FILE = "resources/config.schema.json"  # the config's first line points editors to it


def add_parsers(commands: Commands) -> None:
    command = commands.add_parser("init", help="write a commented config to start from")
    command.add_argument("folder", type=Path, metavar="DIR")
    command.set_defaults(command=init)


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
