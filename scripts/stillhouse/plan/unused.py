"""Describe what `stillhouse prune` would delete, and what it keeps."""

import time
from itertools import groupby
from pathlib import Path

from tabulate import tabulate

from stillhouse.graph import stages
from stillhouse.graph.jobs import Stage
from stillhouse.store.prune import Unused, bytes_freed

_RULES = {each.name: each.rule for each in vars(stages).values() if isinstance(each, Stage)}
_LISTED_SINGLY = ("train", "finetune", "crawl")


def describe_unused(unused: Unused) -> str:
    """Tabulate the unused entries by step, and say who uses the store."""
    lines = [f"The store {unused.store.root} keeps the results of:"]
    lines += [f"  {_shown(folder)}" for folder in unused.experiments]
    for folder in unused.missing:
        lines.append(
            f"{folder} is out of reach, so all that it used is kept. If it has been deleted, "
            f"or has run again where it is now, pass `--forget {folder}`."
        )
    if unused.shared:
        lines.append("A copy of a project is not on this list until it has run once.")
    if unused.unfinished:
        lines.append(
            f"Kept: {disk_size(bytes_freed(unused.unfinished))} from jobs that did not finish "
            "before their settings changed. `--unfinished` deletes it."
        )
    lines += [
        f"Kept: {_shown(folder)}, as not all that is in it was written by its job."
        for folder in unused.touched
    ]
    if not unused.folders:
        return "\n".join([*lines, "", "Nothing is unused."])
    groups = {
        label: list(each) for label, each in groupby(sorted(unused.folders, key=_label), _label)
    }
    rows = [
        [label, len(folders), disk_size(bytes_freed(folders))]
        for label, folders in (groups | {"total": unused.folders}).items()
    ]
    table = tabulate(rows, ["unused", "entries", "disk"], colalign=("left", "right", "right"))
    return "\n".join([*lines, "", table])


def disk_size(count: int) -> str:
    """Write a number of bytes in the unit that suits it."""
    unit, size = ("GB", 1e9) if count >= 1e9 else ("MB", 1e6) if count >= 1e6 else ("kB", 1e3)
    return f"{count / size:,.1f} {unit}"


def _label(folder: Path) -> str:
    """Name a folder's row in the table. Each model and each crawl has its own."""
    rule = _RULES.get(folder.parent.name, folder.parent.name)
    if folder.suffix == ".work":
        return f"{rule}, left by stopped jobs"
    if rule not in _LISTED_SINGLY:
        return rule
    made = time.strftime("%Y-%m-%d %H:%M", time.localtime(folder.stat().st_mtime))
    return f"{rule} {folder.name[:8]}{folder.suffix} of {made}"


def _shown(folder: Path) -> Path:
    return folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder
