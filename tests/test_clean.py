import pytest
import toy
from hypothesis import given
from hypothesis import strategies as st

from stillhouse.config.cleaning import Rules
from stillhouse.corpus.clean import clean_corpus
from stillhouse.corpus.fetch import fetch
from stillhouse.corpus.folder import rows_of
from stillhouse.corpus.funnel import read_counts
from stillhouse.corpus.gather import gather
from stillhouse.corpus.holdout import hold_out
from stillhouse.corpus.langid import LanguageId, train_language_id
from stillhouse.corpus.overlap import match_key
from stillhouse.corpus.rules import fault
from stillhouse.errors import UserError
from stillhouse.text import read_lines
from stillhouse.workflow.text_steps import LID_176

LIBRARY = "I want to go to the library today."
FRENCH = "Nous sommes allés au marché ce matin pour acheter des légumes."


@pytest.fixture(scope="module")
def lid176(lid_mirror, tmp_path_factory):
    out = tmp_path_factory.mktemp("lid")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STILLHOUSE_MIRRORS", str(lid_mirror))
        fetch(out, LID_176.url, LID_176.sha256)
    return out


@pytest.mark.parametrize(
    ("lang", "line"),
    [
        ("zh", "我今天想去图书馆。"),
        ("ja", "今日は図書館に行きたいです。"),
        ("th", "วันนี้ฉันอยากไปห้องสมุด"),
        ("ko", "오늘 도서관에 가고 싶어요."),
        ("hi", "मैं आज किताबें पढ़ने पुस्तकालय जाना चाहती हूँ।"),
        ("tr", "Bugün kütüphaneye gitmek istiyorum."),
    ],
)
def test_p15_p16_clean_pairs_survive_in_every_script(corpus, folder, lid176, lang, line):
    out = folder("out")
    clean_corpus(out, corpus("raw", ["en", lang], [[LIBRARY, line]]), Rules(), lid176)
    assert list(rows_of(out)) == [[LIBRARY, line]]


def test_p16_combining_marks_are_letters():
    assert fault(["किताबें"], Rules(min_letters=0.99)) is None


def test_every_dropped_line_is_counted_by_reason(corpus, folder, lid176):
    bad = {
        "empty": ["", "Hallo"],
        "too long": ["word " * 300, "Wort " * 300],
        "length ratio": ["Yes.", "Ja, und danach sind wir alle nach Hause gegangen."],
        "few letters": ["12 34 56 a", "12 34 56 b"],
        "untranslated": [LIBRARY, LIBRARY],
        "wrong language": [FRENCH, "Wir sind heute Morgen auf den Markt gegangen."],
    }
    out, rows = folder("out"), [*bad.values(), [" A  cafe\u0301 ", "Ein Café"]]
    clean_corpus(out, corpus("raw", ["en", "de"], rows), Rules(), lid176)
    assert list(rows_of(out)) == [["A café", "Ein Café"]]
    assert read_counts(out) == {0: dict.fromkeys([*bad, "kept"], 1)}


def test_p18_language_id_is_lenient_where_it_is_weak(lid176):
    model = LanguageId(lid176)
    lines = ["Thanks!", "WHERE IS THE STATION", "WHERE IS THE NEAREST TRAIN STATION", FRENCH]
    assert model.foreign(lines, "en") == {3}
    assert not model.foreign(["Eg veit ikkje kva ho heiter, men ho bur i Noreg."], "nb")
    assert not model.foreign(["Tko želi kupiti kruh, mora otići u trgovinu."], "sr")
    with pytest.raises(UserError, match=r"does not know lg.*language_id: train"):
        model.foreign(lines, "lg")


def test_p19_predict_works_with_numpy_2_and_line_breaks(lid176):
    guesses = LanguageId(lid176).guess(["a b", "a\nb"])
    assert guesses[0]
    assert guesses[0] == guesses[1]


def test_trained_language_id_is_repeatable_and_serves_any_language(corpus, folder):
    text = corpus("raw", ["en", "lg"], [[s, toy.in_german(s)] for s in toy.sentences(300, 0)])
    outs = [folder("a"), folder("b")]
    for out in outs:
        train_language_id(out, [text], ["en", "lg"])
    assert (outs[0] / "download").read_bytes() == (outs[1] / "download").read_bytes()
    line = "small green child sees old house"
    assert LanguageId(outs[0]).foreign([line, toy.in_german(line)], "lg") == {0}


def test_p17_held_out_sentences_go_whatever_their_case_spacing_or_translation(corpus, folder):
    test = corpus("test", ["de", "en"], [["Der Hund läuft.", "The dog runs."]])
    rows = [["DER  HUND LÄUFT", "Other"], ["Anders", "the dog runs ."], ["Bleibt", "Stays"]]
    parallel = corpus("parallel", ["de", "en"], rows)
    mono = corpus("mono", ["en"], [["The Dog Runs!"], ["Stays"], ["New"]])
    pairs, sources = folder("pairs"), folder("sources")
    gather(pairs, [parallel], [test], ["de", "en"], None)
    gather(sources, [parallel, mono], [test], ["en"], None)
    assert list(rows_of(pairs)) == [["Bleibt", "Stays"]]
    assert list(rows_of(sources)) == [["Stays"], ["New"]]
    assert read_counts(sources)[1] == {"held out": 1, "duplicate": 1, "kept": 1}


def test_p17_subwords_and_synthetic_data_read_only_gathered_text(project):
    for step in toy.graph_of(project, toy.config()).all_steps:
        if step.rule in ("subwords", "decode"):
            texts = [source for source in step.sources() if source.rule != "package"]
            assert {source.rule for source in texts} == {"gather"}
            assert all(len(source.inputs["held_out"]) == 2 for source in texts)


@given(st.text("abcßéÄ漢字 .,!-"))
def test_match_key_ignores_case_spacing_and_punctuation(line):
    assert match_key(f" {line.upper()}?") == match_key(line.replace(" ", "  "))


def test_limit_takes_a_sample_in_order(corpus, folder):
    out = folder("out")
    gather(out, [corpus("mono", ["en"], [[f"n{n:04}"] for n in range(1000)])], [], ["en"], 100)
    kept = [row[0] for row in rows_of(out)]
    assert len(kept) == 100
    assert kept == sorted(kept)
    assert kept[-1] > "n0900"


def test_holdout_sets_are_disjoint_and_long_enough(corpus, folder):
    text = corpus("all", ["de", "en"], [[toy.in_german(s), s] for s in toy.sentences(400, 0) * 9])
    valid, test = folder("valid"), folder("test")
    hold_out(valid, text, 50, 6, None)
    hold_out(test, text, 50, 6, "test")
    lines = [row[1] for out in (valid, test) for row in rows_of(out)]
    assert len(set(lines)) == 100
    assert min(len(line.split()) for line in lines) == 6
    with pytest.raises(UserError, match="lower its `size`"):
        hold_out(valid, text, 400, 6, None)


@pytest.mark.parametrize(
    "lang", ["arb", "ces", "deu", "fra", "hin", "jpn", "nld", "nob", "rus", "tha", "zho-CN"]
)
def test_professional_translations_are_kept(real_data, corpus, folder, lid176, lang):
    files = ["newstest2019-src.eng.txt", f"newstest2019-ref.{lang}.txt"]
    rows = list(zip(*(read_lines(real_data / "ntrex" / file) for file in files), strict=True))
    out = folder("out")
    clean_corpus(out, corpus("raw", ["en", lang], rows), Rules(), lid176)
    assert read_counts(out)[0]["kept"] >= 0.99 * len(rows)
