"""Choose the column of each language. A header that leaves a doubt is an error."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from stillhouse.corpus.formats.file import Request, Unit
from stillhouse.corpus.formats.headings import (
    SOURCE_WORDS,
    TARGET_WORDS,
    Column,
    Mention,
    code_in_cell,
    mention_of,
)
from stillhouse.errors import UserError
from stillhouse.runtime.progress import log
from stillhouse.text.languages import closest, is_two_letter_language, variety

_ROWS_TO_TRUST_NUMBERS = 5
_cached_code = lru_cache(1024)(code_in_cell)


class Layout(NamedTuple):
    """Where a row has each language's text."""

    texts: dict[str, int]  # a language's code to its column
    labels: dict[str, int] = {}  # the same codes to columns that give each row's real language

    @property
    def last(self) -> int:
        return max([*self.texts.values(), *self.labels.values()])

    def unit_maker(self) -> Callable[[Sequence[str]], Unit]:
        """Return the function from a row's cells to its texts by language."""
        texts, labels = list(self.texts.items()), self.labels
        if not labels and len(texts) == 2:  # the usual case, twice as fast without a loop
            (one, first), (other, second) = texts
            return lambda cells: {one: cells[first].strip(), other: cells[second].strip()}
        if not labels:
            return lambda cells: {code: cells[at].strip() for code, at in texts}

        def labelled(cells: Sequence[str]) -> Unit:
            codes = {code: _cached_code(cells[at]) for code, at in labels.items()}
            if len(set(labels.values())) < len(labels):  # one column gives the pair, as `en-de`
                pair = next(iter(codes.values())).replace("2", "-").partition("-")
                codes = dict(zip(labels, pair[::2], strict=True))
            return {codes.get(code, code): cells[at].strip() for code, at in texts}

        return labelled


class MissingColumn(UserError):
    """The table has a header, and no column for a language."""


class Header:
    """The first row of a table, which may or may not name the columns."""

    def __init__(
        self, cells: Sequence[str], below: Sequence[Sequence[str]], request: Request, name: str
    ) -> None:
        self._request, self._name = request, name
        self._columns = [
            Column(n, cell.strip(), [v for row in below if row[n:] and (v := row[n].strip())])
            for n, cell in enumerate(cells)
        ]

    def names_all_languages(self) -> bool:
        """Tell whether each language is in some heading."""
        return all(_mentions(lang, self._columns) for lang in self._request.langs)

    def layout(self, certain: bool = False, by_role: bool = True) -> Layout | None:
        """Return the columns that the headings name, or nothing if they name none.

        Unless it is `certain` that this row is a header, it must also read as one.
        """
        request = self._request
        chosen = {lang: self._chosen(lang) for lang in request.langs if lang in request.columns}
        if None in chosen.values():
            return None
        fixed = {lang: column.number for lang, column in chosen.items() if column}
        if len(fixed) == len(request.langs):
            by_name = any(isinstance(request.columns[lang], str) for lang in fixed)
            return Layout(fixed) if certain or by_name or self._looks_like_header() else None
        free = [column for column in self._columns if column.number not in fixed.values()]
        mentions = {lang: _mentions(lang, free) for lang in request.langs if lang not in fixed}
        if all(mentions.values()) and (certain or fixed or _reads_as_header(mentions)):
            return Layout(fixed | self._by_language(mentions))
        return self._by_role(fixed, mentions) if by_role else None

    def positions(self) -> Layout:
        """Return the columns of a table without a header: as the user numbers them, or in order."""
        request = self._request
        for lang, name in request.columns.items():
            if lang in request.langs and not self._chosen(lang):
                raise self.missing(f"has no column {name}", lang)
        if all(lang in request.columns for lang in request.langs):
            return Layout({lang: int(request.columns[lang]) - 1 for lang in request.langs})
        if request.columns:
            raise self.missing("has no header, so each language needs a column")
        self._refuse_other_languages()
        numbers = [
            column.number + 1
            for column in self._columns
            if len(column.values) >= _ROWS_TO_TRUST_NUMBERS and "".join(column.values).isdecimal()
        ]
        if numbers and numbers[0] <= len(request.order) and len(numbers) < len(self._columns):
            raise self.missing(f"has only numbers in column {numbers[0]}")
        return Layout({lang: request.order.index(lang) for lang in request.langs})

    def missing(self, problem: str, lang: str | None = None) -> MissingColumn:
        """Make the error that lists the columns and says how to choose among them."""
        headings = ", ".join(column.heading[:30] or '""' for column in self._columns[:30])
        how = how_to_choose_columns([lang] if lang else self._request.langs)
        return MissingColumn(f"{self._name} {problem}; its columns are {headings}. {how}")

    def _ambiguous(self, lang: str, columns: Sequence[Column]) -> UserError:
        choices = " or ".join(f"{each.heading} (column {each.number + 1})" for each in columns)
        how = how_to_choose_columns([lang])
        return UserError(f"{self._name}: the {lang} text could be in {choices}. {how}")

    def _chosen(self, lang: str) -> Column | None:
        """Find the column that the user chose for a language."""
        choice = self._request.columns[lang]
        if isinstance(choice, int):
            return self._columns[choice - 1] if choice <= len(self._columns) else None
        found = [column for column in self._columns if column.heading == choice]
        found = found or [c for c in self._columns if c.heading.lower() == choice.lower()]
        if len(found) > 1:
            raise self._ambiguous(lang, found)
        return found[0] if found else None

    def _looks_like_header(self) -> bool:
        mentions = {lang: _mentions(lang, self._columns) for lang in self._request.langs}
        return (
            (all(mentions.values()) and _reads_as_header(mentions))
            or any(each.plain for found in mentions.values() for each in found)
            or any(column.role or column.is_row_key for column in self._columns)
            or sum(column.names_any_language for column in self._columns) > 1
        )

    def _by_language(self, mentions: dict[str, list[Mention]]) -> dict[str, int]:
        """Take plain headings before others, then the closest variant, then those worded alike."""
        left = {}
        for lang, found in mentions.items():
            found = [each for each in found if each.plain] or found
            found = [each for each in found if not each.column.holds_keys] or found
            if not (best := closest(lang, tuple(each.code for each in found))):
                raise self.missing(f"has {lang} only in another script", lang)
            left[lang] = [each for each in found if variety(each.code) == variety(best)]
        shared = set.intersection(*({each.rest for each in found} for found in left.values()))
        if shared:
            shared = {()} if () in shared else shared
            left = {lang: [m for m in found if m.rest in shared] for lang, found in left.items()}
        roles = [column for column in self._columns if column.role]
        for lang, found in left.items():
            columns = [each.column for each in found]
            if not found[0].plain and (roles or not shared):  # such as a lone `comment_de`
                taken = {each.column.number for others in left.values() for each in others}
                columns += roles or [c for c in self._columns if c.number not in taken]
            if len(columns) > 1:
                raise self._ambiguous(lang, columns)
            if others := [m.column.heading for m in mentions[lang] if m.column != columns[0]]:
                taking = f"taking column {columns[0].heading} for {lang}, not {', '.join(others)}"
                log.info(f"{self._name}: {taking}. {how_to_choose_columns([lang])}")
        texts = {found[0].code: found[0].column.number for found in left.values()}
        if len(set(texts.values())) < len(left):
            raise self.missing(f"has no separate columns for {' and '.join(left)}")
        return texts

    def _by_role(self, fixed: dict[str, int], mentions: dict[str, list[Mention]]) -> Layout | None:
        """Read headings such as `source` and `target`, or `English` and `Translation`."""
        order = self._request.order
        if not any(column.role for column in self._columns) or len(order) > 2:
            return None
        labels = [column for column in self._columns if column.holds_languages(order)]
        labels = [c for c in labels if not c.role or len(labels) < len(self._columns) - 1]
        roles = [c for c in self._columns if c.role and c not in labels]
        roles = [column for column in roles if column.number not in fixed.values()]
        named = {lang: found for lang, found in mentions.items() if any(m.plain for m in found)}
        if len(order) == 1:
            texts = [column for column in roles if column.role == "text"] or roles
            sides = {order[0]: texts}
        elif (fixed or named) and {"source", "target"} - {column.role for column in roles}:
            fixed = fixed | self._by_language(named) if named else fixed
            rest = [lang for lang in mentions if lang not in named]
            sides = {lang: self._partners(lang, roles, [*fixed.values()], labels) for lang in rest}
        else:
            sides = dict(zip(order, _source_and_target(roles), strict=True))
        if not all(sides.values()):
            return None
        for lang, columns in sides.items():
            if len(columns) > 1:
                raise self._ambiguous(lang, columns)
        texts_at = {lang: columns[0].number for lang, columns in sides.items()} | fixed
        return Layout(texts_at, self._labels(labels, sides))

    def _partners(
        self, lang: str, roles: list[Column], taken: list[int], labels: list[Column]
    ) -> list[Column]:
        """List the columns that could hold `lang`, where only the other language is named."""
        others = [c for c in self._columns if c.number not in taken and c not in labels]
        others = [column for column in others if not column.holds_keys]
        roles = [column for column in roles if column in others]
        if any(column.names_any_language for column in others):
            return []
        if all({"target", "translation"} & set(column.words) for column in roles):
            return roles
        # As a heading, `source` may also say where the text is from.
        provenance = lang != self._request.order[0] and [c.role for c in others] == ["source"]
        return [] if provenance else others

    def _labels(self, labels: list[Column], sides: dict[str, list[Column]]) -> dict[str, int]:
        """Tell which column, if any, gives the language of each side."""
        langs, found = list(sides), {}
        for column in labels:
            words = {*column.words, column.heading[-1:]}
            role = "source" if words & {*SOURCE_WORDS, "from", "1"} else None
            role = "target" if words & {*TARGET_WORDS, "to", "2"} else role
            if len(langs) == 2 and not role and all(map(_is_pair, column.values or [""])):
                return dict.fromkeys(langs, column.number)
            if len(langs) == 2:
                lang = langs[role != "source"]
            elif role and (role == "target") != (sides[langs[0]][0].role == "target"):
                continue
            else:
                lang = langs[0]
            if lang in found:
                raise self.missing("has several columns that name languages")
            found[lang] = column.number
        return found

    def _refuse_other_languages(self) -> None:
        """Refuse a first row that names languages, but not all of those asked for.

        A short code alone may be a word, as `no` and `it` are, so it takes more than one.
        """
        order = self._request.order
        ours = {
            column.number: lang
            for column in self._columns
            for lang in order
            if (column.names_any_language or len(column.heading) > 3)
            and (mention := mention_of(lang, column))
            and mention.plain
        }
        named = [*ours.values()] or [code_in_cell(column.heading) for column in self._columns]
        if len(named) > 1 and len(set(named)) == 1:
            return  # `German` and `Deutsch` translate each other
        others = [c for c in self._columns if c.names_any_language and c.number not in ours]
        misplaced = any(order[number:][:1] != (lang,) for number, lang in ours.items())
        spelled_out = [column for column in self._columns if len(column.heading) > 3]
        if (
            misplaced
            or (ours and (others or any(column.role for column in self._columns)))
            or any(column.number in ours for column in spelled_out)
            or sum(column in others for column in spelled_out) >= min(2, len(order))
        ):
            absent = [lang for lang in order if lang not in ours.values()] or order
            raise self.missing(f"names no column for {' and '.join(absent)}")


def how_to_choose_columns(langs: Sequence[str]) -> str:
    """Name the setting and the option that choose columns."""
    setting = ", ".join(f"{lang}: COLUMN" for lang in langs)
    option = " ".join(f"--column {lang}=COLUMN" for lang in langs)
    return f"Choose by name or number with `columns: {{{setting}}}` or `import {option}`"


def _mentions(lang: str, columns: Sequence[Column]) -> list[Mention]:
    found = (mention_of(lang, column) for column in columns if not column.is_row_key)
    return [mention for mention in found if mention]


def _reads_as_header(mentions: dict[str, list[Mention]]) -> bool:
    """Tell headings from a pair of short sentences that mention their languages."""
    found = [each for side in mentions.values() for each in side]
    if len({each.column.number for each in found}) < len(mentions):
        return False
    wordings = [{each.rest for each in side} for side in mentions.values()]
    worded_alike = len(mentions) > 1 and set.intersection(*wordings)
    return bool(worded_alike) or any(each.plain or _is_identifier(each) for each in found)


def _is_identifier(mention: Mention) -> bool:
    heading = mention.column.heading
    return " " not in heading and "-" not in heading and heading[-1].isalnum()


def _source_and_target(roles: list[Column]) -> tuple[list[Column], list[Column]]:
    """Return the columns that could be the source, and those that could be the target."""
    sources = [column for column in roles if column.role != "target"]
    targets = [column for column in roles if column.role == "target"]
    # Beside `text` and `translation`, `source` may say where the text is from. Beside `target`, no.
    paired = [column for column in targets if {"target", "trg", "tgt"} & set(column.words)]
    if paired and (explicit := [column for column in sources if column.role == "source"]):
        return explicit, paired
    return sources, targets


def _is_pair(cell: str) -> bool:
    codes = cell.replace("2", "-").split("-")
    return len(codes) == 2 and cell.islower() and all(map(is_two_letter_language, codes))
