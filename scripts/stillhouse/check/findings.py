"""What a job of the check found, and how it says what went wrong."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from traceback import print_exc

from pydantic import BaseModel

from stillhouse.errors import UserError
from stillhouse.plan.speeds import Speed
from stillhouse.runtime.progress import log

_FILE = "findings.json"


class Findings(BaseModel):
    passed: list[str] = []
    speeds: list[tuple[list[str], Speed]] = []  # each with the systems that it is for
    untimed: list[str] = []  # systems that there was no time for

    def save(self, folder: Path) -> None:
        (folder / _FILE).write_text(self.model_dump_json())

    @classmethod
    def read(cls, folder: Path) -> "Findings":
        return cls.model_validate_json((folder / _FILE).read_text())


@contextmanager
def doing(what: str, remedy: str) -> Iterator[None]:
    """Name this part of the check in its errors, and add `remedy` to those that have none."""
    log.info(what)
    try:
        yield
    except Exception as error:
        if not isinstance(error, UserError):
            print_exc()
        raise UserError(f"{what}: {explained(error, remedy)}") from None


def explained(error: Exception, remedy: str) -> str:
    """An error's cause and remedy. Our own errors put their remedy after a semicolon or a stop."""
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return f"{error.strerror}. Free some space, or set `store` to a folder that has more"
    if not isinstance(error, UserError):
        return f"{type(error).__name__}: {error}. {remedy}"
    return str(error) if "; " in str(error) or ". " in str(error) else f"{error}. {remedy}"
