"""Find the files of a folder or a glob, tell their languages, and pair them."""

import glob
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from stillhouse.corpus.formats.archives import is_hidden
from stillhouse.corpus.formats.file import File
from stillhouse.corpus.formats.readers import ONE_LANGUAGE, format_of
from stillhouse.corpus.path_marks import PathMarks
from stillhouse.errors import UserError
from stillhouse.runtime.progress import log
from stillhouse.text.languages import (
    how_to_choose,
)

_NOT_TEXT = re.compile(r"README|LICEN[CS]E|COPYING|\.(md|pdf|docx?|html?|ids)$", re.IGNORECASE)
_ARCHIVE = re.compile(r"\.(zip|tgz|tar(\.\w+)?)$", re.IGNORECASE)


def is_pattern(name: str) -> bool:
    """Tell whether a path is a glob. A file that exists is itself, whatever is in its name."""
    return bool(re.search(r"[*?]|\[.+\]", name)) and not Path(name).exists()


def find_files(place: str) -> list[str]:
    """List the files that a glob matches, or that a folder has at any depth, in order of name."""
    pattern = place if is_pattern(place) else glob.escape(place)
    found = set()
    for match in map(Path, glob.glob(pattern, recursive=True)):  # noqa: PTH207
        inside = [match] if match.is_file() else filter(Path.is_file, match.rglob("*"))
        found |= {path for path in inside if not is_hidden(str(path.relative_to(match.parent)))}
    if not found:
        raise UserError(f"{place} {'matches' if is_pattern(place) else 'holds'} no file")
    return list(map(str, sorted(found)))


def may_be_text(name: str) -> bool:
    """Tell whether a file in a folder or an archive is more than a note that comes with it."""
    return not _NOT_TEXT.search(PurePosixPath(name).name)


def is_recognised(name: str, order: Sequence[str], marks: PathMarks | None = None) -> bool:
    """Tell whether a path names a format or a language, alone or among the paths of `marks`."""
    plain = len(order) == 1 and ".txt" in PurePosixPath(name).suffixes
    if plain or format_of(name) or _ARCHIVE.search(name):
        return may_be_text(name)
    return may_be_text(name) and bool((marks or PathMarks(["", name], order)).language(name))


def select_files(names: Sequence[str], order: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """Choose among the files of a folder or an archive, by their names alone.

    Those of a known format or language are taken, and failing those the plain text files. Files
    that are named for another language or variant are left out.
    """
    names = list(filter(may_be_text, names))
    marks = PathMarks(names, order)
    known = [name for name in names if is_recognised(name, order, marks)]
    chosen = {
        name: None
        for name in known or names
        if not marks.is_foreign(name)
        and (
            marks.language(name) in (None, *wanted) or format_of(name) not in (None, *ONE_LANGUAGE)
        )
    }
    left = [name for name in names if name not in chosen]
    if foreign := [name for name in left if marks.is_foreign(name)]:
        log.info(f"not reading {listed(foreign)}, for another language or variant")
    if unknown := [
        name for name in left if not marks.is_foreign(name) and not marks.language(name)
    ]:
        log.warning(f"not reading {listed(unknown)}: no format or language is in the name")
    marks.log_choices()
    return list(chosen)


def languages_named(names: Sequence[str], order: Sequence[str], by_side: bool) -> list[str | None]:
    """Return the language that each path is marked with, if its format holds only one."""
    marks = PathMarks(names, order, by_side)
    return [marks.language(n) if format_of(n) in (None, *ONE_LANGUAGE) else None for n in names]


def with_languages(files: Sequence[File], order: Sequence[str]) -> list[File]:
    """Tell plain text from tables, and give each file in one language the one in its path."""
    marks = PathMarks([file.name for file in files], order, any(file.found for file in files))
    described = []
    for file in files:
        if not file.format or file.format in ONE_LANGUAGE:
            lang = file.lang or marks.language(file.name)
            certain = file.lang or len(order) == 1 or marks.ends_in_language(file.name)
            if not file.format and not certain and _is_table(file, marked=bool(lang)):
                file = file._replace(format="tsv")
            else:
                file = file._replace(format=file.format or "txt", lang=lang)
            if not file.lang and len(order) > 1 and marks.is_foreign(file.name):
                raise _unpaired(f"{file.name} is named for another language", order)
        described.append(file)
    return described


def _is_table(file: File, marked: bool) -> bool:
    tabs = ["\t" in line for line in file.first_lines(20 if marked else 3) if line]
    return all(tabs) if marked else not tabs or any(tabs)


def pair_files(
    files: Sequence[File], order: Sequence[str], wanted: Sequence[str]
) -> list[Sequence[File]]:
    """Group files of one language each into sets that match line by line."""
    if len(wanted) > 1 and (cues := [f.name for f in files if f.format in ("srt", "vtt")]):
        raise UserError(f"{cues[0]}: subtitles are monolingual text; name one language")
    by_lang = {lang: [file for file in files if file.lang == lang] for lang in order}
    unnamed = [file for file in files if not file.lang]
    lacking = [lang for lang in order if not by_lang[lang]]
    if len(order) == 1:
        return [[file._replace(lang=order[0])] for file in files]
    if unnamed:
        if len(files) == 1:
            raise UserError(f"{files[0].name} has no tabs, and each language needs a file")
        if len(unnamed) != len(lacking) or (len(unnamed) > 1 and unnamed[0].found):
            names = listed([file.name for file in unnamed])
            raise _unpaired(f"the names do not say which language is in {names}", order)
        by_lang |= {x: [file._replace(lang=x)] for x, file in zip(lacking, unnamed, strict=True)}
    marks = PathMarks([file.name for file in files], order, any(file.found for file in files))
    sides = [by_lang[lang] for lang in wanted]
    stems = [[marks.without_language(file.name) for file in side] for side in sides]
    counts = list(map(Counter, stems))
    if all(count == counts[0] for count in counts):
        place = {stem: number for number, stem in enumerate(stems[0])}
        sides = [
            sorted(side, key=lambda file: place[marks.without_language(file.name)])
            for side in sides
        ]
    elif len(set(map(len, sides))) > 1 or set(stems[0]) & set(stems[-1]):
        alone = [
            f"{file.name} ({file.lang})"
            for side, its_stems in zip(sides, stems, strict=True)
            for file, stem in zip(side, its_stems, strict=True)
            if len({count[stem] for count in counts}) > 1
        ]
        raise _unpaired(f"each language needs a file, and {listed(alone)} has no partner", order)
    elif len(sides[0]) > 1:
        pairs = [" with ".join(file.name for file in group) for group in zip(*sides, strict=True)]
        log.warning(f"the files' names do not match, so they are paired in order: {listed(pairs)}")
    return list(zip(*sides, strict=True))


def listed(names: Sequence[str], most: int = 10) -> str:
    """Join names for a message, without all of a long list."""
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)


def _unpaired(problem: str, order: Sequence[str]) -> UserError:
    paths = ", ".join(f"{lang}: FILES" for lang in order)
    return UserError(
        f"{problem}. Give each language its files with `path: {{{paths}}}`, or say which word "
        f"of the names marks a language with {how_to_choose(order[-1], 'WORD')}"
    )
