"""Corpora by name. OpusTools, mtdata and sacreBLEU say where one is."""

import copy
import difflib
import json
import logging
import re
import shutil
from collections.abc import Collection, Iterable, Sequence
from contextlib import chdir
from fnmatch import fnmatch
from itertools import permutations
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from stillhouse.corpus.fetch import Pin, obtain
from stillhouse.corpus.formats.archives import unpack
from stillhouse.corpus.formats.file import File
from stillhouse.corpus.read import write_files
from stillhouse.errors import UserError
from stillhouse.runtime.locks import locked
from stillhouse.runtime.paths import user_cache
from stillhouse.text.languages import base_language, closest

_INFO_FILE = "about.json"
_MTDATA_FORMATS = {"tsv": "tsv", "tmx": "xml", "wmt21xml": "xml", "sgm": "sgm", "txt": "txt"}
_MTDATA_FORMATS |= {"raw": "txt"}


class Located(NamedTuple):
    places: list[str]  # URLs or files
    langs: list[str]  # as we spell them, in the order of the files or columns
    format: str = "txt"
    members: list[str] = []  # patterns, if the one place is an archive
    columns: list[int] = []


def locate(library: str, name: str, langs: list[str]) -> Located:
    # Each library fills a cache of its own on first use, and none expects company.
    with locked(user_cache() / f"{library}.lock"):
        return {"opus": _opus, "mtdata": _mtdata, "sacrebleu": _sacrebleu}[library](name, langs)


def fetch_named(
    out: Path, library: str, name: str, langs: list[str], work: Path | None = None
) -> None:
    """Get a corpus's files. After a failure, what arrived waits in `work` for the next attempt."""
    located = locate(library, name, langs)
    files = [(work or out) / str(number) for number in range(len(located.places))]
    for place, file in zip(located.places, files, strict=True):
        if "://" not in place:
            shutil.copyfile(place, file)
        elif not file.exists():
            obtain(place, file)
    for file in files:
        file.replace(out / file.name)
    names = [Path(place).name for place in located.places]
    (out / _INFO_FILE).write_text(json.dumps(located._replace(places=names)))


def read_named(out: Path, files: Path, langs: list[str]) -> None:
    info = Located(*json.loads((files / _INFO_FILE).read_text()))
    found = [[File(files / str(number), name)] for number, name in enumerate(info.places)]
    with TemporaryDirectory(dir=out) as scratch:
        if info.members:
            found = [_members(found[0][0], pattern, Path(scratch)) for pattern in info.members]
        a_file_each = info.format in ("txt", "sgm") and len(found) == len(info.langs)
        own: Sequence[str | None] = info.langs if a_file_each else [None] * len(found)
        described = [
            file._replace(format=info.format, lang=lang, columns=tuple(info.columns))
            for group, lang in zip(found, own, strict=True)
            for file in group
        ]
        write_files(out, described, langs, info.langs)


def _members(archive: File, pattern: str, scratch: Path) -> list[File]:
    wanted = pattern.removeprefix("./")
    if found := unpack(archive, scratch, lambda name: fnmatch(name.removeprefix("./"), wanted)):
        return found
    raise UserError(f"{archive.name} has no file {pattern}")


def _choose(
    title: str, langs: list[str], offered: Collection[tuple[str, ...]]
) -> tuple[tuple[str, ...], list[str]]:
    """The offered codes that stand for `langs`, and our spelling of each."""
    for order in permutations(langs):
        fitting = [codes for codes in offered if len(codes) == len(order)]
        for side, lang in enumerate(order):
            fitting = [c for c in fitting if base_language(c[side]) == base_language(lang)]
        for side, lang in enumerate(order):
            best = closest(lang, tuple(sorted({codes[side] for codes in fitting})))
            fitting = [codes for codes in fitting if codes[side] == best]
        if fitting:
            return fitting[0], list(order)
    some = ", ".join(sorted("-".join(codes) for codes in offered)[:12])
    raise UserError(f"{title} has no {'-'.join(langs)}; it has {some}")


def _unknown(library: str, name: str, names: Iterable[str]) -> UserError:
    close = difflib.get_close_matches(name, set(names), 4, 0.5)
    return UserError(f"{library} has no {name}" + f"; similar are {', '.join(close)}" * bool(close))


def _opus(name: str, langs: list[str]) -> Located:
    """By the list that comes with OpusTools, so that `latest` does not move."""
    from opustools import OpusGet

    corpus, _, release = name.partition("/")
    index = OpusGet(local_db=True).dbo
    query = {"corpus": corpus, "version": release or "latest", "preprocessing": "moses"}
    rows = index.get_corpora(index.clean_up_parameters(query))
    if not rows:
        versions = {row["version"] for row in index.get_corpora({"corpus": query["corpus"]})}
        names = [f"{corpus}/{version}" for version in versions] or index.run_corpora_query({})
        raise _unknown("OPUS", name, names)
    offered: dict[tuple[str, ...], Any] = {(row["source"], row["target"]): row for row in rows}
    codes, ours = _choose(f"OPUS's {name}", langs, offered)
    return Located([offered[codes]["url"]], ours, members=[f"*.{code}" for code in codes])


def _mtdata(name: str, langs: list[str]) -> Located:
    logging.disable(logging.WARNING)  # it logs each of many thousand language codes
    try:
        with chdir(user_cache()):  # it imports any `mtdata*.py` in the current folder
            from mtdata.index import INDEX
    finally:
        logging.disable(logging.NOTSET)

    def title(did: Any) -> str:
        return f"{did.group}-{did.name}-{did.version}"

    offered = {tuple(map(str, d.langs)): e for d, e in INDEX.entries.items() if title(d) == name}
    if not offered:
        raise _unknown("mtdata", name, map(title, INDEX.entries))
    codes, ours = _choose(f"mtdata's {name}", langs, offered)
    entry = offered[codes]
    urls = [entry.url] if isinstance(entry.url, str) else list(entry.url)
    ending = re.sub(r"\.?(gz|bz2|xz)$", "", entry.in_ext or entry.ext)
    kind = _MTDATA_FORMATS.get(ending.rpartition(".")[2], "txt" if len(urls) == 2 else None)
    if not kind or entry.ext == "hfds":
        raise UserError(f"{entry.did} is stored as {ending}; get it with `mtdata get`")
    columns = list(entry.cols or range(len(codes))) if kind == "tsv" else []
    return Located(urls, ours, kind, list(entry.in_paths or []), columns)


def _sacrebleu(name: str, langs: list[str]) -> Located:
    """The source and the first reference, in the direction asked for if there is one."""
    from sacrebleu.dataset import DATASETS

    if name not in DATASETS:
        raise _unknown("sacreBLEU", name, DATASETS)
    test_set = copy.copy(DATASETS[name])
    test_set.maybe_download = lambda: _fill_sacrebleu_cache(test_set)  # type: ignore[method-assign]
    offered = {tuple(pair.split("-", 1)): pair for pair in test_set.langpairs}
    codes, ours = _choose(f"sacreBLEU's {name}", langs, offered)
    try:
        source = test_set.get_source_file(offered[codes])
        return Located([source, test_set.get_reference_files(offered[codes])[0]], ours)
    except OSError as error:
        raise UserError(f"sacreBLEU cannot read {name}: {error}") from None


def _fill_sacrebleu_cache(test_set: Any) -> None:
    """Get a test set's archives. sacreBLEU's own download neither resumes nor reads mirrors."""
    from sacrebleu.utils import extract_tarball

    folder = Path(test_set._rawdir)
    folder.mkdir(parents=True, exist_ok=True)
    for url, md5 in zip(test_set.data, test_set.md5, strict=True):
        archive, pin = folder / test_set._get_tarball_filename(url), Pin(md5, "MD5")
        if not (archive.exists() and pin.of(archive) == md5):
            arriving = archive.with_name(f".{archive.name}")
            obtain(url, arriving, pin)
            extract_tarball(str(arriving), str(folder))
            arriving.replace(archive)  # sacreBLEU takes an archive in place as unpacked
