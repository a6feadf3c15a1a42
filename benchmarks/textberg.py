"""The Text+Berg articles, aligned by people, and Vecalign's strict F1 on them."""

import json
from collections.abc import Iterable, Sequence

from benchmarks.common import DATA
from stillhouse.text.lines import normalise, read_lines

Links = set[tuple[tuple[int, ...], ...]]
TESTS = [f"test{number}" for number in range(4)]


def texts(name: str) -> list[list[str]]:
    files = (DATA / f"textberg/{name}.{lang}" for lang in ("de", "fr"))
    return [list(map(normalise, read_lines(file))) for file in files]


def as_set(links: Iterable[Iterable[Iterable[int]]]) -> Links:
    return {tuple(map(tuple, link)) for link in links}


def truth(name: str) -> Links:
    lines = read_lines(DATA / f"textberg/{name}.defr")
    return as_set(map(json.loads, line.split(":")) for line in lines)


def strict_f1(found: Sequence[Links], true: Sequence[Links]) -> float:
    """Precision is over all links, and recall over those with both sides."""
    right = [link for ours, theirs in zip(found, true, strict=True) for link in ours & theirs]
    precision = len(right) / sum(map(len, found))
    recall = sum(map(all, right)) / sum(all(link) for links in true for link in links)
    return 2 * precision * recall / (precision + recall)
