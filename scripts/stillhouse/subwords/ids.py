"""Lines of subword ids, in the `.bin` and `.idx` files of fairseq's memory-mapped datasets."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

_MAGIC, _HEADER = b"MMIDIDX\0\0", struct.Struct("<9sQBQ")  # then version, type and lines
# As in fairseq/data/indexed_dataset.py.
_DTYPE_CODES: dict[np.dtype[Any], int] = {np.dtype(np.uint16): 8, np.dtype(np.int32): 4}

Numbers = NDArray[np.integer[Any]]


def write_index(
    path: Path, sizes: NDArray[np.int32], dtype: np.dtype[np.generic], lines: Numbers | None = None
) -> None:
    """Write the `.idx` file for lines of these sizes. With `lines`, it lists only those."""
    # fairseq's own builder takes one tensor a sentence and would import torch into this job.
    starts = (np.cumsum(sizes, dtype=np.int64) - sizes) * dtype.itemsize
    if lines is not None:
        sizes, starts = sizes[lines], starts[lines]
    with path.open("wb") as index:
        index.write(_HEADER.pack(_MAGIC, 1, _DTYPE_CODES[dtype], len(sizes)))
        index.write(sizes.tobytes())
        index.write(starts.tobytes())


def _index(folder: Path, name: str) -> tuple[np.dtype[Any], Numbers, Numbers]:
    """The type of the ids, each line's length, and the byte at which it starts."""
    index = np.memmap(folder / f"{name}.idx", mode="r")
    *_, code, count = _HEADER.unpack_from(index.data)
    sizes = np.frombuffer(index, np.int32, count, _HEADER.size)
    starts = np.frombuffer(index, np.int64, count, _HEADER.size + sizes.nbytes)
    return (
        next(dtype for dtype, its_code in _DTYPE_CODES.items() if its_code == code),
        sizes,
        starts,
    )


def read_ids(folder: Path, lang: str) -> Iterator[NDArray[np.int32]]:
    """Yield each line of a binarised corpus in turn, with its end of sentence."""
    dtype, sizes, _ = _index(folder, lang)
    with (folder / f"{lang}.bin").open("rb") as file:
        for size in sizes:
            yield np.frombuffer(file.read(size * dtype.itemsize), dtype)


class IdLines:
    """Reads any lines of a binarised corpus, without the torch calls of fairseq's reader."""

    def __init__(self, folder: Path, name: str) -> None:
        dtype, self.sizes, self._bytes_before = _index(folder, name)
        self._ids = np.asarray(np.memmap(folder / f"{name}.bin", dtype, "r"))

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, line: int) -> Numbers:
        start = self._bytes_before[line] // self._ids.itemsize
        return self._ids[start : start + self.sizes[line]]

    def joined(self, lines: Numbers) -> Numbers:
        """Return the ids of these lines, one line after another."""
        sizes, starts = self.sizes[lines], self._bytes_before[lines] // self._ids.itemsize
        moves = np.repeat(starts - (sizes.cumsum() - sizes), sizes)
        return np.asarray(self._ids[moves + np.arange(len(moves))])
