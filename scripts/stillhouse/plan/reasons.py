"""Say why each model would be trained."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from stillhouse.cluster.requeue import checkpoints_in
from stillhouse.graph.jobs import Graph, Job
from stillhouse.store.claims import job_links, short_name
from stillhouse.store.lineage import Lineage, last_trained, lineages
from stillhouse.store.survey import Survey

_MOST_REASONS, _LONGEST_VALUE = 6, 60
_CONFIG_KEYS = {"shape": "model", "uses": "data", "rules": "clean"}  # by a stage's argument
_GONE = "its stored result, or one that it was made from, is gone or has changed"


def why_trained(graph: Graph, found: Survey) -> dict[Job, list[str]]:
    """Give the reasons for each model that the store does not have."""
    before, traced = last_trained(graph.folder), lineages(graph, found)
    unstored = {str(job): job for job in traced if not found.entries[job.path]}
    # The first release put a checksum after each link's name.
    linked = {each for link in job_links(graph.folder) for each in (link, link.with_suffix(""))}
    reasons = {}
    for job in unstored.values():
        if last := before.get(short_name(job.path)):
            why = _changes(last, traced[job], str(job), set(unstored)) or [_GONE]
        elif job.path in linked:
            why = ["it was trained by an earlier version, which did not record from what"]
        else:
            why = ["it is new"]
        if len(why) > _MOST_REASONS:
            why[_MOST_REASONS - 1 :] = [f"and {len(why) - _MOST_REASONS + 1} more changes"]
        if (place := found.places.get(job.path)) and checkpoints_in(place.with_suffix(".work")):
            why = ["it resumes from its checkpoint", *why]
        reasons[job] = why
    return reasons


def _changes(old: Lineage, new: Lineage, model: str, unstored: set[str]) -> list[str]:
    """List the differences between two lineages of a model, with its own settings first."""
    changes = [*_changed_steps(old, new, model), *_changed_files(old, new)]
    for title, identity in new["models"].items():
        if title in old["models"] and title in unstored:
            changes.append(f"it depends on {_name(title)}, which is trained again")
        elif old["models"].get(title, identity) != identity:
            changes.append(f"it depends on {_name(title)}, which has changed")
    other_steps = []  # they mostly follow from one of the changes, and are then no news
    for one, other, now in ((new, old, "now"), (old, new, "no longer")):
        models = (title for title in one["models"] if title not in other["models"])
        changes += [f"it {now} depends on {_name(title)}" for title in models]
        for title in (title for title in one["steps"] if title not in other["steps"]):
            if title.startswith("read "):
                changes.append(f"it {now} depends on the text {_name(title)}")
            else:
                other_steps.append(f"it {now} needs {title}")
    return changes or other_steps


def _changed_steps(old: Lineage, new: Lineage, model: str) -> Iterator[str]:
    """List the changed settings and versions, each once for all the jobs of a rule."""
    jobs_by_change = defaultdict(list)
    for title, step in new["steps"].items():
        if last := old["steps"].get(title):
            changes = list(_differences(last["settings"], step["settings"]))
            if last["version"] != step["version"]:
                changes.insert(0, f"stage version: {last['version']} -> {step['version']}")
            for change in changes:
                jobs_by_change[title.partition(" ")[0], change].append(title)
    for (_, change), (title, *others) in jobs_by_change.items():
        where = title + f" and {len(others)} more" * bool(others)
        yield change if title == model else f"{change} (in {where})"


def _changed_files(old: Lineage, new: Lineage) -> Iterator[str]:
    """List the files whose content has changed, come or gone. A new name alone is no change."""
    for name, checksum in new["files"].items():
        if name in old["files"]:
            if old["files"][name] not in (checksum, None):
                yield f"{name} has changed"
        elif checksum not in old["files"].values():
            yield f"it now reads {name}"
    for name, checksum in old["files"].items():
        if name not in new["files"] and checksum not in new["files"].values():
            yield f"it no longer reads {name}"


def _name(title: str) -> str:
    return title.partition(" ")[2]


def _differences(old: Any, new: Any, key: str = "") -> Iterator[str]:
    """List the settings that differ, each by its dotted key."""
    if isinstance(old, list) and isinstance(new, list) and any(isinstance(e, dict) for e in new):
        if len(old) != len(new):
            yield f"{key}: {len(old)} -> {len(new)} entries"
            return
        old, new = dict(enumerate(old)), dict(enumerate(new))
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old | new:
            inner = f"{key}.{name}" if key else str(_CONFIG_KEYS.get(name, name))
            yield from _differences(old.get(name), new.get(name), inner)
    elif old != new:
        yield f"{key}: {_shown(old)} -> {_shown(new)}"


def _shown(value: object) -> str:
    text = "unset" if value is None else value if isinstance(value, str) else json.dumps(value)
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}..."
