"""Drop and count the rows that cannot be read, unless there are too many."""

from stillhouse.corpus.funnel import Funnel
from stillhouse.errors import UserError
from stillhouse.runtime.progress import log
from stillhouse.text.lines import Row

DEFAULT_SHARE = 0.01
# Past this many, a share ten times the allowed one ends the reading at once.
_ENOUGH_TO_JUDGE = 10_000


class BadRows:
    """The bad rows of one source, of which `allowed` is the largest share. Zero allows none."""

    def __init__(self, allowed: float, funnel: Funnel) -> None:
        self.allowed, self._funnel = allowed, funnel
        self.good = 0  # the caller keeps this up to date
        self._bad, self._first = 0, ""

    def note(self, problem: str) -> None:
        """Remember where the first bad row is, for the error or the warning."""
        self._first = self._first or problem

    def drop(self, reason: str, row: Row, problem: str = "") -> None:
        """Count a row under `reason`. `problem` names its file and line, unless noted before."""
        self.note(problem)
        if not self.allowed:
            raise UserError(self._first)
        self._bad += 1
        self._funnel.drop(reason, row)
        if self._bad >= _ENOUGH_TO_JUDGE:
            self._refuse_over(10 * self.allowed)

    def finish(self) -> None:
        """Raise an error if too many rows were bad, and warn if some were."""
        self._refuse_over(self.allowed)
        if self._bad:
            log.warning(f"{self._bad:,} bad rows were dropped; the first is at {self._first}")

    def _refuse_over(self, share: float) -> None:
        total = self._bad + self.good
        if self._bad > share * total:
            hint = (
                f". {self._bad:,} of {total:,} rows are bad; to drop more than "
                f"{100 * self.allowed:g}%, set `max_bad_rows` or `import --max-bad-rows`"
            )
            raise UserError(self._first + hint * bool(self.good))
