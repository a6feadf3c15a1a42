"""Fetch and read corpora by name. OpusTools, mtdata and sacreBLEU say where one is."""

import copy
import difflib
import gc
import json
import logging
import re
import shutil
from collections.abc import Collection, Iterable, Sequence
from contextlib import AbstractContextManager, chdir
from fnmatch import fnmatch
from itertools import permutations
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from stillhouse.corpus.fetch import Pin, obtain
from stillhouse.corpus.formats.archives import unpack
from stillhouse.corpus.formats.file import File
from stillhouse.corpus.read import Options, write_files
from stillhouse.errors import UserError
from stillhouse.runtime.locks import locked
from stillhouse.runtime.paths import user_cache
from stillhouse.runtime.progress import log
from stillhouse.text.languages import (
    choose,
    chosen_for,
    how_to_choose,
    likely_script,
    names_language_only,
    same_language,
    spelled_alike,
)

_INFO_FILE = "about.json"
_MTDATA_FORMATS = {"tsv": "tsv", "tmx": "xml", "wmt21xml": "xml", "sgm": "sgm", "txt": "txt"}
_MTDATA_FORMATS |= {"raw": "txt"}

Codes = dict[str, str]


class Located(NamedTuple):
    places: list[str]  # URLs or files
    langs: list[str]  # as we spell them, in the order of the files or columns
    format: str = "txt"
    members: list[str] = []  # patterns, if the one place is an archive
    columns: list[int] = []


def index_lock(library: str) -> AbstractContextManager[object]:
    """Lock a library's index. Each fills a cache on first use, and none expects company."""
    return locked(user_cache() / f"{library}.lock")


def locate(library: str, name: str, langs: list[str], codes: Codes | None = None) -> Located:
    """Look a corpus up in its library's index. `codes` overrides its code for a language."""
    with index_lock(library):
        return {"opus": _opus, "mtdata": _mtdata, "sacrebleu": _sacrebleu}[library](
            name, langs, codes or {}
        )


def fetch_named(
    out: Path,
    library: str,
    name: str,
    langs: list[str],
    work: Path | None = None,
    codes: Codes | None = None,
) -> None:
    """Get a corpus's files. After a failure, what arrived waits in `work` for the next attempt."""
    located = locate(library, name, langs, codes)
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


def read_named(
    out: Path, files: Path, langs: list[str], options: dict[str, Any] | None = None
) -> None:
    """Write the files that `fetch_named` got as a corpus."""
    info = Located(*json.loads((files / _INFO_FILE).read_text()))
    found = [[File(files / str(number), name)] for number, name in enumerate(info.places)]
    with TemporaryDirectory(dir=out) as scratch:
        if info.members:
            found = [_members(found[0][0], pattern, Path(scratch)) for pattern in info.members]
        a_file_each = info.format in ("txt", "sgm") and len(found) == len(info.langs)
        file_langs: Sequence[str | None] = info.langs if a_file_each else [None] * len(found)
        described = [
            file._replace(format=info.format, lang=lang, columns=tuple(info.columns))
            for group, lang in zip(found, file_langs, strict=True)
            for file in group
        ]
        write_files(out, described, langs, info.langs, Options(**options or {}))


def _members(archive: File, pattern: str, scratch: Path) -> list[File]:
    wanted = pattern.removeprefix("./")
    if found := unpack(archive, scratch, lambda name: fnmatch(name.removeprefix("./"), wanted)):
        return found
    raise UserError(f"{archive.name} has no file {pattern}")


def choose_codes(
    title: str, langs: list[str], offered: Collection[tuple[str, ...]], overrides: Codes
) -> tuple[tuple[str, ...], list[str]]:
    """Return the offered codes that stand for `langs`, and our spelling of each."""
    override = {lang: chosen_for(lang, overrides) for lang in langs}

    def fits(code: str, lang: str) -> bool:
        exact = override[lang]
        return spelled_alike(code, exact) if exact else same_language(code, lang)

    # Indexes sort a pair's codes, so a language's variants may stand on either side.
    fitting = [
        (codes, order)
        for order in permutations(langs)
        for codes in offered
        if len(codes) == len(order) and all(map(fits, codes, order))
    ]
    for lang in langs:
        variants = sorted({codes[order.index(lang)] for codes, order in fitting})
        variants = variants if override[lang] else _without_leftover(variants, title)
        best = choose(lang, variants, title, override[lang])
        fitting = [(codes, order) for codes, order in fitting if codes[order.index(lang)] == best]
    if fitting:
        return fitting[0][0], list(fitting[0][1])
    near = [codes for codes in offered if any(same_language(c, langs[-1]) for c in codes)]
    some = ", ".join(sorted("-".join(codes) for codes in near or offered)[:12])
    wanted = "-".join(override[lang] or lang for lang in langs)
    raise UserError(
        f"{title} has no {wanted}; it has {some}. Choose with {how_to_choose(langs[-1])}"
    )


def _without_leftover(variants: list[str], title: str) -> list[str]:
    """Leave out a bare code that stands beside one for each script.

    It holds what fits neither: beside `zh_cn` and `zh_tw`, OPUS files Cantonese talks as `zh`.
    """
    explicit = [code for code in variants if not names_language_only(code)]
    if len(set(map(likely_script, explicit))) < 2 or explicit == variants:
        return variants
    bare = next(code for code in variants if code not in explicit)
    log.info(f"{title}: passing over {bare}; {how_to_choose(bare, bare)} takes it")
    return explicit


def _unknown(library: str, name: str, names: Iterable[str]) -> UserError:
    close = difflib.get_close_matches(name, set(names), 4, 0.5)
    return UserError(f"{library} has no {name}" + f"; similar are {', '.join(close)}" * bool(close))


def _opus(name: str, langs: list[str], overrides: Codes) -> Located:
    """Search the list that comes with OpusTools, so that `latest` does not move."""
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
    codes, ours = choose_codes(f"OPUS's {name}", langs, offered, overrides)
    return Located([offered[codes]["url"]], ours, members=[f"*.{code}" for code in codes])


def mtdata_entries() -> list[Any]:
    """Load mtdata's index, which it builds on first use."""
    logging.disable(logging.WARNING)  # it logs each of many thousand language codes
    gc.disable()  # collecting among its many objects would take most of the time
    try:
        with chdir(user_cache()):  # it imports any `mtdata*.py` in the current folder
            from mtdata.index import INDEX
    finally:
        gc.enable()
        logging.disable(logging.NOTSET)
    return list(INDEX.entries.values())


def mtdata_title(entry: Any) -> str:
    """Return an entry's id without its languages."""
    return f"{entry.did.group}-{entry.did.name}-{entry.did.version}"


def mtdata_format(entry: Any) -> str:
    """Return the format that an entry is read as, or raise a `UserError` if it has no reader."""
    two_files = not isinstance(entry.url, str) and len(entry.url) == 2
    ending = re.sub(r"\.?(gz|bz2|xz)$", "", entry.in_ext or entry.ext)
    kind = _MTDATA_FORMATS.get(ending.rpartition(".")[2], "txt" if two_files else None)
    if not kind or entry.ext == "hfds":
        raise UserError(f"{entry.did} is stored as {ending}; get it with `mtdata get`")
    return kind


def _mtdata(name: str, langs: list[str], overrides: Codes) -> Located:
    entries = mtdata_entries()
    offered = {tuple(map(str, e.did.langs)): e for e in entries if mtdata_title(e) == name}
    if not offered:
        raise _unknown("mtdata", name, map(mtdata_title, entries))
    codes, ours = choose_codes(f"mtdata's {name}", langs, offered, overrides)
    entry = offered[codes]
    urls = [entry.url] if isinstance(entry.url, str) else list(entry.url)
    kind = mtdata_format(entry)
    columns = list(entry.cols or range(len(codes))) if kind == "tsv" else []
    return Located(urls, ours, kind, list(entry.in_paths or []), columns)


def _sacrebleu(name: str, langs: list[str], overrides: Codes) -> Located:
    """Get the source and the first reference, in the direction asked for if there is one."""
    from sacrebleu.dataset import DATASETS

    if name not in DATASETS:
        raise _unknown("sacreBLEU", name, DATASETS)
    test_set = copy.copy(DATASETS[name])
    test_set.maybe_download = lambda: _fill_sacrebleu_cache(test_set)  # type: ignore[method-assign]
    offered = {tuple(pair.split("-", 1)): pair for pair in test_set.langpairs}
    codes, ours = choose_codes(f"sacreBLEU's {name}", langs, offered, overrides)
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
