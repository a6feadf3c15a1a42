"""Translate each sample with one model, and count the judges' verdicts."""

import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import NamedTuple

import ctranslate2
from sacrebleu import corpus_bleu, corpus_chrf
from sentencepiece import SentencePieceProcessor

from benchmarks.common import Row, row
from benchmarks.fidelity import judges, samples
from benchmarks.fidelity.samples import Pair
from stillhouse.decode.translator import Translator
from stillhouse.subwords.vocabulary import MODEL_FILE
from stillhouse.text.lines import read_lines, write_lines

_BARE_BATCHES = (256, 512, 1024)  # in pieces; the bare engine gets its best


class Figure(NamedTuple):
    what: str
    unit: str
    value: float
    cases: int


@dataclass
class Trial:
    """One model, with its guards or alone, on one split."""

    model: Path
    guards: bool
    split: samples.Split
    plain: Path | None
    failures: list[str] = field(default_factory=list)

    @cached_property
    def translator(self) -> Translator:
        return Translator(self.model, guards=self.guards)

    def translate(self, pairs: Sequence[Pair], glossary: Iterable[str] = ()) -> list[str]:
        """Translate the sources, with these lines of a glossary if there are any."""
        translator = self.translator
        if glossary:
            with TemporaryDirectory() as folder:
                write_lines(file := Path(folder, "terms.tsv"), glossary)
                translator = Translator(self.model, guards=self.guards, glossary=file)
        return translator.translate([source for source, _ in pairs])

    def judged(
        self,
        what: str,
        pairs: Sequence[Pair],
        output: Sequence[str],
        verdicts: Iterable[bool | list[bool]],
    ) -> Figure:
        """Count one verdict or several for each line, and note the lines that fail."""
        lists = [each if isinstance(each, list) else [each] for each in verdicts]
        for (source, reference), line, its in zip(pairs, output, lists, strict=True):
            if not all(its):
                self.failures.append(
                    f"[{'guarded' if self.guards else 'alone'}] {what}\n"
                    f"  source     {source}\n  reference  {reference}\n  output     {line}"
                )
        return _share(what, [verdict for its in lists for verdict in its])


def _share(what: str, verdicts: Sequence[bool]) -> Figure:
    return Figure(what, "%", 100 * fmean(verdicts or [float("nan")]), len(verdicts))


def _chrf(what: str, output: Sequence[str], references: Sequence[str]) -> Figure:
    return Figure(what, "chrF", corpus_chrf(output, [references]).score, len(output))


def _references(pairs: Sequence[Pair]) -> list[str]:
    return [reference for _, reference in pairs]


def placeholders(trial: Trial) -> Iterator[Figure]:
    everything = []
    for kind, flag in samples.FORMATS.items():
        pairs = samples.with_placeholders(trial.split, kind)
        output = trial.translate(pairs)
        messages = [(flag, pair[0], line) for pair, line in zip(pairs, output, strict=True)]
        everything += (accepted := judges.formats_accepted(messages))
        yield trial.judged(f"{kind} placeholders intact", pairs, output, accepted)
    yield _share("Placeholders intact", everything)
    output = trial.translate(pairs := samples.with_urls(trial.split))
    intact = (judges.urls(a) == judges.urls(b) for (a, _), b in zip(pairs, output, strict=True))
    yield trial.judged("URLs intact", pairs, output, intact)


def tags(trial: Trial) -> Iterator[Figure]:
    output = trial.translate(pairs := samples.with_tags(trial.split))
    references = _references(pairs)
    yield trial.judged("Tags well nested", pairs, output, map(judges.same_tags, references, output))
    placed = list(map(judges.tags_placed, references, output))
    verdicts = ([right for _, right in line if right is not None] for line in placed)
    yield trial.judged("Tags around the right words", pairs, output, verdicts)
    translated = [
        right
        for (source, _), line in zip(pairs, placed, strict=True)
        for text, right in line
        if right is not None and text not in judges.without_tags(source)
    ]
    yield _share("Tags around the right words, if those are translated", translated)
    yield _share("Tags that can be judged", [r is not None for line in placed for _, r in line])
    bare = [(judges.without_tags(a), judges.without_tags(b)) for a, b in pairs]
    yield _chrf("Tags stripped after", list(map(judges.without_tags, output)), _references(bare))
    yield _chrf("Tags stripped before", trial.translate(bare), _references(bare))


def numbers(trial: Trial) -> Iterator[Figure]:
    output = trial.translate(pairs := samples.with_numbers(trial.split))
    verdicts = list(map(judges.numbers_right, _references(pairs), output))
    yield trial.judged("Numbers right", pairs, output, verdicts)
    yield _share("Lines with all numbers right", list(map(all, verdicts)))
    marked = (v for p, v in zip(pairs, verdicts, strict=True) if re.search(r"\d[.,]\d", p[0]))
    yield _share("Lines with all numbers right, if one has a separator", list(map(all, marked)))


def glossary(trial: Trial) -> Iterator[Figure]:
    terms, pairs, wanted, others = samples.with_terms(trial.split)
    entries = [f"{term}\t{translation}" for term, translation in terms.items()]
    output, unaided = trial.translate(pairs, entries), trial.translate(pairs)
    yield trial.judged("Terms as given", pairs, output, map(judges.has_terms, output, wanted))
    yield _share("Terms as given, no glossary", list(map(judges.has_terms, unaided, wanted)))
    rest = list(map(judges.without_terms, _references(pairs), wanted))
    for suffix, lines, given in (("", output, entries), (", no glossary", unaided, [])):
        yield _chrf(
            f"Rest of the line{suffix}", list(map(judges.without_terms, lines, wanted)), rest
        )
        yield _chrf(
            f"Lines without terms{suffix}", trial.translate(others, given), _references(others)
        )
    pairs, names = map(list, zip(*samples.with_names(trial.split), strict=True))
    output, unaided = trial.translate(pairs, sorted(set(names))), trial.translate(pairs)
    yield trial.judged("Names kept", pairs, output, map(judges.has_word, output, names))
    yield _share("Names kept, no glossary", list(map(judges.has_word, unaided, names)))


def bleu(trial: Trial) -> Iterator[Figure]:
    if trial.plain:
        references, sources = zip(*(n.split("\t") for n in read_lines(trial.plain)), strict=True)
        score = corpus_bleu(trial.translator.translate(sources), [references]).score
        yield Figure("Plain text", "BLEU", score, len(sources))


def _seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def speed(trial: Trial) -> Iterator[Figure]:
    """Compare the least processor time of three runs each, taken in turn."""
    info = trial.translator.info
    engine = ctranslate2.Translator(str(trial.model), compute_type="int8", intra_threads=1)
    subwords = SentencePieceProcessor(model_file=str(trial.model / MODEL_FILE))

    def bare(lines: list[str], batch: int) -> None:
        pieces = subwords.encode(lines, out_type=str, num_threads=1)
        found = engine.translate_batch(
            pieces,
            max_batch_size=batch,
            batch_type="tokens",
            beam_size=info.beam,
            use_vmap=info.shortlist,
            max_decoding_length=2 * max(map(len, pieces)),
        )
        subwords.decode([each.hypotheses[0] for each in found], num_threads=1)

    for what, pairs, count in (
        ("messages", samples.messages(trial.split), 2 * trial.split.lines),
        ("news", samples.news(trial.split), trial.split.lines // 2),
    ):
        lines = [source for source, _ in samples.some(pairs, count)]
        runs = [
            (
                _seconds(partial(bare, lines, n)),
                _seconds(partial(trial.translator.translate, lines)),
            )
            for n in _BARE_BATCHES
        ]
        theirs, ours = map(min, zip(*runs, strict=True))
        yield Figure(f"Speed on {what}", "% of the bare engine", 100 * theirs / ours, len(lines))


PARTS = {part.__name__: part for part in (placeholders, tags, numbers, glossary, bleu, speed)}


def compare(guarded: Trial, alone: Trial, parts: Iterable[str]) -> list[Row]:
    """Make a row for each figure of these `PARTS`. `cases` counts those of the guarded model."""
    return [
        row(ours.what, ours.unit, ours.value, theirs.value) | {"cases": ours.cases}
        for part in parts
        for ours, theirs in zip(PARTS[part](guarded), PARTS[part](alone), strict=True)
    ]
