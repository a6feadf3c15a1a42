"""Translate a corpus in shards, and merge them into synthetic pairs."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from stillhouse.corpus.folder import TEXT_FILE, langs_of, shard_lines, write_corpus
from stillhouse.corpus.funnel import Funnel
from stillhouse.decode.translator import Translator
from stillhouse.errors import UserError
from stillhouse.hardware import Compute
from stillhouse.progress import track
from stillhouse.text import Row, aligned, batched, read_lines, write_lines

_OUTPUT_FILE = "translations.zst"
_SHARD_FILE = "shard.json"


def decode_shard(
    out: Path, corpus: Path, model: Path, shard: int, shards: int, beam: int, compute: Compute
) -> None:
    """Write one line for each of the shard's lines. An unfinished translation is left empty."""
    translator = Translator(model, beam, compute.threads, compute.gpu)
    span = shard_lines(corpus, shard, shards)
    lines = islice(read_lines(corpus / TEXT_FILE), span.start, span.stop)
    blocks = batched(lines, 50_000 if compute.gpu else 5000)
    found = (line for block in blocks for line in translator.translations(block))
    texts = (line.text if line.finished else "" for line in track(found, total=len(span)))
    write_lines(out / _OUTPUT_FILE, texts)
    (out / _SHARD_FILE).write_text(json.dumps({"shard": shard, "lang": translator.about.target}))


def merge_shards(out: Path, corpus: Path, shards: list[Path]) -> None:
    """Pair each real line with its translation. Columns are named by language, not by role."""
    about = {folder: json.loads((folder / _SHARD_FILE).read_text()) for folder in shards}
    ordered = sorted(shards, key=lambda folder: about[folder]["shard"])
    if [about[folder]["shard"] for folder in ordered] != list(range(len(shards))):
        raise UserError(f"a shard of {corpus} is missing")
    real, funnel = read_lines(corpus / TEXT_FILE), Funnel()

    def pairs() -> Iterator[Row]:
        for number, folder in enumerate(ordered):
            lines = islice(real, len(shard_lines(corpus, number, len(shards))))
            names = [f"shard {number} of {corpus}", str(folder)]
            for row in aligned([lines, read_lines(folder / _OUTPUT_FILE)], names):
                funnel.count(None if row[1] else "unfinished translation")
                if row[1]:
                    yield row

    write_corpus(out, [*langs_of(corpus), about[shards[0]]["lang"]], pairs())
    funnel.save(out)
