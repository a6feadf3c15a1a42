"""`python -m benchmarks.fit_noise`: fit the cleaner's noise model and write its weights."""

import json
import random
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import polib
import torch
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from torch import nn

from benchmarks import labelled
from benchmarks.common import DATA
from benchmarks.labelled import BAD, GOOD, LEFT_OUT, PARACRAWL, Labelled, paracrawl, planted
from stillhouse.cli import cached_models
from stillhouse.config.cleaning import Rules
from stillhouse.corpus import noise_model
from stillhouse.corpus.characters import Numbers
from stillhouse.corpus.features import Table, features
from stillhouse.corpus.langid import LanguageId
from stillhouse.corpus.survey import Survey
from stillhouse.embed.encoder import Encoder
from stillhouse.runtime.hardware import Compute
from stillhouse.text.lines import Row

FITTED = [lang for lang in PARACRAWL if lang not in LEFT_OUT]
NETWORKS, UNITS, HIDDEN_UNITS, EPOCHS, BATCH = 3, 48, 16, 12, 512
GOOD_KEPT = 0.9  # in cross-validation by language
EMBEDDED_PAIRS = 100  # of each language
SMALL_BLOCKS = (1, 2, 4, 8, 20, 50, 120)


class Block(NamedTuple):
    """The pairs of one file that pass every check but the noise model."""

    lang: str
    pairs: list[Row]
    views: tuple[Table, Table]
    labels: NDArray[np.str_]
    dropped: list[str]  # the labels of the others
    weight: float


@cache
def language_id() -> LanguageId | None:
    model = cached_models.language_id()
    return LanguageId(model) if model else None


def block_of(data: Labelled, weight: float = 1, identified: bool = True) -> Block:
    survey = Survey(data.langs, Rules(), language_id() if identified else None, data.pairs)
    rows = list(map(survey.mender.mend, data.pairs))
    screened = survey.screen(rows)
    passed, labels = np.array([not reason for reason in screened.reasons]), np.array(data.labels)
    first, second = (
        view[:, passed[screened.judged]] for view in features(screened.sides, screened.languages)
    )
    pairs = [row for row, kept in zip(rows, passed, strict=True) if kept]
    dropped = labels[~passed].tolist()
    return Block(data.langs[1], pairs, (first, second), labels[passed], dropped, weight)


def edited_text() -> Iterator[Labelled]:
    """Good translations of everyday sentences, news and talks."""
    for file in sorted(DATA.glob("tatoeba/tatoeba.*")):
        if file.suffix not in (".eng", ".nld"):
            yield labelled.translations(file.suffix[1:], str(file.with_suffix(".eng")), str(file))
    wmt = "wmt22/generaltest2022"
    yield labelled.translations("zh", f"{wmt}.en-zh.src.en", f"{wmt}.en-zh.ref.A.zh")
    yield labelled.translations("de", f"{wmt}.de-en.ref.A.en", f"{wmt}.de-en.src.de")
    for name in ("newstest2009", "newstest2016"):
        yield labelled.translations("de", f"news/{name}.eng.gz", f"news/{name}.deu.gz")
    yield labelled.translations("de", "ted/raw-sample.en", "ted/raw-sample.de")


def planted_blocks() -> Iterator[Block]:
    """Good text with varied noise, in large and small blocks, some without language id."""
    draw, codes = random.Random(0), labelled.flores_languages(left_out=False)
    texts = [labelled.flores(code) for code in codes]
    texts += [labelled.flores(*draw.sample(codes, 2)) for _ in range(30)]
    for number, text in enumerate([*texts, *edited_text(), *edited_text()]):
        others = labelled.same_script(text.langs[1], codes)
        others = draw.choice([others, [draw.choice(others)], [draw.choice(others)], codes])
        others = [other for other in others if other != text.langs[1]]
        foreign = draw.uniform(0, 0.15) if number < len(texts) else 0
        noisy = planted(text, str(number), draw.uniform(0.03, 0.35), foreign, others)
        for size in (2000, *draw.sample(SMALL_BLOCKS, 2)):
            start = draw.randrange(max(1, len(noisy.pairs) - size))
            part = slice(start, start + size)
            data = Labelled(noisy.langs, noisy.pairs[part], noisy.labels[part])
            if "V" in data.labels:
                yield block_of(data, 0.5 if size == 2000 else 1, identified=draw.random() > 0.15)


def short_texts() -> Iterator[Block]:
    """Software messages and the good pairs of crawls, whose brevity must not pass for noise."""
    texts = []
    for lang, name in (("af", "af-pootle.po"), ("es", "test_utf8.po")):
        entries = polib.pofile(str(DATA / "formats/po" / name)).translated_entries()
        pairs: list[Row] = [[entry.msgid, entry.msgstr] for entry in entries if entry.msgstr]
        texts += [Labelled(["en", lang], pairs, ["V"] * len(pairs))] * 3
    for crawl in map(paracrawl, FITTED):
        pairs = [pair for pair, x in zip(crawl.pairs, crawl.labels, strict=True) if x == "V"]
        texts.append(Labelled(crawl.langs, pairs, ["V"] * len(pairs)))
    for number, text in enumerate(texts):
        for identified in (False, True):
            yield block_of(planted(text, f"{number} {identified}", 0.15), 0.5, identified)


def judged_crawl(lang: str) -> Labelled:
    """ParaCrawl's release 3, without two labels of the Maltese file that seem to be exchanged.

    Its "misaligned" pairs match in length, names and numbers, and its "free" ones mostly do not.
    """
    data = paracrawl(lang)
    doubtful = ("A", "F") if lang == "mt" else ()
    return data._replace(labels=["?" if label in doubtful else label for label in data.labels])


def later_releases() -> Iterator[Block]:
    for release, weight in (("v6", 0.5), ("v6-2", 0.5), ("v7", 1)):
        for lang in FITTED:
            if (DATA / f"paracrawl-human/{release}/sorted.en-{lang}.gz").exists():
                yield block_of(paracrawl(lang, release), weight, identified=release != "v6-2")


def fit(blocks: Sequence[Block]) -> dict[str, Any]:
    networks = [fit_network(blocks, seed) for seed in range(NETWORKS)]
    return {
        name: np.stack([np.atleast_2d(each[name]) for each in networks]) for name in networks[0]
    }


def fit_network(blocks: Sequence[Block], seed: int) -> dict[str, Any]:
    """Train one network of `noise_model.evidence`, and fold the features' scaling into it."""
    labels = np.concatenate([block.labels for block in blocks])
    judged = np.isin(labels, GOOD + BAD)
    views = np.concatenate([np.stack(block.views) for block in blocks], axis=2)[:, :, judged]
    weights = np.concatenate([np.full(len(b.labels), b.weight) for b in blocks])[judged]
    bad = np.isin(labels[judged], BAD)
    mean, spread = views.mean((0, 2)), views.std((0, 2)) + 1e-2
    table = torch.tensor((views.transpose(2, 0, 1) - mean) / spread).contiguous()
    targets, importance = torch.tensor(bad).float(), torch.tensor(weights).float()
    torch.manual_seed(seed)
    first = nn.Linear(2 * len(mean), UNITS)
    hidden, output = nn.Linear(UNITS, HIDDEN_UNITS), nn.Linear(HIDDEN_UNITS, 1)
    rest = nn.Sequential(nn.Dropout(0.2), hidden, nn.ReLU(), output)
    optimiser = torch.optim.AdamW([*first.parameters(), *rest.parameters()], weight_decay=0.3)
    batches = [part for _ in range(EPOCHS) for part in torch.randperm(len(bad)).split(BATCH)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=len(batches))
    for batch in batches:
        sides = table[batch]
        both = first(sides.flatten(1)).relu() + first(sides.flip(1).flatten(1)).relu()
        loss = nn.functional.binary_cross_entropy_with_logits(
            rest(both)[:, 0], targets[batch], importance[batch]
        )
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
        schedule.step()
    side, other = (part / spread[:, None] for part in np.split(first.weight.detach().numpy().T, 2))
    return {
        "side": side,
        "other_side": other,
        "side_bias": first.bias.detach().numpy() - mean @ (side + other),
        "hidden": hidden.weight.detach().numpy().T,
        "hidden_bias": hidden.bias.detach().numpy(),
        "output": output.weight.detach().numpy().T,
        "output_bias": output.bias.item() - log_odds(float(np.average(bad, weights=weights))),
    }


def log_odds(share: float) -> float:
    return float(np.log(share / (1 - share)))


def cross_validated(tested: list[Block], others: list[Block], folds: int = 3) -> list[Numbers]:
    """Each tested block's evidence, from a model that has not seen crawled text in its language."""
    unseen = [FITTED[fold::folds] for fold in range(folds)]
    models = [fit([b for b in tested + others if b.lang not in langs]) for langs in unseen]
    return [noise_model.evidence(b.views, models[FITTED.index(b.lang) % folds]) for b in tested]


def caution(tested: list[Block], odds: list[Numbers]) -> float:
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


def fit_similarity(tested: list[Block], odds: list[Numbers]) -> dict[str, Any]:
    encoder, draw = Encoder(cached_models.encoder(), Compute()), np.random.default_rng(0)
    rows, bad = [], []
    for block, evidence in zip(tested, odds, strict=True):
        at = draw.permutation(np.flatnonzero(np.isin(block.labels, GOOD + BAD)))[:EMBEDDED_PAIRS]
        cosines = encoder.cosines(*zip(*(block.pairs[n] for n in at), strict=True))
        rows.append(np.column_stack([evidence[at], cosines]))
        bad.append(np.isin(block.labels[at], BAD))
    table, wrong = np.vstack(rows), np.concatenate(bad)
    line, prior = LogisticRegression(C=100).fit(table, wrong), log_odds(wrong.mean())
    passing = sum(np.isin(block.labels, GOOD).sum() for block in tested)
    good = passing + sum(label in GOOD for block in tested for label in block.dropped)
    limit = np.quantile(line.decision_function(table[~wrong]), GOOD_KEPT * good / passing)
    return {
        "similarity": np.append(line.coef_[0], line.intercept_[0] - prior),
        "similarity_caution": np.exp(limit - prior),
    }


def main() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    tested = [block_of(judged_crawl(lang), weight=2) for lang in FITTED]
    others = [*later_releases(), *planted_blocks(), *short_texts()]
    odds = cross_validated(tested, others)
    model = fit(tested + others) | {"caution": caution(tested, odds)}
    model |= fit_similarity(tested, odds)
    rounded = {name: np.round(np.float64(value), 4).tolist() for name, value in model.items()}
    noise_model.WEIGHTS_FILE.write_text(json.dumps(rounded, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
