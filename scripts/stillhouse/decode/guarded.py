"""Decode with guards: check each translation, and decode again only the lines that fail."""

import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from stillhouse.decode.translation import Translation, Verdict, combined
from stillhouse.errors import UserError
from stillhouse.guards import frame, marks
from stillhouse.guards.check import Check, has_only_the_same_placeholders
from stillhouse.guards.expected import Expectations
from stillhouse.guards.frame import Frame
from stillhouse.guards.glossary import Glossary
from stillhouse.guards.item import Item
from stillhouse.guards.repair import Attempt, without_additions
from stillhouse.model.folder import ModelInfo
from stillhouse.text import spans
from stillhouse.text.casing import Casing
from stillhouse.text.lines import normalise
from stillhouse.text.words import has_letter

Ranks = list[list[Translation]]  # for each rank of a search, a translation of every line
Decode = Callable[[list[str]], Ranks]

_Failures = dict[int, dict[int, list[Item]]]  # by line and rank, the items that were lost

MOST_TAGS = 500  # in one sentence or element
_MAY_BE_ADDED = re.compile(r"[%{}<>$&@\\\ufffd]|://|www\.")
_LONGEST_SHOWN = 2  # digits of a number that a first repair leaves to the model, to inflect by


class _Line(NamedTuple):
    """Holds a line that has items or a frame, without that frame."""

    text: str
    items: list[Item]
    frame: Frame
    is_prose: bool  # it has letters outside its items


class Guards:
    """Sees to it that translations keep their sources' numbers, placeholders, tags and terms."""

    def __init__(self, folder: Path, info: ModelInfo, glossary: Glossary | None) -> None:
        self._info, self._has_terms = info, bool(glossary)
        self._expected = Expectations(info.source, info.target, glossary)
        self._casing = Casing(folder, info.source) if info.taught else None

    def translate(self, texts: list[str], decode: Decode, decode_again: Decode) -> Ranks:
        """Translate sentences. What a repair asks of `decode_again` may have several."""
        lines = {n: self._prepared(text) for n, text in enumerate(texts) if self._needs_care(text)}
        requests = texts.copy()
        for number, line in lines.items():
            requests[number] = line.text if self._is_read_whole(line) else ""
        ranks = decode(requests)
        for rank in ranks:
            for number, translation in enumerate(rank):
                if number not in lines:
                    rank[number] = self._without_additions(translation, texts[number])
        pending = self._failures(lines, ranks)
        if self._has_terms and self._info.taught == "copying":
            pending = self._hint(lines, pending, ranks, decode)
        self._repair(lines, pending, ranks, decode_again)
        for number, line in lines.items():
            for rank in ranks if any(line.frame) else []:
                rank[number] = rank[number]._replace(text=self._framed(rank[number].text, line))
        return ranks

    def _needs_care(self, text: str) -> bool:
        if self._has_terms or spans.may_have_span(text) or not has_letter(text):
            return True
        return bool(self._casing) and frame.has_unusual_case(text, self._info.source)

    def _prepared(self, text: str) -> _Line:
        before = after = key = ""
        if "<" in text:
            if (
                text.count("<") > MOST_TAGS
                and sum(s.kind == "tag" for s in spans.find(text)) > MOST_TAGS
            ):
                raise UserError(
                    f"more than {MOST_TAGS} tags in one sentence or element: {text[:60]}…"
                )
            before, text, after = frame.without_outer_tags(text)
        if "_" in text or "&" in text:
            text, key = frame.without_access_key(text)
        items, capitals = self._expected.items(text), False
        if self._casing:
            usual, capitals = frame.truecased(text, items, self._casing, self._info.source)
            if usual != text:
                text, items = usual, self._expected.items(usual)
        is_prose = has_letter(spans.spliced(text, [(item.start, item.end, "") for item in items]))
        return _Line(text, items, Frame(before, after, key, capitals), is_prose)

    def _is_read_whole(self, line: _Line) -> bool:
        """Say whether the model first reads a line as it is. Some read only stand-ins for spans."""
        return line.is_prose and not (line.items and self._info.taught == "stand-ins")

    def _failures(self, lines: dict[int, _Line], ranks: Ranks) -> _Failures:
        """Check these lines' translations, and mend those that need no model for it."""
        failures: _Failures = defaultdict(dict)
        for index, rank in enumerate(ranks):
            for number, line in lines.items():
                if not line.is_prose:
                    rank[number] = Translation(_as_written(line), True)
                elif not self._is_read_whole(line):
                    failures[number][index] = []
                elif not line.items:
                    rank[number] = self._without_additions(rank[number], line.text)
                elif not has_only_the_same_placeholders(line.text, line.items, rank[number].text):
                    rank[number], check = self._with_right_separators(rank[number], line)
                    if not check.passed or check.adds_a_number() or check.copies_tagged_words():
                        failures[number][index] = check.lost
        return failures

    def _with_right_separators(
        self, translation: Translation, line: _Line
    ) -> tuple[Translation, Check]:
        check = self._check(line, translation.text)
        if (text := check.with_right_separators()) == translation.text:
            return translation, check
        return translation._replace(text=text, verdict=Verdict.REPAIRED), self._check(line, text)

    def _hint(
        self, lines: dict[int, _Line], pending: _Failures, ranks: Ranks, decode: Decode
    ) -> _Failures:
        """Decode the lines that lack a term again, with hints, and return what still fails."""
        hinted = {}
        for number, failed in pending.items():
            lost = {item for items in failed.values() for item in items if item.kind == "term"}
            if lost:
                hinted[number] = marks.hinted(lines[number].text, sorted(lost))
        for rank, translations in zip(ranks, decode(list(hinted.values())), strict=True):
            for number, translation in zip(hinted, translations, strict=True):
                rank[number] = translation
        others = {number: failed for number, failed in pending.items() if number not in hinted}
        return others | self._failures({number: lines[number] for number in hinted}, ranks)

    def _repair(
        self,
        lines: dict[int, _Line],
        pending: _Failures,
        ranks: Ranks,
        decode: Decode,
    ) -> None:
        """Decode failed lines with stand-ins: for all but short numbers, and then for those too."""
        taught, target = self._info.taught, self._info.target
        shown = {number: self._shown(lines[number], failed) for number, failed in pending.items()}
        verdict = Verdict.PASSED if taught == "stand-ins" else Verdict.REPAIRED
        while pending:
            attempts = {
                n: Attempt(lines[n].text, lines[n].items, shown[n], bool(taught), target)
                for n in pending
            }
            decoded, done = decode([text for a in attempts.values() for text in a.requests]), 0
            for number, attempt in attempts.items():
                start, done = done, done + len(attempt.requests)
                for index in list(pending[number]):
                    result, is_clean = self._result(
                        lines[number], attempt, decoded[index][start:done]
                    )
                    if is_clean or not shown[number]:
                        ranks[index][number] = result._replace(verdict=max(verdict, result.verdict))
                        del pending[number][index]
            pending = {number: failed for number, failed in pending.items() if failed}
            shown, verdict = {number: [] for number in pending}, Verdict.REPAIRED

    def _shown(self, line: _Line, failed: dict[int, list[Item]]) -> list[Item]:
        longest = 1 if self._info.taught == "stand-ins" else _LONGEST_SHOWN
        short = (item for item in line.items if item.end - item.start <= longest)
        lost = [item for items in failed.values() for item in items]
        return [item for item in short if item.written.isdigit() and item not in lost]

    def _result(
        self, line: _Line, attempt: Attempt, decoded: list[Translation]
    ) -> tuple[Translation, bool]:
        """Put an attempt together, and say whether another could be no better.

        If even the spaced result fails the check, the line stays untranslated.
        """
        for spaced in (False, True):
            text, unaided = attempt.result([each.text for each in decoded], spaced)
            if (check := self._check(line, normalise(text))).passed:
                break
        else:
            text, unaided = _as_written(line), False
        verdict = Verdict.PASSED if unaided else Verdict.FORCED
        is_clean = unaided and not check.adds_a_number()
        return combined(text, decoded)._replace(verdict=verdict), is_clean

    def _without_additions(self, translation: Translation, source: str) -> Translation:
        if not _MAY_BE_ADDED.search(translation.text):
            return translation
        text = without_additions(translation.text, source, self._info.target)
        if text == translation.text:
            return translation
        return translation._replace(text=text.strip() or source, verdict=Verdict.FORCED)

    def _check(self, line: _Line, translation: str) -> Check:
        return Check(line.text, line.items, translation, self._info.target)

    def _framed(self, translation: str, line: _Line) -> str:
        held = []
        if line.frame.capitals or line.frame.key:
            found = zip(line.items, self._check(line, translation).places, strict=True)
            held = [place for item, place in found if place and item.kind != "term"]
        return frame.framed(translation, line.frame, held, self._info.target)


def _as_written(line: _Line) -> str:
    """Return a line untranslated, but for its numbers and terms."""
    return spans.spliced(line.text, [(item.start, item.end, item.written) for item in line.items])
