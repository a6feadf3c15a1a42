"""From stored ids to padded batches."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stillhouse.config.recipe import MAX_PIECES, Part
from stillhouse.plugins.batches import Batcher
from stillhouse.plugins.mixture import Mixture
from stillhouse.plugins.task import Dictionary
from stillhouse.subwords.ids import write_index
from stillhouse.subwords.vocabulary import EOS, PAD

WORDS = Dictionary(extra_special_symbols=["<bt>", "<2de>", "<0xFF>", *map(str, range(100))])
LENGTHS = st.integers(1, MAX_PIECES - 1)


def mixture_of(folder, lengths, **part):
    random, sides = np.random.default_rng(0), []
    for lang, sizes in zip(("en", "de"), zip(*lengths, strict=True), strict=True):
        lines = [(*random.integers(7, 107, size - 1).tolist(), EOS) for size in sizes]
        np.concatenate(lines).astype(np.uint16).tofile(folder / f"{lang}.bin")
        write_index(folder / f"{lang}.idx", np.array(sizes, np.int32), np.dtype(np.uint16))
        sides.append(lines)
    data = Mixture([Part(folder=folder, pair=("en", "de"), **part)], ("en", "de"), WORDS, 1, 1)
    return data, list(zip(*sides, strict=True))


def batches_of(batcher, epoch=1):
    return [batch for cut in batcher.plan_epoch(epoch) for batch in batcher.read(cut)]


def unpadded(table):
    return [tuple(row[row != PAD].tolist()) for row in table]


def like_news(count, ratio=1.0):
    random = np.random.default_rng(0)
    sources = random.lognormal(3.2, 0.6, count).clip(2, 200)
    targets = (sources * ratio * random.lognormal(0, 0.12, count)).clip(2, 250)
    return list(zip(sources.astype(int), targets.astype(int), strict=True))


@given(st.lists(st.tuples(LENGTHS, LENGTHS), min_size=1, max_size=30), st.booleans(), st.booleans())
def test_every_pair_is_in_one_batch_within_the_budget(tmp_path_factory, lengths, few, tagged):
    folder = tmp_path_factory.mktemp("ids")
    data, pairs = mixture_of(folder, lengths, tagged=tagged, language_tag=tagged)
    found = []
    for batch in batches_of(Batcher(data, 600, few)):
        source, before = batch["net_input"].values()
        targets = unpadded(batch["target"])
        assert max(source.numel(), before.numel()) <= 600
        assert unpadded(before) == [(EOS, *line[:-1]) for line in targets]
        assert batch["ntokens"] == sum(map(len, targets))
        found += zip(unpadded(source), targets, strict=True)
    tags = (WORDS.index("<2de>"), WORDS.index("<bt>")) * tagged
    assert sorted(found) == sorted((tags + source, target) for source, target in pairs)


@pytest.mark.parametrize("ratio", [0.6, 1, 1.4])
def test_batches_have_few_shapes_and_little_padding_whichever_side_is_longer(tmp_path, ratio):
    data, _ = mixture_of(tmp_path, like_news(20_000, ratio))
    tables = [
        (batch["net_input"]["src_tokens"], batch["target"])
        for epoch in (1, 2)
        for batch in batches_of(Batcher(data, 2048, few_shapes=True), epoch)
    ]
    assert len({(source.shape, target.shape) for source, target in tables}) < 50
    cells = np.concatenate([side.flatten() for pair in tables for side in pair])
    assert (cells == PAD).mean() < 0.12


@pytest.mark.parametrize("objective", ["denoise", "masked"])
def test_noise_repeats_within_an_epoch_and_differs_between_them(tmp_path, objective):
    data, _ = mixture_of(tmp_path, like_news(50), objective=objective, language_tag=True)
    batcher = Batcher(data, 2048, few_shapes=True)
    cut = batcher.plan_epoch(1)[0]
    first, again, later = (batcher.read(cut._replace(epoch=n))[0] for n in (1, 1, 2))
    sources = [unpadded(batch["net_input"]["src_tokens"]) for batch in (first, again, later)]
    assert sources[0] == sources[1] != sources[2]
    assert first["ntokens"] == first["target"].ne(PAD).sum()
