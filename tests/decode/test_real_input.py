"""What a model reads and what the user gets, for text as it is really typed or pasted."""

import pytest
import toy
from echo import LIMIT, echoing, write_model
from hypothesis import given
from hypothesis import strategies as st


@pytest.mark.parametrize("taught", [None, "copying"])
@pytest.mark.parametrize(
    "line",
    [
        "Fine wa\xadter. Red-hot sun.",
        "Fine\xa0water.\xa0Red-hot\u202fsun.",
        "Fine \u2009water.\u3000Red\u2011hot sun.",
        "\u200eFine\u200b water.\u2060 \u202aRed-hot\u202c s\ufeffun.",
        "Fine wa\u2066t\u2069er. Red-hot \u061csun.",
    ],
)
def test_layout_characters_do_not_reach_the_model(english, line, taught):
    translator, read = echoing(english, taught=taught)
    assert translator.translate([line]) == ["Fine water. Red-hot sun."]
    assert sorted(read) == ["Fine water.", "Red-hot sun."]


def test_ligatures_are_spelled_out_and_letters_are_not(english):
    translator, _ = echoing(english)
    lines = ["ﬁne oﬃce ĳs \ufefb", "cœur æ 10² ½ ™"]
    assert translator.translate(lines) == ["fine office ijs \u0644\u0627", lines[1]]


@pytest.mark.parametrize("taught", [None, "copying"])
def test_joiners_survive(english, taught):
    lines = ["می\u200cروم", "क्\u200dष", "dog 👩\u200d🚀 ❤\ufe0f"]
    assert echoing(english, taught=taught)[0].translate(lines) == lines


def test_no_break_spaces_survive_in_the_target(english):
    translator, _ = echoing(english, "chien\xa0: a\u202f!", taught="copying")
    lines = ["red dog sees water", "10\xa0000\u202f€"]
    assert translator.translate(lines) == ["chien\xa0: a\u202f!", lines[1]]


def test_model_reads_the_characters_that_it_was_trained_on(tmp_path):
    seen = ["le chien\xa0: v\xa0Praze", "ខ្ញុំ\u200bទៅ"]
    translator, _ = echoing(write_model(tmp_path, seen * 20))
    assert translator.translate([*seen, "le\xa0chi\xaden"]) == [*seen, "le chien"]


@pytest.mark.parametrize(
    ("source", "line", "plain", "target", "reply", "wanted"),
    [
        ("en", "GREEN CAT", "Green cat", "tr", "yeşil kedi", "YEŞİL KEDİ"),
        ("tr", "İYİ KIZ", "İyi kız", "el", "παλιό", "ΠΑΛΙΟ"),
        ("de", "GROßE STRAßE", "Große straße", "en", "big", "BIG"),
    ],
)
def test_capitals_follow_each_sides_language(english, source, line, plain, target, reply, wanted):
    translator, read = echoing(english, reply, taught="copying", source=source, target=target)
    assert (translator.translate([line]), read) == ([wanted], [plain])


margins = st.text(" \t\xa0\u3000", max_size=4)


@given(margins, st.sampled_from(["red dog:", "Red dog. Old cat.", "12", ""]), margins)
def test_outer_spaces_are_kept_and_not_read(english, before, text, after):
    translator, read = echoing(english, taught="copying")
    assert translator.translate([before + text + after]) == [before + text + after]
    assert all(line == line.strip() for line in read)
    assert translator.translations([before + text + after])[0].text == text


def test_line_breaks_are_not_outer_spaces(english):
    assert echoing(english)[0].translate(["\ufeff  dog \r\n", "\u2028cat"]) == ["  dog ", "cat"]


def test_command_keeps_indentation(models):
    result = toy.stillhouse("translate", models / "teacher", stdin="\t  old cat sleeps . \n")
    assert result.stdout == "\t  alt katze schläft . \n"


@pytest.mark.parametrize(
    "span", ["https://a.org/x,y;z?q=1.2&w=é", "some.one@mail.example.org", '<a href="x" id="a b">']
)
@pytest.mark.parametrize("word", ["red ", "犬"])
def test_long_line_is_not_cut_inside_a_span(english, span, word):
    for count in range(LIMIT + 5):
        translator, read = echoing(english)
        translator.translate([f"{word * count}({span}) {word * 50}"])
        assert sum(span in part for part in read) == 1


def test_url_that_is_too_long_for_the_model_is_copied(english):
    translator, read = echoing(english)
    line = f"red dog (https://a.org/{'x1/' * 100}), old cat"
    assert translator.translate([line]) == [line]
    assert sorted(read) == ["old cat", "red dog"]
