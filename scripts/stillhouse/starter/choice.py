"""Choose which of the listed corpora and test sets a new config turns on."""

import re
from typing import NamedTuple

from stillhouse.starter import known
from stillhouse.starter.indexes import Entry, Pair
from stillhouse.text.languages import likely_script

_MOST_PAIRS = 5_000_000  # in one corpus
_ENOUGH_PAIRS = 200_000  # with fewer clean ones, the noisy corpora are on too
_LEAST_SHARE = 0.005  # of the pairs that are on; a smaller corpus is not worth its jobs
_PAIRS_PER_KILOBYTE = 15  # of a zipped corpus, roughly
_WMT = re.compile(r"wmt(\d\d)(-dev)?")


class Corpora(NamedTuple):
    on: list[Entry]
    off: dict[str, list[Entry]]  # by the reason


class TestSets(NamedTuple):
    valid: Entry | None
    tests: list[Entry]
    off: list[Entry]


def estimated_pairs(entry: Entry) -> int:
    """Return an entry's size as far as it is known, or else 0."""
    sized = entry.sized_like or entry
    return sized.pairs or (entry.kilobytes or 0) * _PAIRS_PER_KILOBYTE


def total_pairs(entries: list[Entry]) -> int:
    return sum(map(estimated_pairs, entries))


def choose_corpora(listed: list[Entry]) -> Corpora:
    """Turn on the clean corpora of moderate size, and worse ones only for want of those.

    A noisy corpus of unknown size comes after the others, as it may be huge.
    """
    corpora = [entry for entry in listed if not entry.is_test_set]
    corpora.sort(key=lambda entry: (-estimated_pairs(entry), entry.name))
    suited = [entry for entry in corpora if not _unsuited(entry)]
    moderate = [entry for entry in suited if estimated_pairs(entry) <= _MOST_PAIRS]
    clean = [entry for entry in moderate if not known.drawback(entry.name, "noisy")]
    sized = [entry for entry in moderate if entry in clean or estimated_pairs(entry)]
    enough = (tier for tier in (clean, sized) if total_pairs(tier) >= _ENOUGH_PAIRS)
    wanted = next(enough, moderate or suited[-1:] or corpora[:1])
    total = total_pairs(wanted)
    on = [entry for entry in wanted if not _is_small(entry, total)]
    off: dict[str, list[Entry]] = {}
    for entry in corpora:
        if entry not in on:
            size = "Small beside the others" if entry in wanted else "Large"
            reason = _unsuited(entry) or known.drawback(entry.name, "noisy") or size
            off.setdefault(reason, []).append(entry)
    return Corpora(on, off)


def _unsuited(entry: Entry) -> str | None:
    for lang, code in entry.codes.items():
        wanted, found = likely_script(lang), likely_script(code)
        if wanted and found and wanted != found:
            return f"In the script {found}, not {wanted}"
    return known.drawback(entry.name, "unsuited")


def _is_small(entry: Entry, total: int) -> bool:
    if pairs := estimated_pairs(entry):
        return pairs < _LEAST_SHARE * total
    return entry.corpus.startswith("ELR") and total >= _ENOUGH_PAIRS  # as most of those are


def is_reversed(entry: Entry, pair: Pair) -> bool:
    """Tell whether a WMT set is for the other direction, so that its source is a translation."""
    return bool(_WMT.fullmatch(entry.name)) and tuple(entry.codes) != pair


def choose_test_sets(listed: list[Entry], pair: Pair) -> TestSets:
    """Test on the newest WMT sets and FLORES, and validate on the next WMT set or on FLORES."""
    sets = sorted((entry for entry in listed if entry.is_test_set), key=_newest_first)
    usable = [entry for entry in sets if not _unsuited(entry) and not is_reversed(entry, pair)]

    def named(pattern: str | re.Pattern[str]) -> list[Entry]:
        return [entry for entry in usable if re.fullmatch(pattern, entry.name)]

    wmt = named(_WMT)
    tests = named(r"wmt\d\d")[: 2 if len(wmt) > 2 else 1] + named("flores-devtest")
    tests = tests or named("ntrex|.*test")[:1]
    valid = [entry for entry in wmt if entry not in tests] + named("flores-dev") + named(".*dev")
    off = [entry for entry in sets if entry not in tests + valid[:1]]
    return TestSets(next(iter(valid), None), tests, off)


def _newest_first(entry: Entry) -> tuple[int, str]:
    wmt = _WMT.fullmatch(entry.name)
    return -int(wmt[1]) if wmt else 0, entry.name
