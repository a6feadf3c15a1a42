"""List the files that a source's `path` or `url` stands for."""

from collections.abc import Mapping
from pathlib import Path

from stillhouse.config.sources import Source
from stillhouse.config.values import file_name, fill
from stillhouse.corpus.file_sets import find_files, is_pattern, languages_named, select_files
from stillhouse.corpus.formats.readers import format_of
from stillhouse.corpus.templates import fill_as_on_disk
from stillhouse.errors import UserError
from stillhouse.text.languages import chosen_for, closest

_NAME_THEIR_LANGUAGES = ("xml", "po", "mo")


class SourceFiles:
    """The files to read for `langs`. A plain path need not exist yet: a rule may write it."""

    def __init__(self, source: Source, pair: tuple[str, str], langs: list[str]) -> None:
        self._source, self._pair, self._langs = source, pair, langs
        given = tuple(source.langs or sorted(pair))
        ours = {closest(lang, given): lang for lang in langs}
        self.order = [ours.get(code, code) for code in given]  # of a table's columns
        self.is_set = False  # whether it is more than one file, or one for each language
        self.files: list[tuple[str, str | None]] = []  # each with its language, if it has only one
        for template, lang in self._templates():
            self.files += self._expanded(self._filled(template, lang or langs[0]), lang)
        self.files = list(dict.fromkeys(self.files))
        self.formats = [
            source.format or format_of(file_name(name) if source.url else name)
            for name, _ in self.files
        ]
        self._check_order_is_known()

    def _templates(self) -> list[tuple[str, str | None]]:
        location, found = self._source.location, []
        for lang in self._langs:
            places = chosen_for(lang, location) if isinstance(location, Mapping) else location
            self.is_set |= isinstance(places, list)
            for place in places if isinstance(places, list) else [str(places)]:
                by_language = isinstance(location, Mapping) or "{lang}" in place
                found.append((place, lang if by_language else None))
        return list(dict.fromkeys(found))

    def _code(self, lang: str) -> str:
        return chosen_for(lang, self._source.codes or {}) or lang

    def _filled(self, template: str, lang: str) -> str:
        codes = self._source.codes or {}
        spelled = chosen_for(lang, codes) or str(closest(lang, tuple(self._source.langs or [lang])))
        pair = self._code(self._pair[0]), self._code(self._pair[1])
        if self._source.url:
            return fill(template, pair, spelled)
        return fill_as_on_disk(template, pair, spelled, set(codes.values()))

    def _expanded(self, place: str, lang: str | None) -> list[tuple[str, str | None]]:
        """List the files of a folder or a glob. Anything else is one file."""
        if self._source.url or not (is_pattern(place) or Path(place).is_dir()):
            return [(place, lang)]
        self.is_set = True
        order = {self._code(each): each for each in ([lang] if lang else self.order)}
        wanted = list(map(self._code, [lang] if lang else self._langs))
        every = find_files(place)
        if not (names := select_files(every, list(order), wanted)):
            raise UserError(f"{place} has no file for {' and '.join(wanted)}")
        if lang or len(self._langs) > 1:
            return [(name, lang) for name in names]
        # Without the other language's files beside them, the names might no longer tell.
        marks = dict(zip(every, languages_named(every, list(order), by_side=True), strict=True))
        return [(name, order.get(marks[name] or "")) for name in names]

    def _check_order_is_known(self) -> None:
        """Ask for `langs` unless each file, its name or `columns` says which language is where."""
        source = self._source
        if source.langs or all(chosen_for(lang, source.columns or {}) for lang in self._langs):
            return
        names = [name for name, _ in self.files]
        marks = languages_named(names, list(map(self._code, self.order)), by_side=False)
        for (name, lang), kind, mark in zip(self.files, self.formats, marks, strict=True):
            if not (lang or kind in _NAME_THEIR_LANGUAGES or (mark and self.is_set)):
                raise UserError(
                    f"say which languages {name} holds, in the order of its columns, as in "
                    f"`langs: [{', '.join(self._pair)}]`"
                )
