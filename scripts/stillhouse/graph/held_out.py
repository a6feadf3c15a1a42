"""The jobs that take a validation or test set from a corpus once, and go on with it from then."""

from pathlib import Path
from typing import Any

from stillhouse.config.sources import HeldOut
from stillhouse.corpus.folder import TEXT_FILE, lines_in
from stillhouse.corpus.kept_sets import KEPT_SETS, versions
from stillhouse.graph import stages
from stillhouse.graph.jobs import Graph


def add_held_out(
    graph: Graph,
    name: str,
    source: HeldOut,
    test: str | None,
    raw: Path,
    clean: list[Path],
    other_sets: list[Path],
) -> Path:
    """Add the job that makes a set from the files kept of it, and return its output.

    Until there are such files, another job draws them. Its output stands in for them with the same
    checksum, so the next run finds everything up to date.
    """
    place = KEPT_SETS / graph.experiment.name / name
    shared: dict[str, Any] = {
        "corpora": clean,
        "raw": raw,
        "size": source.size,
        "min_words": source.min_words,
        "test": test,
        "other_sets": other_sets,
        "keep_as": str(place),
    }

    def given(folders: list[Path]) -> list[Path]:
        return [graph.user_file("holdout", each, folder_allowed=True) for each in folders]

    if not (kept := given(versions(place))):
        earlier = given(_released(graph, name, source.size) + _of_other_experiments(name))
        kept = [graph.add(f"{name}.drawn", stages.draw_held_out(earlier=earlier, **shared))]
    return graph.add(name, stages.hold_out(earlier=kept, **shared))


def _released(graph: Graph, name: str, size: int) -> list[Path]:
    """List the sets that the first release left for this experiment, the newest first."""
    links = graph.folder.glob(f"work/read/{name.removeprefix('tests.')}.{'[0-9a-f]' * 10}")
    sets = [link for link in links if (link / TEXT_FILE).exists() and lines_in(link) == size]
    return sorted(sets, key=lambda link: link.lstat().st_mtime, reverse=True)


def _of_other_experiments(name: str) -> list[Path]:
    """List the project's kept sets of this name, which its models have not been trained on."""
    return [each for folder in sorted(KEPT_SETS.glob("*")) for each in versions(folder / name)]
