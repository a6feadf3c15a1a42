"""Read files of any supported format into rows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from stillhouse.corpus import file_sets
from stillhouse.corpus.fetch import file_of
from stillhouse.corpus.folder import write_corpus
from stillhouse.corpus.formats.archives import is_archive, unpack
from stillhouse.corpus.formats.bad_rows import DEFAULT_SHARE, BadRows
from stillhouse.corpus.formats.file import UNNAMED, File, Request
from stillhouse.corpus.formats.markup import OtherXml, sgm_segments
from stillhouse.corpus.formats.readers import ONE_LANGUAGE, READERS, format_of
from stillhouse.corpus.funnel import Funnel, OnDrop
from stillhouse.corpus.variants import MISSING_SIDE, Variants
from stillhouse.errors import UserError
from stillhouse.runtime.progress import log, track
from stillhouse.text.languages import chosen_for, closest, how_to_choose
from stillhouse.text.lines import DAMAGED, Row, aligned, without_controls

_DEEPEST_ARCHIVE = 2


class Options(NamedTuple):
    """The user's choices for reading a source, as `config.sources.Source` explains them."""

    codes: Mapping[str, str] = {}
    columns: Mapping[str, str | int] = {}
    delimiter: str | None = None
    sheet: str | None = None
    max_bad_rows: float = DEFAULT_SHARE


DEFAULT_OPTIONS = Options()


def read_source(
    out: Path,
    files: list[Path],
    formats: list[str | None],
    langs: list[str],
    columns: list[str] | None = None,
    names: list[str] | None = None,
    file_langs: list[str | None] | None = None,
    options: dict[str, Any] | None = None,
) -> None:
    """Read one file for each of `langs`, or one file that has the languages `columns`.

    For any other set of files, `names` tell which belong together, and `file_langs` gives the
    language of each that is known to have only one.
    """
    paths = list(map(file_of, files))
    languages = file_langs or ([None] * len(files) if columns else langs)
    described = [
        File(path, name, kind, lang, found=bool(names))
        for path, name, kind, lang in zip(
            paths, names or map(str, paths), formats, languages, strict=True
        )
    ]
    log.info(f"reading {file_sets.listed([file.name for file in described])}")
    write_files(out, described, langs, columns or langs, Options(**options or {}))


def write_files(
    out: Path,
    files: list[File],
    langs: list[str],
    order: list[str],
    options: Options = DEFAULT_OPTIONS,
    on_drop: OnDrop | None = None,
) -> None:
    """Write the files' text as a corpus, with the counts of what was dropped."""
    funnel = Funnel(on_drop)
    with TemporaryDirectory(dir=out) as scratch:
        rows = Reader(langs, order, funnel, options).rows(files, Path(scratch))
        write_corpus(out, langs, track(rows))
    funnel.save(out)


class Reader:
    """Reads the `langs` of each text. `order` stands in where a file names no languages."""

    def __init__(
        self,
        langs: Sequence[str],
        order: Sequence[str],
        funnel: Funnel,
        options: Options = DEFAULT_OPTIONS,
    ) -> None:
        # From here on, each language goes by the code that the files have for it.
        self._codes = {x: chosen_for(x, options.codes) or x for x in (*langs, *order)}
        self._exact = {self._codes[x] for x in langs if chosen_for(x, options.codes)}
        self._funnel, self._bad = funnel, BadRows(options.max_bad_rows, funnel)
        self._request = Request(
            tuple(self._codes[lang] for lang in langs),
            tuple(self._codes[lang] for lang in order),
            self._bad,
            {self._codes[x]: c for x in langs if (c := chosen_for(x, options.columns))},
            options.delimiter,
            options.sheet,
        )
        self._met: set[str] = set()
        self._filled: set[str] = set()

    def rows(self, files: Sequence[File], scratch: Path) -> Iterator[Row]:
        """Yield the rows of files, folders, globs and archives. Members go to `scratch`."""
        bad = self._bad
        for rows in self._parts(files, scratch):
            for row in rows:
                if not (text := "".join(row)).isprintable():
                    if bad.allowed and DAMAGED in text:
                        bad.drop("not UTF-8", [cell.replace(DAMAGED, "\ufffd") for cell in row])
                        continue
                    row = list(map(_printable, row))
                bad.good += 1
                yield row
        bad.finish()
        self._funnel.count(None, bad.good)
        if not bad.good:
            raise UserError(f"{file_sets.listed([file.name for file in files])} {self._why_none()}")

    def _why_none(self) -> str:
        langs, met = self._request.langs, tuple(sorted(self._met - {UNNAMED}))
        if not met:
            return "is empty, or holds no known format"
        absent = [x for x in langs if not closest(x, met) or (x in self._exact and x not in met)]
        if absent and UNNAMED not in self._met:
            has = f"it has {file_sets.listed(met, 30)}. Choose with {how_to_choose(absent[0])}"
            return f"has no text in {' and '.join(langs)}; {has}"
        if empty := [lang for lang in langs if not closest(lang, tuple(self._filled))]:
            return f"has no pairs: its {' and '.join(empty)} text is empty in every row"
        return f"has no row with text in both {' and '.join(langs)}"

    def _parts(self, given: Sequence[File], scratch: Path) -> Iterator[Iterable[Row]]:
        """Yield the rows of each file that has all languages, then of each set of aligned files."""
        request = self._request
        given = [file._replace(lang=self._codes.get(file.lang or "")) for file in given]
        files = [file for each in given for file in self._expanded(each, scratch)]
        sides = []
        for file in file_sets.with_languages(files, request.order):
            if file.lang or file.format in ONE_LANGUAGE:
                sides.append(file)
            else:
                yield self._table(file)
        if sides:
            yield from map(self._joined, file_sets.pair_files(sides, request.order, request.langs))

    def _expanded(self, given: File, scratch: Path, depth: int = 0) -> list[File]:
        """List the files to read in a folder, a glob or an archive. Any other file is itself."""
        order, langs = self._request.order, self._request.langs
        if given.lang:
            order = langs = (given.lang,)
        if given.path.is_dir() or file_sets.is_pattern(str(given.path)):
            names = file_sets.select_files(file_sets.find_files(str(given.path)), order, langs)
            members = [File(Path(name), name, format_of(name)) for name in names]
        elif depth < _DEEPEST_ARCHIVE and is_archive(given):
            members = unpack(given, scratch, lambda name: file_sets.is_recognised(name, order))
            members = members or unpack(given, scratch, file_sets.may_be_text)
            chosen = set(file_sets.select_files([each.name for each in members], order, langs))
            members, depth = [member for member in members if member.name in chosen], depth + 1
        else:
            return [given]
        log.info(f"reading {file_sets.listed([member.name for member in members]) or 'nothing'}")
        found = given.found or len(members) > 1
        members = [
            member._replace(format=member.format or given.format, lang=given.lang, found=found)
            for member in members
        ]
        return [file for member in members for file in self._expanded(member, scratch, depth)]

    def _table(self, file: File) -> Iterator[Row]:
        variants = Variants(file.name, self._request.langs, self._exact)
        try:
            yield from variants.rows(READERS[str(file.format)](file, self._request), self._funnel)
        except OtherXml as error:
            if not file.found:
                raise
            log.info(f"not reading: {error}")
        self._met.update(variants.codes)
        self._filled.update(variants.filled)

    def _joined(self, files: Sequence[File]) -> Iterable[Row]:
        if all(file.format == "sgm" for file in files):
            return self._joined_by_id(files)
        return aligned(list(map(self._column, files)), [file.name for file in files])

    def _joined_by_id(self, files: Sequence[File]) -> Iterator[Row]:
        sides = [sgm_segments(file, self._bad) for file in files]
        for key in dict.fromkeys(key for side in sides for key in side):
            row = [side.get(key, "") for side in sides]
            if all(map(str.strip, row)):
                yield row
            else:
                self._funnel.drop(MISSING_SIDE, row)

    def _column(self, file: File) -> Iterator[str]:
        """Read the one language of a file, with a line for every row."""
        if file.format == "txt":
            return file.lines(self._bad)
        lang = str(file.lang)
        request = replace(self._request, langs=(lang,), order=(lang,))
        if (
            len(self._request.langs) > 1
        ):  # dropping a row here would shift it against the other side
            request = replace(request, bad=BadRows(0, self._funnel))
        units = READERS[str(file.format)](file, request)
        return (unit.get(closest(lang, tuple(unit)) or UNNAMED, "") for unit in units)


def _printable(cell: str) -> str:
    # JSON can spell half of a surrogate pair, which is no character.
    return without_controls(cell).encode(errors="replace").decode()
