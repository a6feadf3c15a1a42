"""Leave out the entries whose text another listed entry has too."""

import re
from collections import defaultdict
from dataclasses import replace
from math import isclose
from typing import NamedTuple

from stillhouse.starter import known
from stillhouse.starter.indexes import Entry

_TELLING_PAIRS = 10_000  # two corpora this large hardly have one size by chance


class LeftOut(NamedTuple):
    entry: Entry
    reason: str  # a heading, which the entries with the same reason share
    others: list[str]  # the names of the listed entries that it overlaps


def without_overlaps(entries: list[Entry]) -> tuple[list[Entry], list[LeftOut]]:
    """Split entries into those to list, one for each corpus, and those to leave out."""
    unreadable = "Stored in a format that only `mtdata get` reads"
    left_out = [LeftOut(entry, unreadable, []) for entry in entries if not entry.readable]
    copies = defaultdict(list)
    for entry in sorted(entries, key=_preference, reverse=True):
        if entry.readable:
            copies[entry.name].append(entry)
    listed = []
    for best, *others in copies.values():
        sized = next((other for other in others if other.pairs), None)
        listed.append(best if best.pairs else replace(best, sized_like=sized))
        left_out += [_copy_of(best, other) for other in others]

    # One at a time, so that the last of several twins stays.
    for check in (_collection, _part, _twin):
        for entry in sorted(listed, key=lambda entry: entry.name):
            if overlap := check(entry, [other for other in listed if other is not entry]):
                listed.remove(entry)
                left_out.append(overlap)
    return listed, left_out


def _preference(entry: Entry) -> tuple[object, ...]:
    """Rank the copies of a corpus. Release numbers compare only within one publisher.

    OPUS's come first, as its list has sizes and is made from the files that exist.
    """
    numbers = [int(number) for number in re.findall(r"\d+", entry.release.replace("-", ""))]
    return (
        entry.library == "sacrebleu" or bool(entry.url),
        not entry.superseded,
        "wmt" not in entry.release,  # one year's excerpt, whose number is that year
        numbers,
        entry.corpus.lower() == entry.name,
        entry.title,
    )


def _copy_of(best: Entry, other: Entry) -> LeftOut:
    if other.corpus == best.corpus and bool(other.url) == bool(best.url):
        return LeftOut(other, "Older releases", [])
    return LeftOut(other, "The same corpus in another index or under another name", [best.name])


def _collection(entry: Entry, others: list[Entry]) -> LeftOut | None:
    contents = known.contents_of(entry.name, [other.name for other in others])
    if tests := list(filter(known.is_test_set, contents)):
        return LeftOut(entry, "Training text that contains a listed test set", tests)
    if re.fullmatch(r"ELRC-\D.*", entry.corpus):  # OPUS joins those that ELRC has one by one
        numbered = re.compile(rf"ELRC-\d+-{re.escape(entry.corpus.removeprefix('ELRC-'))}")
        contents = [other.name for other in others if numbered.match(other.corpus)]
    if contents:
        return LeftOut(entry, "Collections that contain listed corpora", contents)
    return None


def _part(entry: Entry, others: list[Entry]) -> LeftOut | None:
    wholes = [other.name for other in others if known.is_part_of(entry.name, other.name)]
    return LeftOut(entry, "Parts of a corpus that is listed whole", wholes) if wholes else None


def _twin(entry: Entry, others: list[Entry]) -> LeftOut | None:
    """Find a copy by its size. OPUS took many corpora from both ELRC and ELRA, by other numbers."""
    if not (entry.corpus.startswith("ELR") and entry.pairs):
        return None
    for other in others:
        if other.corpus.startswith("ELR") and other.pairs and abs(other.pairs - entry.pairs) <= 1:
            same_words = entry.words and isclose(entry.words, other.words or 0, rel_tol=0.01)
            if same_words or entry.pairs >= _TELLING_PAIRS:
                return _copy_of(other, entry)
    return None
