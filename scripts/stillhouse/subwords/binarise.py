"""Encode a corpus into fairseq's memory-mapped datasets, one for each language."""

from contextlib import ExitStack
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from stillhouse.config.recipe import MAX_PIECES
from stillhouse.corpus.folder import langs_of, lines_in, rows_of
from stillhouse.corpus.funnel import Funnel
from stillhouse.runtime.hardware import Compute
from stillhouse.runtime.progress import track
from stillhouse.subwords.ids import write_index
from stillhouse.subwords.vocabulary import EOS, MODEL_FILE, Vocabulary
from stillhouse.text.lines import batched


def binarise(out: Path, corpus: Path, subwords: Path, compute: Compute) -> None:
    """Write `LANG.bin` and `LANG.idx`, dropping pairs too long to train on."""
    vocabulary = Vocabulary(subwords / MODEL_FILE, compute.threads)
    dtype = np.dtype(np.uint16 if len(vocabulary) < 2**16 else np.int32)
    langs, funnel = langs_of(corpus), Funnel()
    sizes: list[list[NDArray[np.int32]]] = [[np.empty(0, np.int32)] for _ in langs]
    with ExitStack() as stack:
        files = [stack.enter_context((out / f"{lang}.bin").open("wb")) for lang in langs]
        for rows in batched(track(rows_of(corpus), total=lines_in(corpus)), 10_000):
            sides = [vocabulary.ids(side) for side in zip(*rows, strict=True)]
            lengths = np.array([list(map(len, side)) for side in sides], np.int32) + 1
            fits = lengths.max(axis=0) < MAX_PIECES  # one to spare for the tag
            funnel.count("too many pieces", int((~fits).sum()))
            funnel.count(None, int(fits.sum()))
            for side, length, file, kept in zip(sides, lengths, files, sizes, strict=True):
                ids = np.fromiter(chain.from_iterable(side), dtype)
                ids = np.insert(ids, np.cumsum(length - 1), EOS)
                file.write(ids[np.repeat(fits, length)].tobytes())
                kept.append(length[fits])
    for lang, kept in zip(langs, sizes, strict=True):
        write_index(out / f"{lang}.idx", np.concatenate(kept), dtype)
    funnel.save(out)
