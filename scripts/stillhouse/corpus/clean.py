"""Mend a corpus, and drop the rows that fail a rule, a model's check or a user's filter."""

import random
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, islice
from math import ceil
from pathlib import Path

import numpy as np

from stillhouse.config.cleaning import Rules
from stillhouse.corpus import noise_model
from stillhouse.corpus.features import features
from stillhouse.corpus.filters import Filter
from stillhouse.corpus.folder import TEXT_FILE, langs_of, lines_in, shard_lines, write_corpus
from stillhouse.corpus.funnel import KEPT, Funnel, OnDrop
from stillhouse.corpus.langid import LanguageId
from stillhouse.corpus.rules import DISSIMILAR, LEAST_SAMPLE, UNLIKELY
from stillhouse.corpus.survey import Screened, Survey
from stillhouse.errors import UserError
from stillhouse.runtime.hardware import Compute
from stillhouse.runtime.progress import log, track
from stillhouse.text.lines import Row, batched, read_lines

BLOCK_ROWS = 2000  # at most this many are judged together
SAMPLE_ROWS = 2000  # show what is usual in a corpus
_LARGE_LOSS = 0.2
_ADVICE = "If those are good, check the corpus's languages, or name the reason under `skip`."


class Cleaner:
    """Cleans one corpus. Unless `survey` is given a sample, the first block serves as one."""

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
        self._filters = [Filter(named, langs) for named in rules.filters]
        self._survey: Survey | None = None
        self._encoder = None
        if encoder:
            from stillhouse.embed.encoder import Encoder

            self._encoder = Encoder(encoder, compute)

    def survey(self, sample: Sequence[Row]) -> Survey:
        """Learn what is usual in the corpus."""
        self._survey = Survey(self.langs, self.rules, self._language_id, sample)
        return self._survey

    def clean(self, rows: Iterable[Row], funnel: Funnel) -> Iterator[Row]:
        for block in batched(rows, BLOCK_ROWS):
            yield from self.clean_block(block, funnel)

    def clean_block(self, block: Sequence[Row], funnel: Funnel) -> list[Row]:
        kept = []
        for row, reason in zip(*self._judged(block), strict=True):
            if reason:
                funnel.drop(reason, row)
            else:
                kept.append(row)
        funnel.count(None, len(kept))
        return kept

    def reasons(self, block: Sequence[Row]) -> list[str | None]:
        """Give the reason why each row of a block is dropped, or None."""
        return self._judged(block)[1]

    def _judged(self, block: Sequence[Row]) -> tuple[list[Row], list[str | None]]:
        survey = self._survey or self.survey(block)
        rows = list(map(survey.mender.mend, block))
        screened = survey.screen(rows)
        if len(self.langs) == 2 and None in screened.reasons:
            self._weigh(rows, screened)
        for each in self._filters:
            passed = [number for number, reason in enumerate(screened.reasons) if not reason]
            for number, keep in zip(passed, each.keeps([rows[n] for n in passed]), strict=True):
                screened.reasons[number] = None if keep else each.name
        return rows, screened.reasons

    def _weigh(self, rows: Sequence[Row], screened: Screened) -> None:
        """Add the reasons of the noise model and of the sentence encoder."""
        reasons, skip, model = screened.reasons, self.rules.skip, noise_model.weights()
        passed = np.array([not reasons[number] for number in screened.judged])
        left, cosines = list(compress(screened.judged, passed)), None
        if self._encoder:
            cosines = self._encoder.cosines(*zip(*(rows[number] for number in left), strict=True))
        if UNLIKELY not in skip:
            odds = noise_model.evidence(features(screened.sides, screened.languages), model)[passed]
            odds = odds if cosines is None else noise_model.with_similarity(odds, cosines, model)
            caution = model["caution" if cosines is None else "similarity_caution"]
            for number in compress(left, noise_model.noise(odds, caution) > self.rules.max_noise):
                reasons[number] = UNLIKELY
        if cosines is not None and DISSIMILAR not in skip:
            for number in compress(left, cosines < self.rules.min_similarity):
                reasons[number] = DISSIMILAR


def clean_corpus(
    out: Path,
    corpus: Path,
    rules: Rules,
    language_id: Path | None = None,
    encoder: Path | None = None,
    shard: int = 0,
    compute: Compute = Compute(),
    filter_sources: list[Path] | None = None,
    on_drop: OnDrop | None = None,
) -> None:
    """Clean one shard. The sample and the blocks depend on the corpus alone, not on the shards.

    `filter_sources` are the files of `rules.filters`, given so that an edit changes the job's key.
    """
    langs, total, funnel = langs_of(corpus), lines_in(corpus), Funnel(on_drop)
    size = ceil(total / ceil(total / BLOCK_ROWS)) if total else 1  # leaves no small last block
    span = shard_lines(corpus, shard, rules.shards, size)
    cleaner = Cleaner(langs, rules, language_id, encoder, compute)
    survey = cleaner.survey(_sample(corpus))
    survey.check_labels()
    for doubt in survey.doubts():
        log.warning(f"warning: {doubt}")
    blocks = batched(track(_rows(corpus, span), total=len(span)), size)
    if not write_corpus(out, langs, _watched(cleaner, blocks, len(span), funnel)) and 0 in span:
        # The first shard answers for the whole corpus, so it looks on until a row is kept.
        rest = batched(_rows(corpus, range(span.stop, total)), size)
        if not any(cleaner.clean_block(block, Funnel()) for block in rest):
            raise UserError(f"nothing is left, as cleaning dropped {funnel.losses()}\n{_ADVICE}")
    if mended := survey.mender.mended:
        log.info("mended " + ", ".join(f"{n:,} {repair}" for repair, n in mended.most_common()))
    funnel.save(out)


def _rows(corpus: Path, numbers: range) -> Iterator[Row]:
    lines = islice(read_lines(corpus / TEXT_FILE), numbers.start, numbers.stop)
    return (line.split("\t") for line in lines)


def _sample(corpus: Path) -> list[Row]:
    """Draw the same random rows each time. Even steps could fall in with a corpus's pattern."""
    total = lines_in(corpus)
    chosen = set(random.Random(0).sample(range(total), min(total, SAMPLE_ROWS)))
    lines = compress(read_lines(corpus / TEXT_FILE), map(chosen.__contains__, range(total)))
    return [line.split("\t") for line in lines]


def _watched(
    cleaner: Cleaner, blocks: Iterable[list[Row]], total: int, funnel: Funnel
) -> Iterator[Row]:
    """Yield the kept rows, and warn as soon as a large share of all so far has been dropped."""
    warned = False
    for block in blocks:
        yield from cleaner.clean_block(block, funnel)
        counts = funnel.total()
        done, kept = counts.total(), counts[KEPT]
        large = done >= LEAST_SAMPLE and done - kept >= _LARGE_LOSS * done
        if large and not warned and (kept or done < total):
            warned, so_far = True, "so far " * (done < total)
            log.warning(f"warning: {so_far}cleaning has dropped {funnel.losses()}\n{_ADVICE}")
