"""Read files of any supported format into rows."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from stillhouse.corpus.fetch import file_of
from stillhouse.corpus.folder import write_corpus
from stillhouse.corpus.formats.archives import is_archive, unpack
from stillhouse.corpus.formats.file import UNNAMED, File
from stillhouse.corpus.formats.markup import OtherXml, sgm_segments
from stillhouse.corpus.formats.readers import READERS, format_of, language_of
from stillhouse.corpus.funnel import Funnel
from stillhouse.errors import UserError
from stillhouse.runtime.progress import log, track
from stillhouse.text.languages import closest
from stillhouse.text.lines import Row, aligned, without_controls

_ONE_LANGUAGE = ("txt", "sgm", "srt", "vtt")
_MISSING = "missing side"


def read_source(
    out: Path,
    files: list[Path],
    formats: list[str | None],
    langs: list[str],
    columns: list[str] | None = None,
) -> None:
    """Read one file for each of `langs`, or one file that has the languages `columns`."""
    own = [None] if columns else langs
    named = [
        File(file_of(file), str(file_of(file)), kind, lang)
        for file, kind, lang in zip(files, formats, own, strict=True)
    ]
    write_files(out, named, langs, columns or langs)


def write_files(out: Path, files: list[File], langs: list[str], columns: list[str]) -> None:
    funnel = Funnel()
    with TemporaryDirectory(dir=out) as scratch:
        write_corpus(out, langs, track(Reader(langs, columns, funnel).rows(files, Path(scratch))))
    funnel.save(out)


class Reader:
    """Gives the `langs` of each text. `columns` stands in where a file names no languages."""

    def __init__(self, langs: Sequence[str], columns: Sequence[str], funnel: Funnel) -> None:
        self._langs, self._columns, self._funnel = tuple(langs), columns, funnel
        self._codes_met: set[str] = set()

    def rows(self, files: Sequence[File], scratch: Path) -> Iterator[Row]:
        count = 0
        for row in self._rows(files, scratch):
            count += 1
            yield list(map(without_controls, row))
        self._funnel.count(None, count)
        if not count:
            names, met = ", ".join(file.name for file in files), sorted(self._codes_met - {UNNAMED})
            has = f"has no text in {' and '.join(self._langs)}; it has {', '.join(met[:12])}"
            raise UserError(f"{names} {has if met else 'is empty, or holds no known format'}")

    def _rows(self, files: Sequence[File], scratch: Path) -> Iterator[Row]:
        sides = []
        for given in files:
            members = self._members(given, scratch) if is_archive(given) else [given]
            for file in map(self._described, members):
                if file.lang or file.format in _ONE_LANGUAGE:
                    sides.append(file)
                    continue
                try:
                    yield from self._whole(self._cells(file, self._langs, self._columns))
                except OtherXml:
                    if file.path == given.path:
                        raise
        for group in self._grouped(sides):
            yield from self._joined(group)

    def _members(self, archive: File, scratch: Path) -> list[File]:
        """Those whose names give a format or a language; failing that, its plain text files."""

        def known(name: str) -> bool:
            return bool(format_of(name) or language_of(name, self._columns))

        def text(name: str) -> bool:
            return not any(word in name.upper() for word in ("README", "LICEN", "COPYING"))

        members = unpack(archive, scratch, known) or unpack(archive, scratch, text)
        log.info(f"reading {', '.join(member.name for member in members[:10]) or 'nothing'}")
        return [m._replace(format=m.format or archive.format, lang=archive.lang) for m in members]

    def _described(self, file: File) -> File:
        """Settle whether a plain file is a table, and the language of a file that has only one."""
        if file.format and file.format not in _ONE_LANGUAGE:
            return file
        lang = file.lang or language_of(file.name, self._columns)
        if file.format or lang or len(self._columns) == 1:
            return file._replace(format=file.format or "txt", lang=lang)
        start = list(islice(file.lines(), 3))
        table = not start or any("\t" in line for line in start)
        return file._replace(format="tsv" if table else "txt")

    def _grouped(self, files: list[File]) -> Iterator[Sequence[File]]:
        """A file for each language: by their names, else in the order of the languages."""
        by_lang = {lang: [file for file in files if file.lang == lang] for lang in self._columns}
        for file in files:
            if not file.lang:
                lang = min(by_lang, key=lambda lang: len(by_lang[lang]))
                by_lang[lang].append(file._replace(lang=lang))
        wanted = [by_lang[lang] for lang in self._langs]
        if len(wanted) > 1 and any(file.format in ("srt", "vtt") for file in files):
            raise UserError(f"{files[0].name}: subtitles are monolingual text; name one language")
        if len(set(map(len, wanted))) > 1:
            found = "; ".join(f"{file.lang}: {file.name}" for side in wanted for file in side)
            raise UserError(f"each language needs a file, or one file needs tabs; found {found}")
        return zip(*wanted, strict=True)

    def _joined(self, files: Sequence[File]) -> Iterable[Row]:
        if all(file.format == "sgm" for file in files):
            sides = list(map(sgm_segments, files))
            keys = dict.fromkeys(key for side in sides for key in side)
            return self._whole([side.get(key, "") for side in sides] for key in keys)
        return aligned(list(map(self._column, files)), [file.name for file in files])

    def _column(self, file: File) -> Iterator[str]:
        if file.format == "txt":
            return file.lines()
        return (row[0] for row in self._cells(file, (str(file.lang),), [str(file.lang)]))

    def _cells(self, file: File, langs: tuple[str, ...], columns: Sequence[str]) -> Iterator[Row]:
        for unit in READERS[str(file.format)](file, columns):
            if len(self._codes_met) < 100:
                self._codes_met.update(unit)
            yield [unit.get(code, "") for code in _assigned(tuple(unit), langs)]

    def _whole(self, rows: Iterable[Row]) -> Iterator[Row]:
        for row in rows:
            if all(map(str.strip, row)):
                yield row
            else:
                self._funnel.drop(_MISSING, row)


@lru_cache(1024)
def _assigned(codes: tuple[str, ...], langs: tuple[str, ...]) -> list[str]:
    """For each language the code that stands for it, or an empty string. None is used twice."""
    left, found = list(codes), {}
    for lang in sorted(langs, key=lambda lang: (lang not in codes, -len(lang))):
        found[lang] = closest(lang, tuple(left)) or (UNNAMED if UNNAMED in left else "")
        left = [code for code in left if code != found[lang]]
    return [found[lang] for lang in langs]
