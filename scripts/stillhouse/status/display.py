"""Show a run's status as it goes: redrawn in place on a terminal, and else in a few lines."""

import os
import sys
import threading
import time
from contextlib import suppress
from tempfile import TemporaryFile

from stillhouse.errors import UserError
from stillhouse.runtime.progress import WATCHED_VARIABLE
from stillhouse.status.describe import headline, job_lines
from stillhouse.status.states import State, Watcher

_REDRAW_SECONDS, _MESSAGE_SECONDS = 1.0, 0.1
_SHORTEST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 30, 1800  # between plain lines


class Display:
    """The status on standard error. The logger plugin asks for it, and a run starts it."""

    def __init__(self) -> None:
        self.wanted = self.has_begun = False
        self._stopping = threading.Event()
        self._thread: threading.Thread | None = None
        self._lines: list[str] = []

    def begin(self, watcher: Watcher | None) -> None:
        """Take the place of Snakemake's messages. A run with nothing to do has no watcher."""
        self.has_begun = True
        if watcher and not self._thread:
            os.environ[WATCHED_VARIABLE] = "1"
            live = os.isatty(2) and os.environ.get("TERM") != "dumb"
            show = self._redraw if live else self._print
            self._thread = threading.Thread(target=show, args=[watcher], daemon=True)
            self._thread.start()

    def stop(self) -> None:
        """Show the last status, and give the terminal back."""
        self._stopping.set()
        if self._thread:
            self._thread.join()

    def _look(self, watcher: Watcher, *states: State) -> str:
        with suppress(OSError, UserError):  # a job has just replaced a file; the last look holds
            status = watcher.status()
            self._lines = [headline(status), *job_lines(status, *states)]
        return "\n".join(self._lines)

    def _print(self, watcher: Watcher) -> None:
        """Print the status now and then, and less often the longer the run goes."""
        began = time.monotonic()
        while not self._stopping.is_set():
            print(self._look(watcher, State.RUNNING), file=sys.stderr, flush=True)
            pause = max(_SHORTEST_PAUSE_SECONDS, (time.monotonic() - began) / 10)
            self._stopping.wait(min(pause, _LONGEST_PAUSE_SECONDS))
        print(self._look(watcher), file=sys.stderr, flush=True)

    def _redraw(self, watcher: Watcher) -> None:
        """Keep the status at the bottom of the terminal, under all that the run and its jobs say.

        Their standard error goes through a file, which unlike a pipe outlives a killed run.
        """
        from rich.console import Console
        from rich.live import Live
        from rich.text import Text

        with os.fdopen(os.dup(2), "w") as terminal, TemporaryFile("a+b") as said:
            console, passed_on, drawn = Console(file=terminal), 0, 0.0
            live = Live(
                console=console, auto_refresh=False, redirect_stdout=False, redirect_stderr=False
            )
            os.dup2(said.fileno(), 2)
            try:
                live.start()
                console.show_cursor()  # a killed run could not bring it back
                while not self._stopping.wait(_MESSAGE_SECONDS):
                    if lines := b"".join(
                        _read_from(said.fileno(), passed_on).rpartition(b"\n")[:2]
                    ):
                        console.out(lines.decode(errors="replace"), end="", highlight=False)
                        passed_on += len(lines)
                    if time.monotonic() > drawn + _REDRAW_SECONDS:
                        status = self._look(watcher, State.RUNNING, State.QUEUED, State.FAILED)
                        live.update(Text(status), refresh=True)
                        drawn = time.monotonic()
                live.update(Text(self._look(watcher)))
            finally:
                os.dup2(terminal.fileno(), 2)
                rest = _read_from(said.fileno(), passed_on)
                console.out(rest.decode(errors="replace"), end="", highlight=False)
                live.stop()


def _read_from(descriptor: int, start: int) -> bytes:
    return os.pread(descriptor, os.fstat(descriptor).st_size - start, start)


DISPLAY = Display()
