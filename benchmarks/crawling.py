"""`stillhouse crawl` on Debian's handbook: are the pairs right, and are they all there?"""

import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks import handbook
from benchmarks.common import Row, fresh_folder, one_core, row, stillhouse, timed
from stillhouse import shared_models
from stillhouse.digests import json_sha256
from stillhouse.text import read_rows

NAMES = sorted(page.name for page in (handbook.ROOT / "en-US").glob("*.html"))


def by_url(url: str, lang: str, out: Path) -> Iterator[Row]:
    command = stillhouse("crawl", url, "--langs", "en", lang, "--out", out, "--delay=0")
    for mode, options in (("without a model", ["--fast"]), ("with the encoder", [])):
        shutil.rmtree(out, ignore_errors=True)
        seconds = timed([*command, *options]).processor_seconds
        precision, recall = handbook.precision_and_recall(handbook.pairs_in(out), lang, NAMES)
        yield row(f"en-{lang} {mode}, precision", "%", 100 * precision)
        yield row(f"en-{lang} {mode}, recall", "%", 100 * recall)
        yield row(f"en-{lang} {mode}, whole command", "s", seconds)


def by_content(lang: str, folder: Path) -> Iterator[Row]:
    """The pages under names that say nothing, a third of them without a partner."""
    pages, origins = folder / f"pages.{lang}", {}
    pages.mkdir()
    for number, name in enumerate(NAMES):
        for side in [("en",), (lang,), ("en", lang), ("en", lang)][number % 4]:
            origins[hidden := f"/{json_sha256([side, name])[:12]}.html"] = name
            shutil.copy(handbook.ROOT / handbook.FOLDERS[side] / name, f"{pages}{hidden}")
    timed(stillhouse("crawl", pages, "--langs", "en", lang, "--out", folder / "out", "--fast"))
    matched = {(origins[a], origins[b]) for a, b in read_rows(folder / "out/urls.tsv")}
    right = sum(one == other for one, other in matched)
    yield row(f"en-{lang} by content without a model, right pairs of pages", "pages", right)
    yield row(f"en-{lang} by content without a model, wrong ones", "pages", len(matched) - right)


def measure() -> list[Row]:
    folder, rows = fresh_folder("crawling"), list[Row]()
    shared_models.encoder()
    with handbook.served() as url, one_core():
        for lang in ("de", "ja"):
            rows += [*by_url(url, lang, folder / "out"), *by_content(lang, folder)]
    return rows
