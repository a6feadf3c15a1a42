"""List what the indexes that come with OpusTools, mtdata and sacreBLEU have for a language pair."""

import gc
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, TypeVar

from stillhouse.corpus.named import (
    choose_codes,
    index_lock,
    mtdata_entries,
    mtdata_format,
    mtdata_title,
)
from stillhouse.errors import UserError
from stillhouse.starter import known
from stillhouse.text.languages import same_language

_OPUS_FILE = re.compile(r".*/OPUS-([^/]+)/([^/]+)/moses/[^/]+")
_STANDARD_SETS = re.compile(r"wmt\d\d(/dev)?")  # the others have further references or one domain
_MONOLINGUAL = ("Statmt", "news_crawl")

T = TypeVar("T")
Pair = tuple[str, str]
Codes = tuple[str, ...]


@dataclass(frozen=True)
class Entry:
    """One release of a corpus in one index."""

    library: str  # the key of its source in a config
    title: str  # and that key's value
    corpus: str  # as its publisher spells it
    release: str
    codes: dict[str, str]  # the index's code for each language, in the index's order
    url: str = ""  # of the file, if OPUS serves it
    superseded: bool = False
    readable: bool = True
    pairs: int | None = None
    words: int | None = None
    kilobytes: int | None = None
    sized_like: "Entry | None" = None  # another release or copy, if only its size is known

    @cached_property
    def name(self) -> str:
        """The name that its other releases and copies have too."""
        return known.common_name(self.corpus, self.release)

    @property
    def is_test_set(self) -> bool:
        return known.is_test_set(self.name)

    def with_sizes(self, row: dict[str, Any]) -> "Entry":
        """Add the sizes in a row of OPUS's database, which has "" or 0 for one that it lacks."""
        pairs, words, kilobytes = (
            size if type(size) is int and size > 0 else None
            for size in map(row.get, ("alignment_pairs", "source_tokens", "size"))
        )
        return replace(self, pairs=pairs, words=words, kilobytes=kilobytes)


def parallel_entries(pair: Pair) -> list[Entry]:
    """List the corpora and test sets that have the pair, with all their releases and copies."""
    opus = list(_opus(pair))
    in_opus = {(entry.corpus, entry.release) for entry in opus}
    mtdata = [entry for entry in _mtdata(pair) if (entry.corpus, entry.release) not in in_opus]
    return [*opus, *mtdata, *_sacrebleu(pair)]


def monolingual_entries(pair: Pair) -> list[Entry]:
    """List the newest year of WMT's News Crawl for each of the languages that it has."""
    news = [each for each in _mtdata_index() if (each.did.group, each.did.name) == _MONOLINGUAL]
    entries = []
    for lang in pair:
        years = _resolved([lang], ((mtdata_title(e), _mtdata_codes(e), e) for e in news))
        if newest := max(years, default=None):
            entries.append(Entry("mtdata", newest[0], f"news-{lang}", "", newest[1]))
    return entries


def _resolved(
    langs: list[str], files: Iterable[tuple[str, Codes, T]]
) -> Iterator[tuple[str, dict[str, str], T]]:
    """Yield each title that has the languages, with the codes and file that the workflow takes."""

    @cache
    def wanted(code: str) -> bool:
        return any(same_language(code, lang) for lang in langs)

    offered: dict[str, dict[Codes, T]] = defaultdict(dict)
    for title, codes, file in files:
        if len(codes) == len(langs) and all(map(wanted, codes)):
            offered[title][codes] = file
    for title, choices in offered.items():
        try:
            codes, ours = choose_codes(title, langs, choices, {})
        except UserError:  # it has two variants of one language, or only another script
            continue
        yield title, dict(zip(ours, codes, strict=True)), choices[codes]


def _opus(pair: Pair) -> Iterator[Entry]:
    from opustools import OpusGet

    with index_lock("opus"):
        rows = OpusGet(local_db=True).dbo.get_corpora({"preprocessing": "moses"})
    files = ((f"{r['corpus']}/{r['version']}", (r["source"], r["target"]), r) for r in rows)
    for title, codes, row in _resolved(sorted(pair), files):
        superseded = row["latest"] != "True"
        entry = Entry("opus", title, row["corpus"], row["version"], codes, row["url"], superseded)
        yield entry.with_sizes(row)


def _mtdata_index() -> list[Any]:
    with index_lock("mtdata"):
        entries = mtdata_entries()
    gc.freeze()  # or each later collection walks through the whole index
    return entries


def _mtdata_codes(entry: Any) -> Codes:
    return tuple(map(str, entry.did.langs))


def _mtdata(pair: Pair) -> Iterator[Entry]:
    files = ((mtdata_title(entry), _mtdata_codes(entry), entry) for entry in _mtdata_index())
    for title, codes, found in _resolved(sorted(pair), files):
        did = found.did
        entry = Entry("mtdata", title, f"{did.group}-{did.name}", did.version, codes)
        if served := _OPUS_FILE.fullmatch(str(found.url)):  # mtdata's list of OPUS is the newer one
            entry = replace(entry, corpus=served[1], release=served[2], url=served[0])
        elif number := re.fullmatch(r"ELRC_(\d+)\.zip", found.filename):
            entry = replace(entry, corpus=f"ELRC-{number[1]}-{did.name}")
        try:
            mtdata_format(found)
        except UserError:
            entry = replace(entry, readable=False)
        yield entry


def _sacrebleu(pair: Pair) -> Iterator[Entry]:
    from sacrebleu.dataset import DATASETS

    files = (
        (title, tuple(codes.split("-", 1)), None)
        for title in filter(_STANDARD_SETS.fullmatch, DATASETS)
        for codes in DATASETS[title].langpairs
    )
    for title, codes, _ in _resolved(list(pair), files):
        yield Entry("sacrebleu", title, title, "", codes)
