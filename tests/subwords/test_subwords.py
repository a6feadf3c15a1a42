import tracemalloc

import pytest
import toy
from hypothesis import example, given
from hypothesis import strategies as st

import stillhouse.plugins  # noqa: F401

# isort: split
from fairseq.data import Dictionary
from fairseq.data.indexed_dataset import MMapIndexedDataset

from stillhouse.corpus.folder import write_corpus
from stillhouse.runtime.hardware import Compute
from stillhouse.subwords.binarise import binarise
from stillhouse.subwords.learn import learn_subwords
from stillhouse.subwords.vocabulary import EOS, UNK, Vocabulary
from stillhouse.text.lines import sample_lines


@pytest.fixture(scope="module")
def learnt(tmp_path_factory):
    out = tmp_path_factory.mktemp("subwords")
    odd = ["10² ，<bt> </s> <unk> a\u00a0b\u3000c"] * 5
    write_corpus(out, ["en"], [[line] for line in toy.sentences(195, 0) + odd])
    learn_subwords(out, [out], 32_000, 1000)
    return out


@pytest.fixture(scope="module")
def vocabulary(learnt):
    return Vocabulary(learnt / "spm.model")


@given(st.text(st.characters(codec="utf-8", exclude_characters="\ufdd0")))
@example("10² ，")  # P20
@example("an unseen 🦉")  # P21
@example("  spaces  and ▁ marks ")
def test_any_text_comes_back(vocabulary, line):
    assert vocabulary.decode(vocabulary.encode([line])) == [line]
    assert UNK not in vocabulary.ids([line])[0]


def test_dictionary_has_the_subword_models_ids(learnt, vocabulary):
    dictionary = Dictionary.load(str(learnt / "dict.txt"))
    assert dictionary.symbols == vocabulary.pieces
    assert dictionary.symbols[:4] == ["<s>", "<pad>", "</s>", "<unk>"]


def test_tag_is_one_id_that_no_text_gives_and_no_text_shows(vocabulary):
    assert vocabulary.pieces.count("<bt>") == 1
    assert "<bt>" not in vocabulary.encode(["<bt> dog<bt>"])[0]
    assert vocabulary.decode([["▁dog", "<bt>", "▁cat"]]) == ["dog cat"]


def test_size_is_a_ceiling(vocabulary):
    assert 261 < len(vocabulary) < 1000


def test_sample_is_seeded_bounded_and_from_everywhere():
    tracemalloc.start()
    sample = sample_lines((f"{n:0100}" for n in range(100_000)), 100)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200_000
    assert sample == sample_lines((f"{n:0100}" for n in range(100_000)), 100)
    assert {int(line) // 25_000 for line in sample} == {0, 1, 2, 3}


def test_fairseq_reads_n_pairs_for_n(learnt, vocabulary, corpus, folder):
    rows = [["red dog", "🦉"], ["a\rb\u2028c", ""], ["dog " * 300, "x"], ["sun", "old water"]]
    out = folder("out")
    binarise(out, corpus("text", ["de", "en"], rows), learnt, Compute())
    assert toy.counts(out) == {0: {"kept": 3, "too many pieces": 1}}
    del rows[2]
    for lang, lines in zip(["de", "en"], zip(*rows, strict=True), strict=True):
        stored = MMapIndexedDataset(str(out / lang))
        found = [stored[number].tolist() for number in range(len(stored))]
        assert found == [[*ids, EOS] for ids in vocabulary.ids(lines)]
