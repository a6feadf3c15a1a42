"""Capitals by the rules of each language."""

import pytest
import toy

from stillhouse.augment.corpus import augment_corpus
from stillhouse.config.systems import Robust
from stillhouse.corpus.folder import rows_of
from stillhouse.text.capitals import capitalise, is_upper, lower, upper
from stillhouse.text.casing import CASING_FILE, Casing, usual_forms


@pytest.mark.parametrize(
    ("lang", "text", "capitals"),
    [
        ("tr", "yeşil kedi ılık", "YEŞİL KEDİ ILIK"),
        ("aze_Latn", "iki qız", "İKİ QIZ"),
        ("en", "in it", "IN IT"),
        ("el", "παλιό σπίτι ή τσάι, προϊόν, ταΐζω", "ΠΑΛΙΟ ΣΠΙΤΙ Ή ΤΣΑΪ, ΠΡΟΪΟΝ, ΤΑΪΖΩ"),
        ("el", "είναι το café της αρχή", "ΕΙΝΑΙ ΤΟ CAFÉ ΤΗΣ ΑΡΧΗ"),
        ("ga", "ár n-athair i mBéal na hÉireann, hata", "ÁR nATHAIR I mBÉAL NA hÉIREANN, HATA"),
        ("hy", "արև", "ԱՐԵՎ"),
        ("lt", "ti\u0307\u0300k", "TÌK"),
        ("de", "Straße", "STRASSE"),
    ],
)
def test_upper_case(lang, text, capitals):
    assert upper(text, lang) == upper(capitals, lang) == capitals
    assert is_upper(capitals, lang)
    assert not is_upper(text, lang)


@pytest.mark.parametrize(
    ("lang", "capitals", "text"),
    [
        ("tr", "ILIK İZ", "ılık iz"),
        ("en", "IN İZMIR", "in izmir"),
        ("el", "ΟΔΟΣ ΣΑΣ", "οδος σας"),
        ("ga", "nATHAIR", "n-athair"),
    ],
)
def test_lower_case(lang, capitals, text):
    assert lower(capitals, lang) == text


@pytest.mark.parametrize(
    ("lang", "word", "title"),
    [
        ("tr", "iyi", "İyi"),
        ("nl", "ijs", "IJs"),
        ("el", "ένα", "Ένα"),
        ("ka", "კატა", "კატა"),
        ("ga", "bhfuil", "bhFuil"),
        ("en", "iPhone", "IPhone"),
        ("en", "", ""),
    ],
)
def test_first_capital(lang, word, title):
    assert capitalise(word, lang) == title


@pytest.mark.parametrize(
    ("lang", "seen", "given", "usual"),
    [
        ("tr", "O iyi sır sir Windows", "İYİ SIR SİR WINDOWS ILIK", "İyi sır sir Windows ılık"),
        ("tr", "O iyi ılık", "İyi Ilık İzmir", "İyi ılık İzmir"),
        ("el", "Το ένα παλιο παλιό παλιό τσάι", "ΕΝΑ ΠΑΛΙΟ ΤΣΑΪ", "Ένα παλιό τσάι"),
        ("el", "Το που που πού", "Και Πού Που", "Και πού που"),
    ],
)
def test_truecasing_finds_the_words(tmp_path, lang, seen, given, usual):
    toy.write(tmp_path / CASING_FILE, usual_forms([seen], lang))
    assert Casing(tmp_path, lang).truecase(given, given.isupper()) == usual


def test_training_pairs_have_each_sides_capitals(corpus, folder, models):
    text, out = corpus("text", ["tr", "el"], [["iyi kedi", "καλή γάτα"]] * 200), folder("out")
    shares = Robust(
        upper_case=0.3, title_case=0.3, typos=0, spans=0, tags=0, terms=0, single_words=0
    )
    augment_corpus(out, text, models / "teacher", "tr", "el", shares)
    assert set(map(tuple, rows_of(out))) == {
        ("iyi kedi", "καλή γάτα"),
        ("İyi Kedi", "καλή γάτα"),
        ("İYİ KEDİ", "ΚΑΛΗ ΓΑΤΑ"),
    }
