"""Translate a corpus in shards, and merge them into synthetic pairs."""

import json
import math
from array import array
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from stillhouse.corpus.folder import column_of, langs_of, rows_of, shard_lines, write_corpus
from stillhouse.corpus.funnel import Funnel
from stillhouse.decode.engine import Search
from stillhouse.decode.translation import Translation, Verdict
from stillhouse.decode.translator import Translator
from stillhouse.errors import UserError
from stillhouse.runtime.hardware import Compute
from stillhouse.runtime.progress import track
from stillhouse.text.lines import Row, aligned, batched, read_lines, write_rows

_OUTPUT_FILE = "translations.zst"
_SCORES_FILE = "scores.float32"
_SHARD_FILE = "shard.json"
_FAILED = "\x01"


def decode_shard(
    out: Path,
    corpus: Path,
    model: Path,
    shard: int,
    shards: int,
    beam: int,
    compute: Compute,
    sample: int | None = None,
    samples: int = 1,
    closest: bool = False,
    scores: bool = False,
) -> None:
    """Translate a shard, and write a row of translations for each line.

    An unfinished one is empty, and one that fails the guards' check is a control character.
    """
    threads = compute.threads if sample is None else 1  # or the draws would depend on timing
    gpus = compute.processes
    translator = Translator(model, beam, threads, compute.gpu, paragraphs=False, gpus=gpus)
    info = translator.info
    search = Search(beam, sample, beam if closest else samples, scores, info.iterations)
    translator.seed(shard + 1)
    span, langs, kept = shard_lines(corpus, shard, shards), langs_of(corpus), array("f")
    column = langs.index(info.source)

    def rows() -> Iterator[Row]:
        wanted = islice(rows_of(corpus), span.start, span.stop)
        for block in batched(wanted, 50_000 if compute.gpu else 5000):
            ranks = translator.candidates([row[column] for row in block], search)
            for row, *candidates in zip(block, *ranks, strict=True):
                candidates = [_closest(candidates, row[1 - column])] if closest else candidates
                kept.extend(
                    each.score if _is_sound(each) else math.nan for each in candidates if scores
                )
                yield list(map(_cell, candidates))

    write_rows(out / _OUTPUT_FILE, track(rows(), total=len(span)))
    if scores:
        (out / _SCORES_FILE).write_bytes(kept.tobytes())
    (out / _SHARD_FILE).write_text(json.dumps({"shard": shard, "lang": info.target}))


def _is_sound(translation: Translation) -> bool:
    return translation.finished and translation.verdict < Verdict.FORCED


def _cell(translation: Translation) -> str:
    return translation.text if _is_sound(translation) else _FAILED * translation.finished


def _closest(candidates: list[Translation], reference: str) -> Translation:
    """Choose the hypothesis nearest the reference: sequence-level interpolation.

    See Kim and Rush (2016).
    """
    from sacrebleu import sentence_chrf

    return max(
        candidates, key=lambda each: (_is_sound(each), sentence_chrf(each.text, [reference]).score)
    )


def merge_shards(out: Path, corpus: Path, shards: list[Path], drop_worst: float = 0) -> None:
    """Pair each real line with its translations. Columns are named by language, not by role."""
    info = {folder: json.loads((folder / _SHARD_FILE).read_text()) for folder in shards}
    ordered = sorted(shards, key=lambda folder: info[folder]["shard"])
    if [info[folder]["shard"] for folder in ordered] != list(range(len(shards))):
        raise UserError(f"a shard of {corpus} is missing")
    made = info[shards[0]]["lang"]
    (given,) = (lang for lang in langs_of(corpus) if lang != made)
    real, funnel, worst = column_of(corpus, given), Funnel(), iter(list[bool]())
    if drop_worst:
        scores = np.concatenate([np.fromfile(f / _SCORES_FILE, np.float32) for f in ordered])
        worst = iter(scores < np.nanquantile(scores, drop_worst))

    def pairs() -> Iterator[Row]:
        for number, folder in enumerate(ordered):
            lines = islice(real, len(shard_lines(corpus, number, len(shards))))
            names = [f"shard {number} of {corpus}", str(folder)]
            for line, row in aligned([lines, read_lines(folder / _OUTPUT_FILE)], names):
                for text in row.split("\t"):
                    if next(worst, False):
                        funnel.drop("low score", (line, text))
                        continue
                    if text == _FAILED:
                        funnel.drop("lost a number, placeholder or tag", (line,))
                        continue
                    funnel.count(None if text else "unfinished translation")
                    if text:
                        yield line, text

    write_corpus(out, [given, made], pairs())
    funnel.save(out)
