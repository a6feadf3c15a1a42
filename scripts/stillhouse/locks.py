"""One writer for a folder. The system frees a dead process's lock."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from stillhouse.progress import log


@contextmanager
def locked(path: Path) -> Iterator[None]:
    lock = FileLock(path, mode=0o664)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        log.info("another job is doing this work; waiting for it")
        lock.acquire(poll_interval=1)
    try:
        yield
    finally:
        lock.release()
