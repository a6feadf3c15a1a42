"""The pairs that teach a model to copy, on a language that reverses the order of words."""

import re
from random import Random

import pytest
import toy

from stillhouse.augment.copying import Lessons
from stillhouse.augment.phrases import aligned_pairs, word_translations
from stillhouse.config.cleaning import Rules
from stillhouse.config.systems import Robust, Trained
from stillhouse.corpus.rules import fault
from stillhouse.subwords.vocabulary import MODEL_FILE, Vocabulary

SOURCES = [line.removesuffix(" .") for line in toy.sentences(400, 0)]


def backwards(line):
    return " ".join(reversed(toy.in_german(line).split()))


def lessons(english, pairs, target="de"):
    aligned = aligned_pairs(pairs, ("en", target), Vocabulary(english / MODEL_FILE))
    return Lessons(aligned, word_translations(aligned), ("en", target), Random(0))


@pytest.fixture(scope="module")
def reversing(english):
    return lessons(english, [[line, backwards(line)] for line in SOURCES])


def test_tags_go_around_words_that_translate_each_other(reversing):
    translated = 0
    for source, target in (reversing.with_tags() for _ in range(200)):
        for tag, words in re.findall(r"(<[^/>][^>]*>)([^<]+)</", source):
            assert tag + backwards(words) + "</" in target
            translated += backwards(words) != words
    assert translated > 150


def test_hint_is_what_the_target_has_even_against_the_usual_translation(reversing):
    usual = []
    for source, target in (reversing.with_terms() for _ in range(200)):
        for term, hint in re.findall("\x0e (.*?)\x0f (.*?)\x10", source):
            assert hint in target
            usual.append(hint == backwards(term))
    assert 0.3 < sum(usual) / len(usual) < 0.7


def test_both_sides_get_the_same_spans_and_the_target_its_own_separators(reversing):
    pairs = [reversing.with_spans() for _ in range(500)]
    for source, target in pairs:
        for pattern in (r"\d", "[\x01-\x08]", r"%\(\w+\)\w|\{\w*\}|https://\w+"):
            assert sorted(re.findall(pattern, source)) == sorted(re.findall(pattern, target))
    grouped = [(n, t) for s, t in pairs for n in re.findall(r"\d+(?:,\d{3})+", s)]
    assert len(grouped) > 20
    assert all(number.replace(",", ".") in target for number, target in grouped)


def test_number_that_is_swapped_keeps_the_plural_of_its_noun(english):
    pairs = [["see 2 cats", "вижу 2 кошки"], ["see 5 cats", "вижу 5 кошек"]] * 20
    russian = lessons(english, pairs, "ru")
    drawn = [russian.with_spans() for _ in range(400)]
    found = {
        (int(match[1]), match[2])
        for _, target in drawn
        if (match := re.fullmatch(r"вижу (\d+) (кош\w+)", target))
    }
    assert len(found) > 20
    for number, noun in found:
        assert (noun == "кошки") == (number % 10 in (2, 3, 4) and number % 100 not in (12, 13, 14))


def test_teacher_learns_to_copy_unless_told_not_to():
    def shares(**settings):
        return Trained.model_validate({"model": "small", "data": ["real"], **settings}).variation

    assert (shares().spans, shares().tags, shares().typos) == (Robust().spans, Robust().tags, 0)
    assert shares(robust=False) is None


def test_cleaning_keeps_a_pair_with_the_same_tags_on_both_sides():
    source = 'Click <a href="/x">here</a> to <b>save</b> the file.'
    kept = 'Zum <b>Speichern</b> der Datei <a href="/x">hier</a> klicken.'
    assert fault([source, kept], Rules()) is None
    assert fault([source, kept.replace("/x", "/y")], Rules()) == "markup"
