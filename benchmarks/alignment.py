"""Sentence alignment on Text+Berg, its speed against Bertalign's embedding, and mining."""

import json
import random
from collections.abc import Iterator
from pathlib import Path

from benchmarks import textberg
from benchmarks.common import (
    DATA,
    Row,
    Timed,
    fresh_folder,
    news,
    one_core,
    peer,
    row,
    stillhouse,
    timed,
)
from stillhouse.cli import cached_models
from stillhouse.config.cleaning import DEFAULT_ENCODER
from stillhouse.text.lines import read_lines, write_lines

TIMED_ARTICLE = "test2"
EMBED_RUNS = f"""
import sys, time
from sentence_transformers import SentenceTransformer
model, started = SentenceTransformer({DEFAULT_ENCODER!r}, device="cpu"), time.process_time()
for name in sys.argv[1:]:
    lines = [line.strip() for line in open(name)]
    runs = [lines[n : n + k] for k in range(1, 5) for n in range(len(lines) - k + 1)]
    model.encode(list(map(" ".join, runs)))
print(time.process_time() - started)
"""


def links(files: list[Path], out: Path, *options: str) -> tuple[textberg.Links, Timed]:
    ran = timed(stillhouse("align", *files, "--langs", "de", "fr", "--links", *options), stdout=out)
    return textberg.as_set(map(json.loads, line.split(":")) for line in read_lines(out)), ran


def article(name: str) -> list[Path]:
    return [DATA / f"textberg/{name}.{lang}" for lang in ("de", "fr")]


def on_text_berg(folder: Path) -> Iterator[Row]:
    truths = list(map(textberg.truth, textberg.TESTS))
    fast = [links(article(name), folder / "links", "--fast")[0] for name in textberg.TESTS]
    runs = {name: links(article(name), folder / "links") for name in textberg.TESTS}
    yield row(
        "Text+Berg, strict F1", "F1", textberg.strict_f1([r[0] for r in runs.values()], truths)
    )
    yield row("The same without a model", "F1", textberg.strict_f1(fast, truths))
    python = peer("sentence-transformers==6.3.0") / "python"
    timed(
        [str(python), "-c", EMBED_RUNS, *map(str, article(TIMED_ARTICLE))], stdout=folder / "took"
    )
    ours, theirs = runs[TIMED_ARTICLE][1].processor_seconds, float((folder / "took").read_text())
    yield row("Whole command, 195 lines, against embedding their runs", "s", ours, theirs)


def growth(folder: Path) -> Iterator[Row]:
    files = [folder / lang for lang in ("deu", "eng")]
    for count in (3000, 30_000):
        for file in files:
            write_lines(file, news(file.name)[:count])
        found, ran = links(files, folder / "links", "--fast")
        yield row(f"Without a model, {count:,} lines a side", "s", ran.processor_seconds)
        yield row(f"Its peak memory, {count:,} lines", "MB", ran.megabytes)
        yield row(
            f"Its right links, {count:,} lines", "%", 100 * sum(a == b for a, b in found) / count
        )


def mining(folder: Path, lines: int = 300, shared: int = 100) -> Iterator[Row]:
    """News in two languages, shuffled, of which a third has its translation on the other side."""
    numbers = random.Random(0).sample(range(1997), 2 * lines - shared)
    sides, files = [numbers[:lines], sorted(numbers[-lines:])], [folder / "deu", folder / "fra"]
    for file, side in zip(files, sides, strict=True):
        text = list(read_lines(DATA / f"ntrex/newstest2019-ref.{file.name}.txt"))
        write_lines(file, (text[number] for number in side))
    found = links(files, folder / "links", "--mine")[0]
    right = sum(sides[0][one] == sides[1][other] for (one,), (other,) in found)
    yield row("Mining, precision", "%", 100 * right / len(found))
    yield row("Mining, recall", "%", 100 * right / shared)


def measure() -> list[Row]:
    folder = fresh_folder("alignment")
    cached_models.encoder()
    with one_core():
        return [*on_text_berg(folder), *growth(folder), *mining(folder)]
