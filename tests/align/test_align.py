import random

import numpy as np
import pytest
import toy
import web
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import fit_alignment, textberg
from stillhouse.align import mine
from stillhouse.align.lattice import Lattice
from stillhouse.align.lines import align_lines
from stillhouse.corpus.folder import rows_of
from stillhouse.embed.encoder import Encoder
from stillhouse.embed.vectors import unit
from stillhouse.runtime.hardware import Compute
from stillhouse.text.lines import read_lines

ENGLISH, GERMAN = map(list, zip(*web.PAIRS, strict=True))
lines = st.lists(st.text("abc 12.,é漢", max_size=30), max_size=12)


class LetterEncoder:
    """Gives each character a fixed random vector."""

    table = np.random.default_rng(0).standard_normal((256, 16), np.float32)

    def embed_with(self, texts, keep):
        states = [self.table[[0, *text.encode(), 1]] for text in texts]
        return unit(np.stack([each.mean(0) for each in states])), list(map(keep, states))


@pytest.mark.parametrize("model", [None, LetterEncoder()], ids=["fast", "rescored"])
@given(lines, lines, st.sampled_from([(1, 1), (1, 1), (1, 6), (5, 4)]))
def test_links_hold_each_line_once_and_in_order(model, source, target, repeats):
    source, target = source * repeats[0], target * repeats[1]
    links = align_lines([source, target], model)
    assert all(all(link) or sum(map(len, link)) == 1 for link in links)
    for side, text in enumerate((source, target)):
        assert [n for link in links for n in link[side]] == [n for n, x in enumerate(text) if x]


def test_lattice_finds_the_best_path_and_sums_over_all():
    # Two links of one sentence each, one link of both, or a gap on each side.
    corners = [[0, 0, 1, 1], [1, 1, 2, 2], [0, 0, 2, 2], [0, 0, 2, 0], [2, 0, 2, 2]]
    lattice, scores = Lattice(np.array(corners)), np.log([2.0, 3, 4, 1, 10])
    through, total = lattice.totals(scores, np.logaddexp)
    assert np.exp([*through, total]) == pytest.approx([6, 6, 4, 10, 10, 20])
    found = [list(map(list, link)) for link in lattice.best_path(scores)]
    assert found == [[[0], []], [[1], []], [[], [0]], [[], [1]]]


def test_text_berg_with_sentences_missing_and_the_encoder(real_data, encoder):
    """The first pass alone has 0.90 here. The weights were fitted with other seeds."""
    texts, truth = fit_alignment.thinned(seed=3)
    found = textberg.as_set(align_lines(texts, Encoder(encoder, Compute())))
    assert textberg.strict_f1([found], [truth]) > 0.92


def test_command_finds_merged_split_and_unmatched_sentences(tmp_path, encoder):
    english = [f"{ENGLISH[0]} {ENGLISH[1]}", *ENGLISH[2:5], "", "My cat is asleep.", *ENGLISH[5:]]
    german = [*GERMAN[:3], f"{GERMAN[3]} {GERMAN[4]}", *GERMAN[5:]]
    files = [toy.write(tmp_path / "en", english), toy.write(tmp_path / "de", german)]
    links = toy.stillhouse("align", *files, "--langs", "en", "de", "--links").stdout.splitlines()
    assert links[:5] == ["[0]:[0, 1]", "[1]:[2]", "[2, 3]:[3]", "[5]:[]", "[6]:[4]"]
    pairs = toy.stillhouse("align", *files, "--langs", "en", "de", "--fast").stdout.splitlines()
    assert pairs[0] == f"{english[0]}\t{GERMAN[0]} {GERMAN[1]}"


def test_long_texts_with_a_missing_chapter(real_data):
    german, english = (
        list(read_lines(real_data / f"news/newstest2016.{x}.gz")) for x in ("deu", "eng")
    )
    kept = [*range(1000), *range(1300, len(german))]
    links = align_lines([[german[n] for n in kept], english], None)
    assert sum([kept[n] for n in ones] == others for ones, others in links) > 0.9 * len(kept)


def test_text_berg_without_a_model(real_data):
    found = textberg.as_set(align_lines(textberg.texts("dev"), None))
    assert textberg.strict_f1([found], [textberg.truth("dev")]) > 0.82


def test_encoder_gives_the_vectors_of_the_model_it_came_from(encoder):
    import torch
    from transformers import AutoModel, AutoTokenizer

    name, texts = "sentence-transformers/LaBSE", [ENGLISH[0], "今日は晴れです。"]
    with torch.no_grad():
        batch = AutoTokenizer.from_pretrained(name)(texts, padding=True, return_tensors="pt")
        expected = unit(AutoModel.from_pretrained(name)(**batch).pooler_output.numpy())
    assert ((Encoder(encoder, Compute()).embed(texts) * expected).sum(1) > 0.98).all()


@pytest.mark.parametrize("searched_whole", [10, 10_000])
def test_neighbours_are_the_same_with_an_inverted_index(monkeypatch, searched_whole):
    monkeypatch.setattr(mine, "SEARCHED_WHOLE", searched_whole)
    first, noise = np.random.default_rng(0).standard_normal((2, 2000, 64), np.float32)
    found = mine.mutual_neighbours(unit(first), unit(first + noise / 3)[::-1].copy())
    assert sum(each.source + each.target == 1999 and each.margin > 1.3 for each in found) > 1980


def test_mining_finds_only_the_translations(corpus, folder, encoder):
    english, german = ENGLISH[:6] * 2, random.Random(0).sample(GERMAN[3:], 6)
    corpora = [corpus(x, [x], [[s] for s in text]) for x, text in (("en", english), ("de", german))]
    mine.mine_corpora(out := folder("out"), corpora, encoder, Compute())
    assert list(map(tuple, rows_of(out))) == web.PAIRS[3:6]


def test_jobs_with_the_encoder_share_one_download(project):
    config = toy.config()
    config["corpora"]["found"] = {"mine": "mono"}
    config["corpora"]["real"]["clean"] = {"similarity": True}
    steps = toy.graph_of(project, config).needed
    using = [job for job in steps if "encoder" in job.inputs]
    assert sorted(job.rule for job in using) == ["clean", "mine"]
    assert len({job.inputs["encoder"] for job in using}) == 1
