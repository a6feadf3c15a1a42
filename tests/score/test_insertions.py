"""The robustness test's own forms and judges."""

import re
from decimal import Decimal
from random import Random
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stillhouse.score import insertions
from stillhouse.score.robustness import Changes
from stillhouse.subwords.vocabulary import MODEL_FILE, Vocabulary

ANIMALS = {"dog": "Hund", "cat": "Katze", "bird": "Vogel", "fish": "Fisch", "horse": "Pferd"}
PAIRS = [
    (f"{one} and {other}.", f"{ANIMALS[one]} und {ANIMALS[other]}.")
    for one in ANIMALS
    for other in ANIMALS
] * 3 + [("4,096 dogs", "4.096 Hunde"), ("3 dogs", "drei Hunde")]


def read(line, lang):
    return insertions.read_numbers(line, insertions.conventions("en", lang)[1])


@pytest.mark.parametrize(
    ("line", "lang", "values"),
    [
        ("4,096 2.5GB", "en", [4096, 2.5]),
        ("4,096; 2.5; 4.096", "de", [Decimal("4.096"), (2, 5), 4096]),
        ("1\u202f234,5 à 10:30", "fr", [1234.5, (10, 30)]),
        ("12,34,567", "hi", [1234567]),
        ("٢٫٥", "ar", [2.5]),
        ("値は-５、3-4", "ja", [-5, 3, 4]),
        ("2.5", "de-CH", [2.5]),
        ("2,5", "deu_Latn", [2.5]),
        ("2.5", "bzd", [2.5]),
    ],
)
def test_numbers_are_read_as_their_language_writes_them(line, lang, values):
    assert read(line, lang) == values


@settings(derandomize=True, deadline=None)
@given(st.integers(), st.sampled_from(["de", "fr", "ru", "hi", "ar", "zh", "es", "de-CH", "nb"]))
def test_made_up_numbers_have_the_same_values_in_every_language(seed, lang):
    write = insertions.made_up_numbers(Random(seed))
    english, other = insertions.conventions("en", lang)
    assert read(write(other), lang) == read(write(english), "en") != []


@pytest.mark.parametrize(
    ("output", "intact"),
    [
        ("R&D <b>speichern</b>", True),
        ("<b>Sichern</b> Sie", True),
        ("<b>Klicken</b> speichern", False),
        ("Klicken <b> </b>", False),
        ("</b>Speichern<b>", False),
        ("<i>Speichern</i>", False),
        ("Speichern", False),
    ],
)
def test_tags_must_be_well_nested_around_their_word(output, intact):
    assert insertions.tags_intact("<b>Speichern</b> klicken", output) == intact


def test_span_that_runs_into_a_word_is_not_there():
    counts = [insertions.count_span(line, "%ld") for line in ("a%ld個", "%lds", "% ld", "%ld %ld")]
    assert counts == [1, 0, 0, 2]


@pytest.fixture(scope="module")
def kinds(models):
    return dict(Changes(PAIRS, ("en", "de"), Vocabulary(models / "student" / MODEL_FILE)).kinds())


def test_each_judge_accepts_the_reference_and_refuses_a_line_without_the_span(kinds):
    judged = {kind: cases for kind, cases in kinds.items() if cases[0].judge}
    assert len(judged) == 9
    for case in (case for cases in judged.values() for case in cases):
        assert case.judge(case.reference) and not case.judge("Hund und Katze."), case


def test_copied_numbers_are_wrong_where_the_target_writes_them_otherwise(kinds):
    (real,) = kinds["test set's numbers"]
    assert not real.judge("4,096 Hunde")
    assert {case.judge(case.source) for case in kinds["numbers"]} == {True, False}


def test_spans_stand_apart_in_a_language_without_spaces():
    pieces = {"dog": "犬", "cat": "猫", "bird": "鳥", "fish": "\u0e38\u0e07"}  # the last is no word
    pairs = [(f"{a} {b}", f"{pieces[a]}X{pieces[b]}X") for a in pieces for b in pieces] * 5
    vocabulary = SimpleNamespace(encode=lambda lines: [re.split("(X)", line) for line in lines])
    for _, cases in Changes(pairs, ("en", "ja"), vocabulary).kinds():
        assert all(case.judge(case.reference) for case in cases if case.judge)
