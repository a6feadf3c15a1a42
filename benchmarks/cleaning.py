"""Measure cleaning: its speed against OpusFilter, and which pairs it keeps in many languages."""

import json
import random
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

from benchmarks.common import DATA, Row, fresh_folder, peer, row, stillhouse, timed
from benchmarks.labelled import (
    BAD,
    GOOD,
    LEFT_OUT,
    Labelled,
    flores,
    flores_languages,
    flores_lines,
    ntrex,
    paracrawl,
    planted,
    same_script,
)
from stillhouse.cli import cached_models
from stillhouse.config.cleaning import Rules
from stillhouse.corpus.clean import Cleaner, clean_corpus
from stillhouse.corpus.folder import lines_in, write_corpus
from stillhouse.corpus.funnel import Funnel
from stillhouse.corpus.langid import LanguageId
from stillhouse.errors import UserError
from stillhouse.text.languages import close_languages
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
        ran = timed(command, folder, stdout=folder / "kept.tsv")
        seconds.append(opusfilter([Labelled(["en", "de"], part, [])], folder)[0])
        yield row(f"Command, {len(part):,} pairs", "s", ran.processor_seconds, seconds[-1])
    write_rows(folder / "more.tsv", (pair for _ in range(10) for pair in pairs))
    command = stillhouse("clean", "more.tsv", "--langs", "en", "de")
    tenfold = timed(command, folder, stdout=folder / "kept.tsv")
    for size, used in ((len(pairs), ran), (10 * len(pairs), tenfold)):
        yield row(f"Command, peak memory for {size:,} pairs", "MB", used.megabytes)
    cleaner, started = Cleaner(["en", "de"], Rules(), model), time.process_time()
    list(cleaner.clean(pairs, Funnel()))
    rate = len(pairs) / (time.process_time() - started)
    theirs = (len(pairs) - 2000) / (seconds[1] - seconds[0])
    yield row("Rules, language id and noise model, after start-up", "pairs/s", rate, theirs)


def shares(jobs: Sequence[Labelled], kept: Sequence[Sequence[bool]]) -> tuple[float, float]:
    """The per cent of good pairs kept, and of bad pairs dropped."""
    counts = Counter(
        (label in GOOD, passed)
        for job, verdicts in zip(jobs, kept, strict=True)
        for label, passed in zip(job.labels, verdicts, strict=True)
        if label in GOOD + BAD
    )
    right = [
        counts[good, good] / (counts[good, True] + counts[good, False]) for good in (True, False)
    ]
    return 100 * right[0], 100 * right[1]


def kept_by_us(job: Labelled, encoder: Path | None = None) -> list[bool]:
    """Whether each pair of a corpus of one block is kept. A refused corpus keeps none."""
    cleaner = Cleaner(job.langs, Rules(), cached_models.language_id(), encoder)
    try:
        cleaner.survey(job.pairs).check_labels()
    except UserError:
        return [False] * len(job.pairs)
    return [not reason for reason in cleaner.reasons(job.pairs)]


def kept_by_opusfilter(jobs: Sequence[Labelled], folder: Path) -> list[list[bool]]:
    found = zip(jobs, opusfilter(jobs, folder)[1], strict=True)
    return [[tuple(pair) in kept for pair in job.pairs] for job, kept in found]


def crawled_text(folder: Path) -> Iterator[Row]:
    jobs = list(map(paracrawl, LEFT_OUT))
    ours, theirs = (
        shares(jobs, list(map(kept_by_us, jobs))),
        shares(jobs, kept_by_opusfilter(jobs, folder)),
    )
    yield row("ParaCrawl, good pairs kept", "%", ours[0], theirs[0])
    yield row("ParaCrawl, bad pairs dropped", "%", ours[1], theirs[1])
    every = slice(None, None, SIMILARITY_EVERY)
    jobs = [Labelled(job.langs, job.pairs[every], job.labels[every]) for job in jobs]
    ours = shares(jobs, [kept_by_us(job, cached_models.encoder()) for job in jobs])
    yield row("With similarity, good pairs kept", "%", ours[0])
    yield row("With similarity, bad pairs dropped", "%", ours[1])


def badly_known(code: str) -> bool:
    """Whether lid.176 names this language for fewer than half of its FLORES lines."""
    model = cached_models.language_id()
    assert model
    labels = LanguageId(model).labels(flores_lines(code))
    return fmean(label in close_languages(code) for label in labels) < 0.5


def many_languages() -> Iterator[Row]:
    """FLORES as it is, and with noise planted in the languages that language id is no help for."""
    for left_out, name in ((False, "FLORES, fitted"), (True, "FLORES, left out")):
        codes = flores_languages(left_out)
        kept = [
            100 * sum(verdicts) / len(verdicts) for verdicts in map(kept_by_us, map(flores, codes))
        ]
        yield row(f"{name}, languages", "languages", len(codes))
        yield row(f"{name}, languages that keep 99%", "languages", sum(each >= 99 for each in kept))
        yield row(f"{name}, least kept", "%", min(kept))
        hard = list(filter(badly_known, codes))
        yield row(f"{name}, languages known badly", "languages", len(hard))
        for misaligned, foreign in ((0.2, 0.1), (0.04, 0.02)):
            # All wrong lines of a corpus are in one language, of the same script if there is one.
            wrong = [[random.Random(code).choice(same_script(code, codes))] for code in hard]
            jobs = [
                planted(flores(code), code, misaligned, foreign, others)
                for code, others in zip(hard, wrong, strict=True)
            ]
            good, bad = shares(jobs, list(map(kept_by_us, jobs)))
            yield row(f"{name}, {misaligned + foreign:.0%} noise, good pairs kept", "%", good)
            yield row(f"{name}, {misaligned + foreign:.0%} noise, bad pairs dropped", "%", bad)


def clean_text() -> Iterator[Row]:
    kept = [100 * fmean(kept_by_us(job)) for job in ntrex()]
    yield row("NTREX, least kept", "%", min(kept))


def shared_task(folder: Path) -> Iterator[Row]:
    """The AmericasNLP training corpora as they are, before duplicates are removed."""
    for source in sorted(DATA.glob("americasnlp/es-*")):
        langs, raw, out = source.name.split("-"), folder / source.name, folder / "clean"
        for each in (raw, out):
            each.mkdir(exist_ok=True)
        sides = (map(normalise, read_lines(source / f"train.{lang}")) for lang in langs)
        total = write_corpus(raw, langs, zip(*sides, strict=True))
        clean_corpus(out, raw, Rules(), cached_models.language_id())
        yield row(f"AmericasNLP {source.name}, kept", "%", 100 * lines_in(out) / total)


def measure() -> list[Row]:
    folder = fresh_folder("cleaning")
    parts = (
        speed(folder),
        crawled_text(folder),
        many_languages(),
        clean_text(),
        shared_task(folder),
    )
    return [each for part in parts for each in part]
