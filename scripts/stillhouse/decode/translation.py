"""One line's translation, and how it came about."""

from collections.abc import Sequence
from enum import IntEnum
from statistics import fmean
from typing import NamedTuple


class Verdict(IntEnum):
    """Says how a translation fared with the guards."""

    PASSED = 0
    REPAIRED = 1  # a number was rewritten, or the model kept all stand-ins on a later try
    FORCED = 2  # the guards had to add or remove something, so it may be in the wrong place


class Translation(NamedTuple):
    """Holds one line's translation."""

    text: str
    finished: bool  # false if the model was stopped before it ended the line itself
    score: float = 0.0  # the mean log-probability of its pieces, if the search asked for it
    verdict: Verdict = Verdict.PASSED


def combined(text: str, parts: Sequence[Translation]) -> Translation:
    """Describe a text that was made of several translations."""
    _, finished, scores, verdicts = zip(*parts, strict=True)
    return Translation(text, all(finished), fmean(scores), max(verdicts))
