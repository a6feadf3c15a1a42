"""The input, output and scratch space of the commands that work on text."""

import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from stillhouse.corpus.formats.file import File
from stillhouse.corpus.formats.readers import format_of
from stillhouse.text.lines import Row, batched


def print_lines(lines: Iterable[str]) -> None:
    """Write lines to standard output as UTF-8."""
    for batch in batched(lines, 1000):
        sys.stdout.buffer.write("".join(f"{line}\n" for line in batch).encode())
    sys.stdout.buffer.flush()


def print_rows(rows: Iterable[Row]) -> None:
    print_lines(map("\t".join, rows))


@contextmanager
def scratch_folders(*names: str, inside: Path | None = None) -> Iterator[list[Path]]:
    """Make temporary folders with these names."""
    with TemporaryDirectory(prefix=".stillhouse.", dir=inside) as root:
        for name in names:
            Path(root, name).mkdir()
        yield [Path(root, name) for name in names]


def input_file(name: str, kind: str | None, scratch: Path) -> File:
    """Describe a file to read. Readers look at it more than once, so a pipe is saved first."""
    path = Path("/dev/stdin" if name == "-" else name)
    if path.exists() and (name == "-" or not (path.is_file() or path.is_dir())):
        copy = scratch / f"piped.{len(list(scratch.iterdir()))}"
        with path.open("rb") as source, copy.open("wb") as target:
            shutil.copyfileobj(source, target)
        path = copy
    return File(path, "standard input" if name == "-" else name, kind or format_of(name))
