"""`snakemake --logger stillhouse` shows a run's status in place of Snakemake's messages.

Snakemake finds a logger plugin by this package's name, and still writes its whole log to a file.
"""

import logging
import sys

from snakemake_interface_logger_plugins.base import LogHandlerBase

_STILL_SHOWN = ("Nothing to be done", "Complete log", "Terminating", "Will exit", "Waiting at most")


class LogHandler(LogHandlerBase):
    """Prints all of Snakemake's messages until a run begins, and then those that need attention."""

    writes_to_stream = True
    writes_to_file = has_filter = has_formatter = needs_rulegraph = False

    def __post_init__(self) -> None:
        from stillhouse.status.display import DISPLAY  # every job imports this package

        self._display = DISPLAY
        self._display.wanted = True

    def emit(self, record: logging.LogRecord) -> None:
        if self._display.has_begun and not _needs_attention(record):
            return
        if (message := self.format(record)) and message != "None":
            stream = sys.stdout if self.common_settings.stdout else sys.stderr
            print(message, file=stream, flush=True)

    def close(self) -> None:
        self._display.stop()
        super().close()


def _needs_attention(record: logging.LogRecord) -> bool:
    return record.levelno >= logging.WARNING or str(record.msg).startswith(_STILL_SHOWN)
