"""Find the files of a folder or a glob, tell their languages, and pair them."""

import glob
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from stillhouse.corpus.formats.archives import is_hidden
from stillhouse.corpus.formats.file import File
from stillhouse.corpus.formats.readers import ONE_LANGUAGE, format_of, stem_of
from stillhouse.errors import UserError
from stillhouse.runtime.progress import log
from stillhouse.text.languages import (
    closest,
    code_of_name,
    how_to_choose,
    is_script,
    is_two_letter_language,
    log_choice,
    same_language,
    variety,
)

_NOT_TEXT = re.compile(r"README|LICEN[CS]E|COPYING|\.(md|pdf|docx?|html?|ids)$", re.IGNORECASE)
_ARCHIVE = re.compile(r"\.(zip|tgz|tar(\.\w+)?)$", re.IGNORECASE)
_SIDES = ({"src", "source"}, {"trg", "tgt", "target", "ref"})
# In lower case only the usual regions and scripts count: `de_aa` is a part of a corpus.
_LOWER_CASE_SUBTAGS = "us|gb|ca|br|pt|cn|tw|hk|mx|es|de|at|ch|fr|hans|hant|latn|cyrl|419"
_SUBTAGS = re.compile(
    rf"(?:[_-](?:[A-Z]{{2}}|[A-Z][a-z]{{3}}|{_LOWER_CASE_SUBTAGS})(?![^\W_]))*(?:@\w+)?"
)
_WORD = re.compile(r"[^\W_]+")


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


def is_recognised(name: str, order: Sequence[str]) -> bool:
    """Tell whether a path names a format or one of the languages."""
    plain = len(order) == 1 and ".txt" in PurePosixPath(name).suffixes
    known = plain or format_of(name) or _ARCHIVE.search(name)
    return may_be_text(name) and bool(known or _Marks(["", name], order).language(name))


def select_files(names: Sequence[str], order: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """Choose among the files of a folder or an archive, by their names alone.

    Those of a known format or language are taken, and failing those the plain text files. Files
    that are named for another language or variant are left out.
    """
    names = list(filter(may_be_text, names))
    marks = _Marks(names, order)
    known = [name for name in names if is_recognised(marks.relative(name), order)]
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
    marks = _Marks(names, order, by_side)
    return [marks.language(n) if format_of(n) in (None, *ONE_LANGUAGE) else None for n in names]


def with_languages(files: Sequence[File], order: Sequence[str]) -> list[File]:
    """Tell plain text from tables, and give each file in one language the one in its path."""
    marks = _Marks([file.name for file in files], order, any(file.found for file in files))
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
    marks = _Marks([file.name for file in files], order, any(file.found for file in files))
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


class _Marks:
    """Finds the language that each of a set of paths is marked with, in its name or folders."""

    def __init__(self, names: Sequence[str], order: Sequence[str], by_side: bool = True) -> None:
        """With `by_side`, `src` marks the first of two languages and `tgt` the second."""
        self._order, self._by_side = order, by_side
        # What all the paths share, such as /home/de/, does not tell them apart.
        folders = [PurePosixPath(name).parent.parts for name in names]
        self._shared = next(
            (n for n, level in enumerate(zip(*folders, strict=False)) if len(set(level)) > 1),
            min(map(len, folders), default=0),
        )
        self._found = {name: self._find(name) for name in names}
        self._offered = tuple(dict.fromkeys(mark[0] for mark in self._found.values() if mark))
        self._best = {lang: closest(lang, self._offered) for lang in order}
        self._stems = {self.without_language(name) for name in names if self._found[name]}

    def relative(self, name: str) -> str:
        """Return a path without the folders that all share."""
        return "/".join(PurePosixPath(name).parts[self._shared :])

    def _parts(self, name: str) -> list[str]:
        """Split a path into its folders below the shared ones, and its name's dotted parts."""
        return [*PurePosixPath(name).parent.parts[self._shared :], *stem_of(name).split(".")]

    def _find(self, name: str) -> tuple[str, str, bool] | None:
        """Return the last mark's code, the path without it, and whether it ends the name."""
        parts = self._parts(name)
        for by_side in dict.fromkeys((False, self._by_side)):
            for at in reversed(range(len(parts))):
                marks = self._marks_in(parts[at], by_side)
                if len({variety(code).language for code, _, _ in marks}) == 1:
                    code, start, end = marks[-1]
                    rest = [*parts[:at], parts[at][:start] + parts[at][end:], *parts[at + 1 :]]
                    last = at == len(parts) - 1 and end == len(parts[at]) and not by_side
                    return code, "/".join(rest), last
        return None

    def _marks_in(self, part: str, by_side: bool) -> list[tuple[str, int, int]]:
        marks, done = [], 0
        for word in _WORD.finditer(part):
            if word.start() < done:
                continue
            text, end = word[0], word.end()
            if by_side:
                sides = zip(self._order, _SIDES, strict=False) if len(self._order) == 2 else []
                marks += [(x, word.start(), end) for x, words in sides if text.lower() in words]
                continue
            code = (len(text) > 3 and code_of_name(text, "en")) or text
            if any(same_language(each, lang) for lang in self._order for each in (text, code)):
                tail = _SUBTAGS.match(part, end)
                assert tail, "it may be empty"
                words = _WORD.findall(tail[0])
                # `de-en` is a pair, but `de-DE`, `de_at` and `zh-cn` are variants.
                ordinary = any(len(each) == 4 and not is_script(each) for each in words)  # de_Test
                if ordinary or any(self._is_partner(each, text) for each in words):
                    marks.append((code, word.start(), end))
                else:
                    marks.append((code + tail[0], word.start(), done := tail.end()))
        return marks

    def _is_partner(self, word: str, first: str) -> bool:
        others = (lang for lang in self._order if not same_language(lang, first))
        return word.islower() and any(same_language(word, lang) for lang in others)

    def language(self, name: str) -> str | None:
        """Return the language that a path is marked with, if it is the closest variant."""
        if mark := self._found[name]:
            for lang, best in self._best.items():
                if best and variety(mark[0]) == variety(best) and not self._ends_in_other(name):
                    return lang
        return None

    def ends_in_language(self, name: str) -> bool:
        return bool((mark := self._found[name]) and mark[2])

    def without_language(self, name: str) -> str:
        return mark[1] if (mark := self._found[name]) else "/".join(self._parts(name))

    def _ends_in_other(self, name: str) -> bool:
        """Tell whether a name such as `train.de-fr.fr` ends in a language that is not asked for."""
        *start, last = stem_of(name).split(".")
        ours = any(same_language(last, lang) for lang in self._order)
        return not ours and last in _WORD.findall(".".join(start)) and is_two_letter_language(last)

    def is_foreign(self, name: str) -> bool:
        """Tell whether a path has another variant or language where other paths have ours."""
        if self._found[name]:
            return not self.language(name)
        parts = self._parts(name)
        for at, part in enumerate(parts):
            for start in [word.start() for word in _WORD.finditer(part)]:
                rest = "/".join([*parts[:at], part[:start], *parts[at + 1 :]])
                if rest in self._stems and is_two_letter_language(part[start:]):
                    return True
        return False

    def log_choices(self) -> None:
        for lang, best in self._best.items():
            if best:
                alike = [code for code in self._offered if variety(code) == variety(best)]
                log_choice(lang, alike, self._offered, "file names")
