"""Write a run's corpora as the `data-bin` folders that fairseq's translation task reads."""

import math
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import stillhouse.plugins  # noqa: F401

# isort: split
import numpy as np
from fairseq.data import Dictionary
from numpy.typing import NDArray

from stillhouse.config.recipe import Part
from stillhouse.plugins.mixture import Mixture, Sides
from stillhouse.subwords.ids import write_index
from stillhouse.subwords.vocabulary import DICTIONARY_FILE, UNK, dictionary_file
from stillhouse.train.run import Run

_BLOCK_LINES = 100_000
_MOST_FOLDERS = 100


class DataBin:
    """Holds a run's training and validation text under fairseq's names and ids.

    A corpus with a ratio or a weight gives other lines in each epoch. fairseq reads one folder in
    each epoch, in turn, so there are several. They share the ids, and differ in their index.
    """

    def __init__(self, run: Run) -> None:
        self._run, self._root = run, run.work / "data-bin"
        self._subwords = Dictionary.load(str(run.subwords / DICTIONARY_FILE))
        self._langs = {"source": run.source, "target": run.target}
        self.train = self._mixture(run.parts)
        self._as_stored = self.train.draws == self.train.part_sizes
        turns = max(
            n / drawn for n, drawn in zip(self.train.part_sizes, self.train.draws, strict=True)
        )
        self._epochs = range(1, min(math.ceil(turns), _MOST_FOLDERS) + 1)
        self.folders = [self._root / f"epoch{epoch}" for epoch in self._epochs]

    def write(self, joined: bool) -> None:
        """Write the folders, unless an earlier attempt has.

        With `joined`, or with several directions, all languages have one dictionary.
        """
        if self._root.exists():
            return
        partial = self._root.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        folders = [partial / folder.name for folder in self.folders]
        for folder in folders:
            folder.mkdir(parents=True)
        valid = self._mixture(self._run.valid_parts())
        dictionaries = self._dictionaries(joined or bool(self._run.directions))
        for pair in self._run.pairs:
            for lang, dictionary in zip(pair, dictionaries.values(), strict=True):
                dictionary.save(str(folders[0] / dictionary_file(lang)))
        for side, dictionary in dictionaries.items():
            lang = self._langs[side]
            dtype = np.uint16 if len(dictionary) < 2**16 else np.int32
            ids = np.array(list(map(dictionary.index, self._subwords.symbols)), dtype)
            name = f"{self._run.source}-{self._run.target}.{lang}"
            sizes = _write_ids(folders[0] / f"valid.{name}.bin", valid, side, ids)
            write_index(folders[0] / f"valid.{name}.idx", sizes, ids.dtype)
            sizes = _write_ids(folders[0] / f"train.{name}.bin", self.train, side, ids)
            for epoch, folder in zip(self._epochs, folders, strict=True):
                lines = None if self._as_stored else self.train.drawn(epoch)
                write_index(folder / f"train.{name}.idx", sizes, ids.dtype, lines)
                if epoch > 1:
                    (folder / f"train.{name}.bin").symlink_to(f"../epoch1/train.{name}.bin")
        partial.rename(self._root)

    def _mixture(self, parts: list[Part]) -> Mixture:
        run = self._run
        langs = run.source, run.target
        return Mixture(parts, langs, self._subwords, run.seed, run.training.temperature)

    def _dictionaries(self, joined: bool) -> dict[str, Dictionary]:
        """Take the starting point's dictionaries, or count them as `fairseq-preprocess` does."""
        if init := self._run.init:
            files = {side: init / dictionary_file(lang) for side, lang in self._langs.items()}
            return {side: Dictionary.load(str(file)) for side, file in files.items()}
        counts = {side: np.zeros(len(self._subwords), np.int64) for side in self._langs}
        for block in _blocks(self.train):
            for side, lines in block.items():
                counts[side] += np.bincount(lines.values, minlength=len(self._subwords))
        both = counts["source"] + counts["target"]
        return {side: self._counted(both if joined else each) for side, each in counts.items()}

    def _counted(self, counts: NDArray[np.int64]) -> Dictionary:
        dictionary = Dictionary()
        for number in np.flatnonzero(counts[UNK + 1 :]) + UNK + 1:
            dictionary.add_symbol(self._subwords[number], int(counts[number]))
        dictionary.finalize()
        return dictionary


def _blocks(mixture: Mixture) -> Iterator[Sides]:
    count = sum(mixture.part_sizes)
    for start in range(0, count, _BLOCK_LINES):
        yield mixture.stored(np.arange(start, min(start + _BLOCK_LINES, count)))


def _write_ids(path: Path, mixture: Mixture, side: str, ids: NDArray[Any]) -> NDArray[np.int32]:
    """Write one side of all a mixture's lines, with `ids` in place of ours. Return their sizes."""
    with path.open("wb") as file:
        for block in _blocks(mixture):
            file.write(ids[block[side].values].tobytes())
    return (mixture.source_sizes if side == "source" else mixture.target_sizes).astype(np.int32)
