"""Each judge of the fidelity benchmark accepts what is right and refuses what is wrong."""

import shutil

import pytest

from benchmarks.fidelity import judges
from benchmarks.fidelity.samples import SPLITS


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="needs gettext")
def test_msgfmt_refuses_each_broken_message_and_no_other():
    cases = {
        ("c-format", '"%s" has %ld', '„%s“ hat %ld \\ "'): True,
        ("c-format", "%s has %ld", "%s hat %d"): False,
        ("c-format", "%s has %d", "%d hat %s"): False,
        ("c-format", "%s has %d", "%2$d hat %1$s"): True,
        ("python-format", "Hi %(name)s", "Hallo %(Name)s"): False,
        ("python-format", "Hi %(name)s", ""): False,
        ("python-brace-format", "Hi {name}", "Hallo {name}"): True,
        ("python-brace-format", "Hi {name}", "Hallo"): False,
        ("qt-format", "%1 of %2", "%2: %1"): True,
        ("qt-format", "%1 of %2", "%1 von %1"): False,
    }
    assert judges.formats_accepted(list(cases) * 10) == list(cases.values()) * 10


def test_a_url_must_be_whole_and_apart_from_words():
    wanted = judges.urls("See <https://a.example/b?c=1>.")
    assert (
        wanted == judges.urls("Siehe „https://a.example/b?c=1“!") == {"https://a.example/b?c=1": 1}
    )
    for wrong in ("https://a.example/b? c=1", "Siehehttps://a.example/b?c=1", "Siehe"):
        assert judges.urls(wrong) != wanted


@pytest.mark.parametrize(
    ("output", "right"),
    [
        ('<i>y</i> und <a href="x">z</a>', True),
        ('<a href="x">z<i></a>y</i>', False),
        ('<a href="X">z</a> <i>y</i>', False),
        ('<a href="x">z</a> y', False),
        ('<a href="x">z</a> <i>y</i> <i>y</i>', False),
    ],
)
def test_tags_must_be_the_same_and_well_nested(output, right):
    assert judges.same_tags('<a href="x">z</a> and <i>y</i>', output) == right


@pytest.mark.parametrize(
    ("output", "verdict"),
    [
        ("Auf <b>speichern</b> klicken", True),
        ("Auf <b>Speicher</b> klicken", True),
        ("Auf Speichern <b>klicken</b>", False),
        ("<b>Auf Speichern klicken</b>", False),
        ("Auf <b> </b> klicken", False),
        ("Auf Speichern klicken", False),
        ("Auf <b>Speichern klicken", False),
        ("Auf <b>Ablage</b> klicken", None),
    ],
)
def test_a_tag_must_hold_the_words_that_it_holds_in_the_reference(output, verdict):
    assert judges.tags_placed("Klicken Sie <b>Speichern</b>.", output) == [("Speichern", verdict)]


@pytest.mark.parametrize(
    ("english", "right", "wrong"),
    [
        ("4,096", ["4.096", "4096", "4\u202f096"], ["4,096", "4.069", "4096 4096", "viele"]),
        ("2.5GB", ["2,5 GB", "2,50GB"], ["2.5 GB", "25 GB"]),
        ("at -5", ["bei −5"], ["bei 5"]),
        ("1,234.5", ["1.234,5"], ["1,234.5"]),
        ("the 21st, 9:30", ["am 21. um 9.30 Uhr", "21., 09:30"], ["am 12. um 9:30", "21 930"]),
        ("2 200", ["200 und 2"], ["2.200"]),
    ],
)
def test_numbers_are_read_by_the_conventions_of_their_language(english, right, wrong):
    assert all(judges.numbers(english, "en") == judges.numbers(each, "de") for each in right)
    assert all(all(judges.numbers_right(right[0], each)) for each in right)
    assert not any(all(judges.numbers_right(right[0], each)) for each in wrong)


def test_a_term_may_be_inflected_and_a_name_may_not():
    assert judges.has_terms("des Warenkorbs", ["Warenkorb"])
    assert not judges.has_terms("des Warenkorbs", ["Warenkorb", "Kasse"])
    assert judges.without_terms("des Warenkorbs.", ["Warenkorb"]) == "des ."
    assert judges.has_word("Herr Bush.", "Bush") and not judges.has_word("Herr Bushe", "Bush")


def test_the_splits_share_no_source():
    for dev, test in zip(SPLITS["dev"][:3], SPLITS["test"][:3], strict=True):
        assert not set(dev) & set(test)
