"""Normalise a corpus, and drop the rows that fail a rule, language id or the noise model."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from stillhouse.config.cleaning import Rules
from stillhouse.corpus import noise_model
from stillhouse.corpus.features import features
from stillhouse.corpus.folder import langs_of, rows_of, shard_lines, write_corpus
from stillhouse.corpus.funnel import Funnel
from stillhouse.corpus.langid import Chances, LanguageId
from stillhouse.corpus.rules import fault
from stillhouse.errors import UserError
from stillhouse.runtime.hardware import Compute
from stillhouse.runtime.progress import track
from stillhouse.text.lines import Row, batched, normalise

BLOCK_ROWS = 2000  # are judged together
_SWAPPED = 0.5  # each side is at least this likely to be in the other's language
_SWAPPED_FILE = 20  # pairs; from here on, mostly swapped means that the columns are


class Cleaner:
    def __init__(
        self,
        langs: Sequence[str],
        rules: Rules,
        language_id: Path | None = None,
        encoder: Path | None = None,
        compute: Compute = Compute(),
    ) -> None:
        self.langs, self.rules = langs, rules
        self._language_id = LanguageId(language_id) if language_id else None
        self._encoder = None
        if encoder:
            from stillhouse.align.encoder import Encoder

            self._encoder = Encoder(encoder, compute)

    def clean(self, rows: Iterable[Row], funnel: Funnel) -> Iterator[Row]:
        for block in batched(rows, BLOCK_ROWS):
            normal = [list(map(normalise, row)) for row in block]
            reasons = self.reasons(normal)
            for row, reason in zip(normal, reasons, strict=True):
                if reason:
                    funnel.drop(reason, row)
                else:
                    yield row
            funnel.count(None, reasons.count(None))

    def reasons(self, rows: Sequence[Row]) -> list[str | None]:
        """Why each row of a block is dropped, or None."""
        reasons, chances = self.screen(rows)
        left = [number for number, reason in enumerate(reasons) if not reason]
        if not left or len(self.langs) == 1:
            return reasons
        pairs, skip, model = (
            [rows[number] for number in left],
            self.rules.skip,
            noise_model.weights(),
        )
        cosines = self._encoder.cosines(*zip(*pairs, strict=True)) if self._encoder else None
        if "unlikely pair" not in skip:
            odds = noise_model.evidence(features(pairs, chances), model)
            odds = odds if cosines is None else noise_model.with_similarity(odds, cosines, model)
            caution = model["caution" if cosines is None else "similarity_caution"]
            for number in compress(left, noise_model.noise(odds, caution) > self.rules.max_noise):
                reasons[number] = "unlikely pair"
        if cosines is not None and "dissimilar" not in skip:
            for number in compress(left, cosines < self.rules.min_similarity):
                reasons[number] = "dissimilar"
        return reasons

    def screen(self, rows: Sequence[Row]) -> tuple[list[str | None], list[Chances]]:
        """The reasons that need no weighing, and language id's view of the rows that are left."""
        reasons = [fault(row, self.rules) for row in rows]
        left = np.flatnonzero([not reason for reason in reasons])
        if not self._language_id:
            return reasons, [Chances.trusting(len(left)) for _ in self.langs]
        sides = [[rows[row][side] for row in left.tolist()] for side in range(len(self.langs))]
        chances = list(map(self._language_id.chances, sides, self.langs, self.langs[::-1]))
        failing: dict[str, NDArray[np.bool_]] = {
            "swapped sides": (chances[0].partner > _SWAPPED) & (chances[-1].partner > _SWAPPED),
            "wrong language": np.any(list(map(Chances.foreign, chances, sides)), axis=0),
        }
        for reason, failed in failing.items():
            for number in left[failed & (reason not in self.rules.skip)].tolist():
                reasons[number] = reasons[number] or reason
        passed = np.array([not reasons[number] for number in left.tolist()], bool)
        return reasons, [Chances(*(column[passed] for column in side)) for side in chances]


def clean_corpus(
    out: Path,
    corpus: Path,
    rules: Rules,
    language_id: Path | None = None,
    encoder: Path | None = None,
    shard: int = 0,
    compute: Compute = Compute(),
) -> None:
    langs, funnel = langs_of(corpus), Funnel()
    span = shard_lines(corpus, shard, rules.shards, BLOCK_ROWS)
    rows = track(islice(rows_of(corpus), span.start, span.stop), total=len(span))
    cleaner = Cleaner(langs, rules, language_id, encoder, compute)
    write_corpus(out, langs, cleaner.clean(rows, funnel))
    _check_columns(funnel.total(), langs)
    funnel.save(out)


def _check_columns(counts: Counter[str], langs: Sequence[str]) -> None:
    if counts["swapped sides"] >= max(_SWAPPED_FILE, 0.75 * counts.total()):
        raise UserError(
            f"{counts['swapped sides']:,} of {counts.total():,} pairs have their {langs[0]} and "
            f"{langs[1]} sides swapped; name the languages in the order of the columns"
        )
