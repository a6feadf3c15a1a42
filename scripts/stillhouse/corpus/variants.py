"""Choose, once for a whole file, which of its language codes stand for the languages asked for."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice

from stillhouse.corpus.formats.file import UNNAMED, Unit
from stillhouse.corpus.funnel import Funnel
from stillhouse.errors import UserError
from stillhouse.text.languages import (
    closest,
    how_to_choose,
    likely_script,
    log_choice,
    names_language_only,
    same_language,
    spelled_alike,
    variety,
)

MISSING_SIDE = "missing side"
_UNITS_AHEAD = 5000
_MOST_CODES = 1000


class Variants:
    """Turns the units of one file into rows. For a language in `exact`, no other code will do."""

    def __init__(self, name: str, langs: Sequence[str], exact: Collection[str]) -> None:
        self._name, self._langs, self._exact = name, langs, exact
        self.codes: dict[str, None] = {}  # all that the file has, in order
        self.filled: set[str] = set()  # those with text in a unit that was dropped
        self._contrasted: set[str] = set()  # languages of which some unit has two variants
        self._taken: dict[str, list[str]] = {lang: [] for lang in langs}

    def rows(self, units: Iterable[Unit], funnel: Funnel) -> Iterator[list[str]]:
        """Yield each unit's text in the languages, and count the units that lack one."""
        units = iter(units)
        start = list(islice(units, _UNITS_AHEAD))
        self._learn(dict.fromkeys(map(tuple, start)))
        assigned: dict[tuple[str, ...], list[str]] = {}
        blanks = [""] * len(self._langs)
        for unit in chain(start, units):
            if (codes := assigned.get(key := tuple(unit))) is None:
                if self._learn([key]) or len(assigned) > _MOST_CODES:
                    assigned.clear()
                codes = assigned[key] = self._assign(key)
            row = list(map(unit.get, codes, blanks))
            if all(map(str.strip, row)):
                yield row
            else:
                self.filled.update(code for code in codes if unit.get(code, "").strip())
                other = "" in codes and set(unit) - set(codes)
                funnel.drop("other language" if other else MISSING_SIDE, row)
        for lang, taken in self._taken.items():
            if taken and lang not in self._exact:
                log_choice(lang, taken, self.codes, self._name)

    def _learn(self, kinds: Iterable[tuple[str, ...]]) -> bool:
        """Take note of the codes that units have, and return whether that changes the choice."""
        before = len(self.codes), len(self._contrasted)
        for codes in kinds:
            self.codes |= dict.fromkeys(codes[: _MOST_CODES - len(self.codes)])
            for lang in self._langs:
                if sum(same_language(code, lang) for code in codes) > 1:
                    self._contrasted.add(lang)
        if (len(self.codes), len(self._contrasted)) == before:
            return False
        for lang, earlier in self._taken.items():
            self._taken[lang] = self._choose(lang, lang in self._contrasted)
            if set(earlier) - set(self._choose(lang, contrasted=False)):
                raise UserError(
                    f"{self._name}: {earlier[0]} was read as {lang}, but {self._taken[lang][0]} "
                    f"comes later in the file; choose with {how_to_choose(lang)}"
                )
        return True

    def _choose(self, lang: str, contrasted: bool) -> list[str]:
        """List the codes that stand for a language.

        Merged memories spell one language in many ways. So `en` takes both `en-US` and `en-GB`,
        unless the file sets them side by side.
        """
        if lang in self._exact:
            return [code for code in self.codes if spelled_alike(code, lang)]
        same = [code for code in self.codes if same_language(code, lang)]
        if not (best := closest(lang, tuple(same))) or len(same) == 1:
            return [best] if best else []
        if contrasted:
            return [code for code in same if variety(code) == variety(best)]
        same = [code for code in same if likely_script(code) == likely_script(best)]
        if names_language_only(lang) or not variety(lang).region:
            return same
        return [code for code in same if variety(code).region in ("", variety(best).region)]

    def _assign(self, codes: tuple[str, ...]) -> list[str]:
        """Give each language one of a unit's codes, or an empty string. None is used twice."""
        left, found = list(codes), {}
        for lang in sorted(self._langs, key=lambda lang: (lang not in codes, -len(lang))):
            taken = tuple(code for code in left if code in self._taken[lang])
            found[lang] = closest(lang, taken) or (UNNAMED if UNNAMED in left else "")
            left = [code for code in left if code != found[lang]]
        return [found[lang] for lang in self._langs]
