"""One writer for a folder. The system frees a dead process's lock."""

import errno
import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, SoftFileLease, Timeout

from stillhouse.errors import UserError
from stillhouse.runtime.paths import user_cache
from stillhouse.runtime.progress import log

_NO_FLOCK = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, 524)  # the last is Linux's ENOTSUPP
_UNANNOUNCED_SECONDS = 0.2  # `is_locked` holds a lock for a moment


@contextmanager
def locked(
    path: Path, waiting: str | None = "another job is doing this work; waiting for it"
) -> Iterator[None]:
    """Hold the lock at `path`. A wait is announced by `waiting`, which is None for a brief one.

    Without `flock`, filelock would leave a marker that no other node ever breaks. A lease does
    expire, but also when its holder only stalls. That suits the cache, and not a result.
    """
    lock: BaseFileLock = FileLock(path, mode=0o664, fallback_to_soft=False)
    try:
        _acquire(lock, waiting)
    except OSError as error:
        if error.errno not in _NO_FLOCK:
            raise
        if not path.is_relative_to(user_cache()):
            raise UserError(
                f"the file system of {path.parent} has no flock; set `store` to a folder on "
                "one that has, or have it mounted with `flock`"
            ) from None
        _acquire(lock := SoftFileLease(f"{path}.lease"), waiting)
    try:
        yield
    finally:
        lock.release()


def is_locked(path: Path) -> bool:
    """Say whether a living process holds the lock at `path`, and write nothing."""
    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
    return False


def _acquire(lock: BaseFileLock, waiting: str | None) -> None:
    try:
        lock.acquire(timeout=_UNANNOUNCED_SECONDS if waiting else -1)
    except Timeout:
        log.warning(waiting)
        lock.acquire(poll_interval=1)
