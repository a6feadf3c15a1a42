"""Write a stored corpus as line-aligned text files or as TMX."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from xml.sax.saxutils import escape

from stillhouse import __version__
from stillhouse.corpus.folder import column_of, lines_in
from stillhouse.corpus.formats.readers import format_of
from stillhouse.errors import UserError
from stillhouse.runtime.progress import log, track
from stillhouse.text.lines import Row, atomic, write_lines

_NOT_IN_XML = re.compile("[\ufffe\uffff]")  # a stored corpus has no control characters


def output_files(name: str, langs: Sequence[str]) -> list[Path]:
    """List the files that a name stands for: one TMX file, or a text file for each language."""
    if _is_tmx(name) and "{lang}" not in name:
        return [Path(name)]
    if format_of(name) or (len(langs) > 1 and "{lang}" not in name):
        raise UserError(
            f"--out {name}: name a .tmx file, or line-aligned text as in 'corpus.{{lang}}'; "
            "without --out, tab-separated rows go to standard output"
        )
    return [Path(name.replace("{lang}", lang)) for lang in langs]


def write_files(corpus: Path, langs: Sequence[str], files: Sequence[Path], note: str) -> None:
    """Write the files, compressed as their names say. None appears unless all are whole."""
    with ExitStack() as stack:
        partials = [stack.enter_context(atomic(file)) for file in files]
        if _is_tmx(files[0].name):
            write_lines(partials[0], _tmx(rows_in(corpus, langs), langs, note))
            return
        for lang, partial in zip(langs, partials, strict=True):
            write_lines(partial, track(column_of(corpus, lang), total=lines_in(corpus)))


def rows_in(corpus: Path, langs: Sequence[str]) -> Iterator[Row]:
    """Yield a corpus's rows with their cells in the order of `langs`."""
    rows = zip(*(column_of(corpus, lang) for lang in langs), strict=True)
    return track(rows, total=lines_in(corpus))


def _is_tmx(name: str) -> bool:
    return format_of(name) == "xml" and ".tmx" in map(str.lower, Path(name).suffixes[-2:])


def _tmx(rows: Iterable[Row], langs: Sequence[str], note: str) -> Iterator[str]:
    """Yield the lines of a TMX 1.4 document. Tags in the text are escaped like any other text."""
    codes, replaced = [lang.replace("_", "-") for lang in langs], 0
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<tmx version="1.4">'
    yield (
        f'<header creationtool="Stillhouse" creationtoolversion="{__version__}" segtype="sentence" '
        f'o-tmf="Stillhouse" adminlang="en" srclang="{codes[0]}" datatype="plaintext">'
        f"<note>{escape(note)}</note></header>\n<body>"
    )
    for row in rows:
        variants = "".join(
            f'<tuv xml:lang="{code}"><seg>{escape(text)}</seg></tuv>'
            for code, text in zip(codes, row, strict=True)
        )
        variants, count = _NOT_IN_XML.subn("\ufffd", variants)
        replaced += count
        yield f"<tu>{variants}</tu>"
    yield "</body>\n</tmx>"
    if replaced:
        log.warning(f"warning: XML cannot hold U+FFFE and U+FFFF, so {replaced:,} became U+FFFD")
