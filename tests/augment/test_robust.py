"""Students on input as people really write it."""

from random import Random

import pandas as pd
import pytest
import toy
from hypothesis import given
from hypothesis import strategies as st

from stillhouse.augment import variation
from stillhouse.config.systems import Robust
from stillhouse.corpus.folder import lines_in, rows_of
from stillhouse.decode.translator import Translator
from stillhouse.subwords.word_alignment import align_words
from stillhouse.text.casing import CASING_FILE, Casing, is_title, usual_forms


def test_capitals_get_their_usual_case(tmp_path):
    forms = usual_forms(["Die Straße in Bonn ist alt.", "Es ist die Zeit"], "de")
    toy.write(tmp_path / CASING_FILE, forms)
    assert Casing(tmp_path, "de").truecase("DIE STRASSE IST NEU", True) == "Die Straße ist neu"
    assert Casing(tmp_path, "de").truecase("Ist Ada In Bonn?", False) == "Ist Ada in Bonn?"
    assert [is_title(line) for line in ("A Dog's Day", "New York", "Ein Hund übt")] == [1, 0, 0]


@given(st.text("abc .", max_size=20), st.integers(0, 99))
def test_typo_changes_one_word_at_most(line, seed):
    words = zip(line.split(" "), variation.mistyped(line, Random(seed)).split(" "), strict=True)
    assert sum(one != other for one, other in words) <= 1


def test_aligner_finds_reordered_words_and_always_the_same():
    sources = [line.split()[:-1] for line in toy.sentences(300, 0)]
    pairs = [(words, [toy.WORDS[word] for word in reversed(words)]) for words in sources]
    found = align_words([*pairs, ([], ["leer"])])
    assert found == align_words([*pairs, ([], ["leer"])])
    assert found[:-1] == [list(reversed(range(len(words)))) for words in sources]
    assert found[-1] == [-1]


def test_student_data_has_each_kind_by_default(finished):
    pairs = list(rows_of(toy.only(finished, "results/toy/work/augment/*")))

    def share(test):
        return sum(map(test, pairs)) / size

    size = lines_in(toy.only(finished, "results/toy/work/merge/en-de.teacher.*"))
    shares = Robust()
    assert len(pairs) / size == pytest.approx(
        1.02 + shares.spans + shares.tags + shares.terms, 0.01
    )
    assert share(lambda pair: "\x0f" in pair[0]) == pytest.approx(shares.terms, abs=0.01)
    assert share(lambda pair: "</" in pair[1]) == pytest.approx(shares.tags, abs=0.01)
    assert share(lambda pair: toy.WORDS.get(pair[0].lower()) == pair[1].lower()) > 0.01
    del pairs[size:]
    assert share(lambda pair: all(map(str.isupper, pair))) == pytest.approx(0.02, abs=0.01)
    assert share(lambda pair: "." not in "".join(pair)) == pytest.approx(0.2, abs=0.04)


def test_student_copes_and_each_kind_is_scored(finished, models):
    table = pd.read_csv(finished / "results/toy/robustness.tsv", sep="\t").set_index("input")
    assert table.loss["upper case"] <= 3
    assert (table.intact[["numbers", "URLs", "emoji", "placeholders"]] == 100).all()
    assert {"title case", "typos", "no full stop", "single words", "numbers"} < set(table.index)
    (found,) = Translator(models / "student").translate(["OLD DOG SEES CAT https://a.org/Dog ."])
    assert "HUND SIEHT" in found
    assert "https://a.org/Dog" in found


def test_line_with_nothing_to_translate_stays_as_it_is(models):
    lines = ["https://a.org/dog", "12:30 - 14:00", "7", "🦉!", "---", ""]
    assert Translator(models / "student").translate(lines) == lines
