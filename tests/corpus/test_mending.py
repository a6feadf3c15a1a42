import html

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stillhouse.config.cleaning import Rules
from stillhouse.corpus.mending import Mender, unescape
from stillhouse.corpus.overlap import match_key
from stillhouse.text.lines import read_lines


def mended(lang, lines, **rules):
    rows = [[line] for line in lines]
    mender = Mender([lang], Rules(**rules), rows)
    return [mender.mend(row)[0] for row in rows]


@pytest.mark.parametrize(
    ("line", "right"),
    [
        ("Il n&apos;a pas dit &quot;oui&quot;.", 'Il n\'a pas dit "oui".'),
        ("It&#39;s a caf&eacute; &#x2013; R&amp;D", "It's a café – R&D"),
        ("It&amp;#39;s &amp;quot;twice&amp;quot;", 'It\'s "twice"'),
        ("the r &amp; amp ; d division", "the r & d division"),
        ("Two&#10;lines&#9;here", "Two lines here"),
        ("Donau\xaddampf\xadschiff", "Donaudampfschiff"),
        ("Donau&shy;dampfer", "Donaudampfer"),
    ],
)
def test_entities_and_soft_hyphens_are_mended(line, right):
    assert mended("en", [line]) == [right]
    assert mended("en", [line], skip=["entities", "soft hyphens"]) == [line]


@pytest.mark.parametrize(
    "line",
    [
        "In HTML, write &amp; for the sign.",
        "Use &lt; instead of < here.",
        "The entity &nbsp; is a space.",
        'Type "&quot;" there.',
        "Put it in <code>&lt;head&gt;</code>.",
        "See https://example.org/?a=1&copy=2&x;y",
        "AT&T; R&D",
    ],
)
def test_text_about_entities_and_other_ampersands_stay(line):
    assert mended("en", [line]) == [line]


def test_one_side_about_entities_keeps_those_of_the_other():
    row = ["The entity &nbsp; is a space.", "Сущность &nbsp; означает пробел."]
    assert Mender(["en", "ru"], Rules(), [row]).mend(row) == row


def test_a_corpus_that_is_escaped_throughout_is_mended_whatever_its_subject():
    lines = [f"Line {n} isn&apos;t long." for n in range(30)] + ["The entity&apos;s debts rose."]
    assert mended("en", lines)[-1] == "The entity's debts rose."


@given(st.text("ab <>\"'&é"))
def test_unescape_undoes_escaping(line):
    assert unescape(html.escape(line)) == line


def test_an_escaped_test_sentence_matches_its_mended_form():
    assert match_key("it &apos;s &quot; here &quot; .") == match_key('It\'s "here".')


@pytest.mark.parametrize(
    ("lang", "line", "right"),
    [
        ("en", "Well , I don &apos;t know ( yet ) .", "Well, I don't know (yet)."),
        ("en", "Yes , he said &quot; no &quot; .", 'Yes, he said "no".'),
        (
            "en",
            "So , a well @-@ known book called ' War Horse ' .",
            "So, a well-known book called 'War Horse'.",
        ),
        ("fr", "Oui , l' homme est là .", "Oui, l'homme est là."),
        ("de", "Ja , der Dampf@@ er kommt .", "Ja, der Dampfer kommt."),
        ("aym", "Jupax walt ’ ayatawa, qilqt 'am.", "Jupax walt’ayatawa, qilqt'am."),
    ],
)
def test_tokenised_text_is_joined(lang, line, right):
    assert mended(lang, [line]) == [right]
    assert mended(lang, [line], skip=["tokenised", "entities"]) == [line]


@pytest.mark.parametrize(
    ("lang", "lines"),
    [
        ("fr", ["Quoi ? Il a dit : « non » !", "Oui, c'est ça."]),
        ("af", ["Dit is 'n hond, en 'n kat."]),
        ("bzd", ["Ye' tö i pàlè, be' dör."]),
        ("en", ["He said ' hello '.", "The dogs' bowls are 'new' here."]),
        ("en", ["Run cd .", "Use a , b"] + ["Most lines, by far, are typed well."] * 40),
        ("en", ["The dog runs .", "The cat sleeps ."]),
    ],
)
def test_spaces_that_belong_to_the_text_stay(lang, lines):
    assert mended(lang, lines) == lines


def test_a_word_that_begins_with_an_apostrophe_stays_a_word():
    lines = ["' n Hond blaf , en loop .", "Ja , dit is ' n kat ."]
    assert mended("af", lines)[1] == "Ja, dit is 'n kat."


def test_handles_are_joined_as_the_other_side_writes_them():
    row = ["Lo dijo @m_mubher ayer.", "@ m _ mubher jupax yatiy ’ iwa."]
    assert Mender(["es", "aym"], Rules(), [row]).mend(row)[1] == "@m_mubher jupax yatiy’iwa."


def test_a_huge_line_is_not_searched():
    line = "‘a ' b &lt; , " * 200_000
    assert mended("en", [line, "Yes , no ."]) == [line.strip(), "Yes, no."]


def test_real_tokenised_apostrophes_go_and_real_clean_text_stays(real_data):
    lines = list(read_lines(real_data / "americasnlp/es-aym/train.aym"))
    before, after = (
        sum("t ’ a" in line for line in text) for text in (lines, mended("aym", lines))
    )
    assert after < before / 50
    for code in ("fra_Latn", "afr_Latn", "grn_Latn", "mlt_Latn", "uzn_Latn"):
        lines = list(read_lines(real_data / f"flores/first400/{code}.gz"))
        assert mended(code, lines) == mended(code, lines, skip=["tokenised"])
