"""The one place that reads and writes lines. Text is UTF-8, and only LF ends a line."""

import codecs
import heapq
import os
import random
import re
import sys
import unicodedata
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from contextlib import contextmanager
from io import BufferedIOBase, BytesIO
from itertools import chain, islice, zip_longest
from lzma import LZMAError
from pathlib import Path
from typing import TypeVar, cast

from xopen import xopen

from stillhouse.errors import UserError

if sys.version_info >= (3, 14):
    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError

T = TypeVar("T")
Row = Sequence[str]

MAX_LINE_BYTES = 10_000_000
_BLOCK_BYTES = 2**20
_BOM = "\ufeff"
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ufeff]")
_SPACE_RUNS = re.compile("  +")

DAMAGED = "\ufdd0"  # a noncharacter, in place of bytes that are not UTF-8
MARK_DAMAGE = "stillhouse.mark_damage"  # the `errors` of a decoder that puts it there
codecs.register_error(MARK_DAMAGE, lambda error: (DAMAGED, cast(UnicodeDecodeError, error).end))


def without_controls(line: str) -> str:
    """Put spaces in place of tabs and of anything that some tool takes for a line end."""
    return line if line.isprintable() else _CONTROLS.sub(" ", line)


def normalise(line: str) -> str:
    """Return the line in NFC, with control characters as spaces and runs of spaces as one."""
    line = without_controls(line)
    if "  " in line:
        line = _SPACE_RUNS.sub(" ", line)
    return unicodedata.normalize("NFC", line.strip())


def line_blocks(
    stream: BufferedIOBase, name: str, on_damage: Callable[[str], None] | None = None
) -> Iterator[list[str]]:
    """Yield whole lines as they arrive, without line ends or a byte-order mark.

    A byte that is not UTF-8 is an error, after the lines before it. With `on_damage`, that
    function is told the place instead, and the byte becomes `DAMAGED`.
    """
    done, rest, only_cr = 0, b"", False
    for chunk in chain(_chunks(stream, name), [b""]):
        whole, end, rest = (rest + chunk).rpartition(b"\n") if chunk else (rest, rest, b"")
        if end:
            lines, damaged = _decode(whole)
            if not done:
                lines[0] = lines[0].removeprefix(_BOM)
                if lines[0].count("\0") > max(1, len(lines[0]) // 3):
                    raise UserError(f"{name}, line 1: looks like UTF-16; save the file as UTF-8")
                only_cr = lines[0].count("\r") > 1 and not any(lines[1:])
            elif only_cr:
                only_cr = not any(lines)
            if damaged is not None:
                problem = f"{name}, line {done + damaged + 1}: not UTF-8; save the file as UTF-8"
                if not on_damage:
                    yield from [lines[:damaged]] if damaged else []
                    raise UserError(problem)
                on_damage(problem)
            done += len(lines)
            yield lines
        if len(rest) > MAX_LINE_BYTES:
            if only_cr := not done and rest.count(b"\r") > 1:
                break
            raise UserError(f"{name}, line {done + 1}: longer than {MAX_LINE_BYTES:,} bytes")
    if only_cr:
        raise UserError(f"{name}: its lines end in CR alone; save it with LF or CRLF line ends")


def _chunks(stream: BufferedIOBase, name: str) -> Iterator[bytes]:
    """Yield UTF-8 bytes. A stream that declares UTF-16 by its byte-order mark is converted."""
    chunks = iter(lambda: stream.read1(_BLOCK_BYTES), b"")
    first = next(chunks, b"")
    whole: Iterator[bytes] = chain([first], chunks) if first else iter([])
    if first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        whole = map(str.encode, codecs.iterdecode(whole, "utf-16"))
    try:
        yield from whole
    except UnicodeError:
        raise UserError(f"{name}: begins as UTF-16 and does not go on so") from None


def _decode(block: bytes) -> tuple[list[str], int | None]:
    """Return the lines, and the index of the first that is not UTF-8."""
    try:
        text, damaged = block.decode(), None
    except UnicodeDecodeError as error:
        text, damaged = block.decode(errors=MARK_DAMAGE), block.count(b"\n", 0, error.start)
    return text.replace("\r\n", "\n").removesuffix("\r").split("\n"), damaged


@contextmanager
def opened(path: Path, name: str) -> Iterator[BufferedIOBase]:
    """Open a plain, gz, bz2, xz or zst file for reading bytes. Errors call the file `name`."""
    try:
        empty = path.is_file() and not path.stat().st_size  # no lines compress to no bytes
        with BytesIO() if empty else xopen(path, "rb", threads=0) as stream:
            yield cast(BufferedIOBase, stream)
    except (OSError, EOFError, LZMAError, ZstdError, zlib.error) as error:
        raise UserError(f"{name}: {getattr(error, 'strerror', None) or error}") from None


def read_lines(
    path: Path, name: str | None = None, on_damage: Callable[[str], None] | None = None
) -> Iterator[str]:
    with opened(path, name or str(path)) as stream:
        for block in line_blocks(stream, name or str(path), on_damage):
            yield from block


def aligned(columns: Sequence[Iterable[str]], names: Sequence[str]) -> Iterator[Row]:
    """Join line-aligned files into rows; files of unequal length are an error."""
    rows = zip_longest(*columns)
    for done, row in enumerate(rows):
        if None in row:
            counts = [done + (cell is not None) for cell in row]
            for rest in rows:
                counts = [n + (cell is not None) for n, cell in zip(counts, rest, strict=True)]
            found = ", ".join(f"{name} has {n:,}" for name, n in zip(names, counts, strict=True))
            raise UserError(f"the files must have the same number of lines, but {found}")
        yield row


def read_rows(path: Path) -> Iterator[list[str]]:
    """Read the rows of one of the workflow's own tab-separated files."""
    return (line.split("\t") for line in read_lines(path))


def write_lines(path: Path, lines: Iterable[str]) -> int:
    """Write lines, compressed as the name says, and return their number."""
    count = 0
    with xopen(path, "wb", threads=0) as out:
        for batch in batched(lines, 10_000):
            out.write(("\n".join(batch) + "\n").encode())
            count += len(batch)
    return count


def write_rows(path: Path, rows: Iterable[Row]) -> int:
    return write_lines(path, map("\t".join, rows))


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


def by_length(parts: Sequence[Sized], pieces: int) -> list[list[int]]:
    """Group the parts' numbers into batches of similar length and about `pieces` pieces."""
    batches: list[list[int]] = []
    room = 0
    for number in sorted(range(len(parts)), key=lambda i: -len(parts[i])):
        if room <= 0:
            batches.append([])
            room = pieces // len(parts[number])
        batches[-1].append(number)
        room -= 1
    return batches


def sample_lines(lines: Iterable[T], size: int) -> list[T]:
    """Draw a fixed uniform sample in random order, with at most `size` lines in memory."""
    draw = random.Random(0).random
    return heapq.nsmallest(size, lines, key=lambda _: draw())


@contextmanager
def atomic(path: Path, concurrent: bool = False) -> Iterator[Path]:
    """Yield a temporary name that becomes `path` only if the block ends well.

    The name is unique for `concurrent` writers. Otherwise it replaces what a killed one left.
    """
    partial = path.with_name(f".partial.{os.urandom(8).hex() * concurrent}{path.name}")
    try:
        yield partial
        with partial.open("rb") as written:
            os.fsync(written.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
