"""`stillhouse prune`: free the disk that no current result uses."""

import sys
from pathlib import Path

from stillhouse.cli.arguments import Commands
from stillhouse.cli.workflow import add_config_arguments, settings_from


def add_parsers(commands: Commands) -> None:
    summary = "free the disk that no current result of any experiment in the store uses"
    command = commands.add_parser("prune", help=summary, description=summary)
    add_config_arguments(command)
    command.add_argument("-n", "--dry-run", action="store_true", help="only show what would go")
    command.add_argument("-y", "--yes", action="store_true", help="delete it without asking")
    command.add_argument(
        "--unfinished",
        action="store_true",
        help="also delete the checkpoints of jobs that were given up for other settings",
    )
    command.add_argument(
        "--forget",
        action="append",
        default=[],
        type=Path,
        metavar="FOLDER",
        help="stop keeping the results of a project that was in this folder and is gone",
    )
    command.set_defaults(command=prune)


def prune(
    config: Path | None,
    overrides: list[str],
    dry_run: bool,
    yes: bool,
    unfinished: bool,
    forget: list[Path],
) -> None:
    settings = settings_from(config, overrides)
    from stillhouse.graph.experiment import experiment_graph
    from stillhouse.plan.unused import describe_unused, disk_size
    from stillhouse.store.prune import Pruner, bytes_freed, is_costly

    graph = experiment_graph(settings)
    if not graph.experiment.store.is_dir():
        print(f"There is no store at {graph.experiment.store}, so nothing to free.")
        return
    pruner = Pruner(graph, forget, unfinished)
    unused = pruner.find()
    print(describe_unused(unused), flush=True)
    folders, spared = unused.folders, []
    if dry_run:
        return
    if folders and not yes and sys.stdin.isatty():
        print("Delete them? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            return
    elif unused.shared and not yes:
        spared = list(filter(is_costly, folders))
    freed = pruner.delete(folder for folder in folders if folder not in spared)
    if folders or freed:
        print(f"Freed {disk_size(freed)}.")
    if spared:
        print(
            f"Kept {disk_size(bytes_freed(spared))} of models, decoded text and crawls, which a "
            "project that is not listed may need. `--yes` deletes them too."
        )
