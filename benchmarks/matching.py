"""Matching the handbook's pages by their content alone, without a model."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks import handbook
from benchmarks.common import Row, fresh_folder, row, stillhouse, timed
from stillhouse.runtime.digests import json_sha256
from stillhouse.text.lines import read_rows


def by_content(lang: str, folder: Path) -> Iterator[Row]:
    """The pages under names that say nothing, a third of them without a partner."""
    pages, origins = folder / f"pages.{lang}", {}
    pages.mkdir()
    for number, name in enumerate(handbook.NAMES):
        for side in [("en",), (lang,), ("en", lang), ("en", lang)][number % 4]:
            origins[hidden := f"/{json_sha256([side, name])[:12]}.html"] = name
            shutil.copy(handbook.ROOT / handbook.FOLDERS[side] / name, f"{pages}{hidden}")
    timed(stillhouse("crawl", pages, "--langs", "en", lang, "--out", folder / "out", "--fast"))
    matched = {(origins[a], origins[b]) for a, b in read_rows(folder / "out/urls.tsv")}
    right = sum(one == other for one, other in matched)
    yield row(f"en-{lang}, right pairs of pages", "pages", right)
    yield row(f"en-{lang}, wrong ones", "pages", len(matched) - right)


def measure() -> list[Row]:
    folder = fresh_folder("matching")
    return [*by_content("de", folder), *by_content("ja", folder)]
