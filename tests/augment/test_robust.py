"""Students on input as people really write it."""

import string
import time
from random import Random

import pandas as pd
import pytest
import toy
from hypothesis import given
from hypothesis import strategies as st

from stillhouse.augment import corpus as robust
from stillhouse.augment import variation
from stillhouse.corpus.folder import rows_of
from stillhouse.decode.translator import Translator
from stillhouse.subwords.word_alignment import align_words
from stillhouse.text import spans
from stillhouse.text.casing import CASING_FILE, Casing, is_title, usual_forms
from stillhouse.text.lines import normalise


@pytest.mark.parametrize(
    ("line", "taken"),
    [
        ("See https://a.org/x?y=1&z=%20.", ["https://a.org/x?y=1&z=%20"]),
        ("(at www.a.org/Foo_(bar)), or me@b.co.uk!", ["www.a.org/Foo_(bar)", "me@b.co.uk"]),
        ("请看https://a.cn/b。", ["https://a.cn/b"]),
        ("4,096 of 3.5, on 2026-01-02 at 12:30.", ["4,096", "3.5", "2026-01-02", "12:30"]),
        ("2 men, the 1990s, an A380 and 50% sure", ["2", "50"]),
        ("HTTP://Kiosk.example/ok_Skåne?", ["HTTP://Kiosk.example/ok_Skåne"]),
        (
            "%s, %(n)d, %1$s, {}, {{ a.b }}, ${x}",
            ["%s", "%(n)d", "%1$s", "{}", "{{ a.b }}", "${x}"],
        ),
        ('<a href="x">go</a> if a < b', ['<a href="x">', "</a>"]),
        ("Hi 👩🏽‍🚀 ❤️ 🇩🇪", ["👩🏽‍🚀", "❤️", "🇩🇪"]),
    ],
)
def test_spans_are_found_whole(line, taken):
    assert [text for _, text in spans.protect(line)[1]] == taken


pieces = st.sampled_from(
    ["a", " ", ".", "12", "%s", "{x}", "🦉", "www.a.org", "<b>", "%", "{", "@"]
)
lines = st.lists(pieces, max_size=30).map("".join).map(normalise)


@given(lines)
def test_protecting_and_restoring_gives_the_line_back(line):
    assert spans.restore(*spans.protect(line)) == line


@given(st.text(spans.NUMBERS + spans.OTHERS + "xy .", max_size=12))
def test_each_span_comes_back_once_whatever_the_model_writes(output):
    restored = spans.restore(output, spans.protect("11 %s 22 🦉 33 44 55 66")[1])
    assert [restored.count(text) for text in "11 %s 22 🦉 33 44 55 66".split()] == [1] * 8
    assert restored.isprintable()


@pytest.mark.parametrize("unit", ["www.(", "1.", "a@", "<a ", "{", "a.", "%(", "1a"])
def test_long_odd_line_does_not_hang(unit):
    started = time.process_time()
    spans.protect(unit * 50_000 + "@")
    assert time.process_time() - started < 20


@pytest.mark.parametrize("line", ["2 million, or 30,000", "200万か30,000"])
def test_number_that_a_translation_rescales_stays_with_the_model(line):
    def taken(target):
        return [text for _, text in spans.protect(line, spans.rescales("en", target))[1]]

    assert taken("zh-Hans") == taken("de")[1:] == ["30,000"]


@given(st.text(string.ascii_letters + string.digits + "-_~/?#=&%+", min_size=1))
def test_url_of_any_letters_is_one_span(path):
    url = f"https://a.org/{path}/"
    assert spans.protect(f"See {url}.")[1] == [(spans.OTHERS[0], url)]


def test_training_pair_keeps_each_stand_in_with_its_span():
    source, target = robust._protected(
        ["Move %s to {place} by 1,000", "{place}: %s um 1.000"], False
    )
    assert (source, target) == ("Move \x05 to \x06 by 1,000", "\x06: \x05 um 1.000")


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
        return sum(map(test, pairs)) / len(pairs)

    assert share(lambda pair: all(map(str.isupper, pair))) == pytest.approx(0.02, abs=0.01)
    assert share(lambda pair: toy.WORDS.get(pair[0].lower()) == pair[1].lower()) > 0.01
    assert share(lambda pair: not pair[0].isprintable()) == pytest.approx(0.05, abs=0.02)
    assert share(lambda pair: "." not in "".join(pair)) == pytest.approx(0.22, abs=0.04)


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
