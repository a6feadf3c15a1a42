"""`stillhouse crawl` on Debian's handbook: are the pairs right, and are they all there?"""

import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks import handbook
from benchmarks.common import Row, fresh_folder, one_core, row, stillhouse, timed
from stillhouse.cli import cached_models


def by_url(url: str, lang: str, out: Path) -> Iterator[Row]:
    command = stillhouse("crawl", url, "--langs", "en", lang, "--out", out, "--delay=0")
    for mode, options in (("without a model", ["--fast"]), ("with the encoder", [])):
        shutil.rmtree(out, ignore_errors=True)
        seconds = timed([*command, *options]).processor_seconds
        precision, recall = handbook.precision_and_recall(
            handbook.pairs_in(out), lang, handbook.NAMES
        )
        yield row(f"en-{lang} {mode}, precision", "%", 100 * precision)
        yield row(f"en-{lang} {mode}, recall", "%", 100 * recall)
        yield row(f"en-{lang} {mode}, whole command", "s", seconds)


def measure() -> list[Row]:
    folder, rows = fresh_folder("crawling"), list[Row]()
    cached_models.encoder()
    with handbook.served() as url, one_core():
        for lang in ("de", "ja"):
            rows += by_url(url, lang, folder / "out")
    return rows
