"""`python -m benchmarks.fit_noise`: fit the cleaner's noise model and write its weights."""

import json
import random
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from benchmarks.common import DATA
from benchmarks.labelled import BAD, GOOD, LEFT_OUT, PARACRAWL, Labelled, paracrawl, translations
from stillhouse.align.encoder import Encoder
from stillhouse.cli import cached_models
from stillhouse.config.cleaning import Rules
from stillhouse.corpus import noise_model
from stillhouse.corpus.clean import Cleaner
from stillhouse.corpus.features import Table, features
from stillhouse.runtime.hardware import Compute
from stillhouse.text.lines import Row

FITTED = [lang for lang in PARACRAWL if lang not in LEFT_OUT]
NETWORKS, UNITS = 4, 16
GOOD_KEPT = 0.865  # in cross-validation by language
EMBEDDED_PAIRS = 100  # of each language


class Block(NamedTuple):
    """The pairs of one file that pass the hard checks."""

    lang: str
    pairs: list[Row]
    views: tuple[Table, Table]
    labels: NDArray[np.str_]
    dropped: list[str]  # the labels of the others


def block_of(data: Labelled) -> Block:
    reasons, chances = Cleaner(data.langs, Rules(), cached_models.language_id()).screen(data.pairs)
    passed, labels = np.array([not reason for reason in reasons]), np.array(data.labels)
    pairs = [pair for pair, reason in zip(data.pairs, reasons, strict=True) if not reason]
    views = features(pairs, chances)
    return Block(data.langs[1], pairs, views, labels[passed], labels[~passed].tolist())


def edited_text() -> Iterator[Labelled]:
    """Good translations in many scripts, of which a quarter are given a neighbour's target."""
    sets = [
        translations(file.suffix[1:], str(file.with_suffix(".eng")), str(file))
        for file in sorted(DATA.glob("tatoeba/tatoeba.*"))
        if file.suffix not in (".eng", ".nld")
    ]
    wmt = "wmt22/generaltest2022"
    sets.append(translations("zh", f"{wmt}.en-zh.src.en", f"{wmt}.en-zh.ref.A.zh"))
    sets.append(translations("de", "news/newstest2016.eng.gz", "news/newstest2016.deu.gz"))
    draw = random.Random(0)
    for langs, pairs, _ in sets:
        wrong = [draw.random() < 0.25 for _ in pairs]
        mixed: list[Row] = [[pair[0], pairs[n - wrong[n]][1]] for n, pair in enumerate(pairs)]
        yield Labelled(langs, mixed, ["A" if moved else "V" for moved in wrong])


def fit(blocks: list[Block]) -> dict[str, Any]:
    """Several small networks, joined into one that takes the features as they come."""
    labels = np.concatenate([block.labels for block in blocks for _ in block.views])
    judged = np.isin(labels, GOOD + BAD)
    table = np.vstack([view for block in blocks for view in block.views])[judged]
    bad, mean, spread = np.isin(labels[judged], BAD), table.mean(0), table.std(0) + 1e-3
    scaled = ((table - mean) / spread).astype(np.float32)
    settings = {"alpha": 0.3, "batch_size": 512, "learning_rate_init": 0.003, "max_iter": 25}
    networks = [
        MLPClassifier([UNITS], random_state=seed, **settings).fit(scaled, bad)
        for seed in range(NETWORKS)
    ]
    hidden = np.hstack([network.coefs_[0] for network in networks]) / spread[:, None]
    return {
        "hidden": hidden,
        "hidden_bias": np.hstack([network.intercepts_[0] for network in networks]) - mean @ hidden,
        "output": np.vstack([network.coefs_[1] for network in networks])[:, 0] / NETWORKS,
        "output_bias": np.mean([network.intercepts_[1] for network in networks]) - log_odds(bad),
    }


def log_odds(bad: NDArray[np.bool_]) -> float:
    return float(np.log(bad.mean() / (1 - bad.mean())))


def cross_validated(tested: list[Block], others: list[Block], folds: int = 3) -> list[Table]:
    """Each tested block's evidence, from a model that has not seen its language."""
    unseen = [FITTED[fold::folds] for fold in range(folds)]
    models = [fit([b for b in tested + others if b.lang not in langs]) for langs in unseen]
    return [noise_model.evidence(b.views, models[FITTED.index(b.lang) % folds]) for b in tested]


def caution(tested: list[Block], odds: list[Table]) -> float:
    """The odds against a pair at which `GOOD_KEPT` of the good ones stay."""
    chances = np.concatenate([noise_model.noise(each, 1.0) for each in odds])
    chances = np.append(chances, [1.0 for block in tested for _ in block.dropped])
    labels = [
        *(label for b in tested for label in b.labels),
        *(x for b in tested for x in b.dropped),
    ]
    limit = float(np.quantile(chances[np.isin(labels, GOOD)], GOOD_KEPT))
    print(f"cross-validation drops {(chances[np.isin(labels, BAD)] > limit).mean():.1%} of the bad")
    return limit / (1 - limit)


def fit_similarity(tested: list[Block], odds: list[Table]) -> dict[str, Any]:
    encoder, draw = Encoder(cached_models.encoder(), Compute()), np.random.default_rng(0)
    rows, bad = [], []
    for block, evidence in zip(tested, odds, strict=True):
        at = draw.permutation(np.flatnonzero(np.isin(block.labels, GOOD + BAD)))[:EMBEDDED_PAIRS]
        cosines = encoder.cosines(*zip(*(block.pairs[n] for n in at), strict=True))
        rows.append(np.column_stack([evidence[at], cosines]))
        bad.append(np.isin(block.labels[at], BAD))
    table, wrong = np.vstack(rows), np.concatenate(bad)
    line = LogisticRegression(C=100).fit(table, wrong)
    passing = sum(np.isin(block.labels, GOOD).sum() for block in tested)
    good = passing + sum(label in GOOD for block in tested for label in block.dropped)
    limit = np.quantile(line.decision_function(table[~wrong]), GOOD_KEPT * good / passing)
    return {
        "similarity": np.append(line.coef_[0], line.intercept_[0] - log_odds(wrong)),
        "similarity_caution": np.exp(limit - log_odds(wrong)),
    }


def main() -> None:
    tested = [block_of(paracrawl(lang)) for lang in FITTED]
    later = [
        paracrawl(lang, release)
        for release in ("v6", "v7")
        for lang in FITTED
        if (DATA / f"paracrawl-human/{release}/sorted.en-{lang}.gz").exists()
    ]
    others = list(map(block_of, [*later, *edited_text()]))
    odds = cross_validated(tested, others)
    model = fit(tested + others) | {"caution": caution(tested, odds)}
    model |= fit_similarity(tested, odds)
    rounded = {name: np.round(np.float64(value), 4).tolist() for name, value in model.items()}
    noise_model.WEIGHTS_FILE.write_text(json.dumps(rounded, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
