"""What each model was made from, so that `plan` can say why it would be trained again.

A key is a checksum, and does not tell what has changed. Each run writes down the lineages.
"""

import json
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypedDict

from stillhouse.corpus.kept_sets import KEPT_SETS
from stillhouse.graph import stages
from stillhouse.graph.jobs import Graph, Job
from stillhouse.runtime.digests import json_sha256
from stillhouse.runtime.paths import RESOURCES
from stillhouse.store.entries import write_json
from stillhouse.store.keys import keyed_settings
from stillhouse.store.survey import Survey


class Step(TypedDict):
    """What a job's key has of the job itself."""

    version: int
    settings: dict[str, Any]


class Lineage(TypedDict):
    """All that leads to a model, back to the user's files and to other models."""

    steps: dict[str, Step]  # by the job's title, with the model's own first
    files: dict[str, str | None]  # each one's checksum, unless it has yet to be written
    models: dict[str, str]  # a checksum of each one's own lineage


def lineages(graph: Graph, found: Survey) -> dict[Job, Lineage]:
    """Trace each model of a whole run."""
    traced: dict[Job, Lineage] = {}
    step = cache(lambda job: Step(version=job.stage.version, settings=keyed_settings(job)))
    identity = cache(lambda model: json_sha256(_content(traced[model])))
    for model in (job for job in graph.needed if job.trains):
        lineage = traced[model] = Lineage(steps={str(model): step(model)}, files={}, models={})
        for job in (visited := [model]):
            for path in (*job.paths(), *(RESOURCES / name for name in job.stage.resources)):
                if not (maker := graph.jobs.get(path)):
                    name = path.name if path.is_relative_to(RESOURCES) else str(path)
                    lineage["files"][name] = found.checksum(path) if path.exists() else None
                elif maker.stage == stages.draw_held_out:  # later runs read the set from there
                    lineage["files"][maker.settings["keep_as"]] = None
                elif maker.trains:
                    lineage["models"][str(maker)] = identity(maker)
                elif str(maker) not in lineage["steps"]:
                    lineage["steps"][str(maker)] = step(maker)
                    visited.append(maker)
    return traced


def last_trained(folder: Path) -> dict[str, Lineage]:
    """Give the lineage of each model, by its output, as it was when that was last in place."""
    with suppress(FileNotFoundError, ValueError):
        record = json.loads(_file(folder).read_text())
        # A run removes the links that are out of date. So any that exists is as that run planned.
        planned = record["planned"].items()
        linked = {name: each for name, each in planned if (folder / "work" / name).is_symlink()}
        return dict(record["earlier"] | linked)
    return {}


def record_lineages(graph: Graph, found: Survey, earlier: dict[str, Lineage]) -> None:
    """Write down the models of a run that has just removed its outdated links."""
    planned = {f"{job.rule}/{job.name}": each for job, each in lineages(graph, found).items()}
    earlier = {name: each for name, each in earlier.items() if name in planned}
    write_json(_file(graph.folder), {"planned": planned, "earlier": earlier})


def _content(lineage: Lineage) -> list[object]:
    """Give a lineage without its names, and without the held-out sets that its run may draw."""
    files = [sha for name, sha in lineage["files"].items() if KEPT_SETS not in Path(name).parents]
    return [list(lineage["steps"].values()), files, list(lineage["models"].values())]


def _file(folder: Path) -> Path:
    return folder / "work/.lineage.json"
