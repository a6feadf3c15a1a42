"""Cleaning against OpusFilter: speed on one core, and which pairs survive."""

import json
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.common import DATA, Row, fresh_folder, peer, row, stillhouse, timed
from benchmarks.labelled import BAD, GOOD, LEFT_OUT, Labelled, clean_test_sets, paracrawl
from stillhouse.cli import cached_models
from stillhouse.config.cleaning import Rules
from stillhouse.corpus.clean import Cleaner
from stillhouse.corpus.funnel import KEPT, Funnel
from stillhouse.text.lines import Row as Pair
from stillhouse.text.lines import normalise, read_lines, write_lines, write_rows

SIMILARITY_EVERY = 3  # the encoder is slow on a CPU, so it judges every third pair


def opusfilter(jobs: Sequence[Labelled], folder: Path) -> tuple[float, list[set[tuple[str, ...]]]]:
    """The processor seconds, and for each job the pairs kept."""
    steps = []
    for number, (langs, pairs, _) in enumerate(jobs):
        for side, lang in enumerate(langs):
            write_lines(folder / f"{number}.{lang}", (pair[side] for pair in pairs))
            (folder / f"{number}.kept.{lang}").unlink(missing_ok=True)
        filters: list[dict[str, object]] = [
            {"LengthFilter": {"unit": "word", "min_length": 1, "max_length": 100}},
            {"LengthRatioFilter": {"unit": "word", "threshold": 3}},
            {"LongWordFilter": {"threshold": 40}},
            {"HtmlTagFilter": {}},
            {"CharacterScoreFilter": {"scripts": ["Latin", "Latin"], "thresholds": [1, 1]}},
            {"NonZeroNumeralsFilter": {"threshold": 0.5}},
            {"TerminalPunctuationFilter": {"threshold": -2}},
            {"LangidFilter": {"languages": langs, "thresholds": [0, 0]}},
        ]
        inputs, outputs = ([f"{number}.{kind}{x}" for x in langs] for kind in ("", "kept."))
        parameters = {"inputs": inputs, "outputs": outputs, "filters": filters}
        steps.append({"type": "filter", "parameters": parameters})
    (folder / "opusfilter.yaml").write_text(json.dumps({"steps": steps}))
    programs = peer("opusfilter==3.3.1", "py3langid<0.4")
    ran = timed([str(programs / "opusfilter"), "opusfilter.yaml"], folder)
    kept = (
        zip(*(read_lines(folder / f"{number}.kept.{lang}") for lang in job.langs), strict=True)
        for number, job in enumerate(jobs)
    )
    return ran.processor_seconds, list(map(set, kept))


def german_pairs() -> Iterator[Pair]:
    """Crawled text, news, captions and everyday sentences."""
    for release in ("v3", "v6", "v7"):
        yield from paracrawl("de", release).pairs
    stems = [(f"{file.with_suffix('').with_suffix('')}", "eng.gz", "deu.gz") for file in NEWS]
    stems += [("multi30k/train", "en.gz", "de.gz")]
    stems += [("tatoeba/tatoeba-test-v2021-08-07", "eng.gz", "deu.gz")]
    for stem, *endings in stems:
        sides = (map(normalise, read_lines(DATA / f"{stem}.{ending}")) for ending in endings)
        yield from zip(*sides, strict=True)


NEWS = sorted(DATA.glob("news/*.eng.gz"))


def speed(folder: Path) -> Iterator[Row]:
    pairs, model = list(german_pairs()), cached_models.language_id()
    seconds = []
    for part in (pairs[:2000], pairs):
        write_rows(folder / "pairs.tsv", part)
        command = stillhouse("clean", "pairs.tsv", "--langs", "en", "de")
        ours = timed(command, folder, stdout=folder / "kept.tsv").processor_seconds
        seconds.append(opusfilter([Labelled(["en", "de"], part, [])], folder)[0])
        yield row(f"Command, {len(part):,} pairs", "s", ours, seconds[-1])
    cleaner, started = Cleaner(["en", "de"], Rules(), model), time.process_time()
    list(cleaner.clean(pairs, Funnel()))
    rate = len(pairs) / (time.process_time() - started)
    theirs = (len(pairs) - 2000) / (seconds[1] - seconds[0])
    yield row("Rules, language id and noise model, after start-up", "pairs/s", rate, theirs)


def shares(jobs: Sequence[Labelled], kept: Sequence[set[tuple[str, ...]]]) -> tuple[float, float]:
    """The per cent of good pairs kept, and of bad pairs dropped."""
    counts = Counter(
        (label in GOOD, tuple(pair) in passed)
        for job, passed in zip(jobs, kept, strict=True)
        for pair, label in zip(job.pairs, job.labels, strict=True)
        if label in GOOD + BAD
    )
    right = [
        counts[good, good] / (counts[good, True] + counts[good, False]) for good in (True, False)
    ]
    return 100 * right[0], 100 * right[1]


def kept_by_us(job: Labelled, encoder: Path | None = None) -> set[tuple[str, ...]]:
    cleaner = Cleaner(job.langs, Rules(), cached_models.language_id(), encoder)
    return set(map(tuple, cleaner.clean(job.pairs, Funnel())))


def crawled_text(folder: Path) -> Iterator[Row]:
    jobs = list(map(paracrawl, LEFT_OUT))
    ours, theirs = (
        shares(jobs, list(map(kept_by_us, jobs))),
        shares(jobs, opusfilter(jobs, folder)[1]),
    )
    yield row("ParaCrawl, good pairs kept", "%", ours[0], theirs[0])
    yield row("ParaCrawl, bad pairs dropped", "%", ours[1], theirs[1])
    every = slice(None, None, SIMILARITY_EVERY)
    jobs = [Labelled(job.langs, job.pairs[every], job.labels[every]) for job in jobs]
    ours = shares(jobs, [kept_by_us(job, cached_models.encoder()) for job in jobs])
    yield row("With similarity, good pairs kept", "%", ours[0])
    yield row("With similarity, bad pairs dropped", "%", ours[1])


def clean_text() -> Iterator[Row]:
    for name, job in clean_test_sets():
        funnel = Funnel()
        list(Cleaner(job.langs, Rules(), cached_models.language_id()).clean(job.pairs, funnel))
        yield row(f"{name}, kept", "%", 100 * funnel.total()[KEPT] / len(job.pairs))


def measure() -> list[Row]:
    folder = fresh_folder("cleaning")
    return [*speed(folder), *crawled_text(folder), *clean_text()]
