import pytest
import toy
from hypothesis import given
from hypothesis import strategies as st

from stillhouse.config.cleaning import Rules
from stillhouse.corpus.clean import Cleaner, clean_corpus
from stillhouse.corpus.deduplicate import deduplicate
from stillhouse.corpus.folder import rows_of
from stillhouse.corpus.funnel import Funnel
from stillhouse.corpus.holdout import hold_out
from stillhouse.corpus.langid import LanguageId, train_language_id
from stillhouse.corpus.overlap import match_key
from stillhouse.corpus.rules import fault
from stillhouse.errors import UserError
from stillhouse.report.counts import write_counts
from stillhouse.text.lines import read_lines

LIBRARY = "I want to go to the library today."
FRENCH = "Nous sommes allés au marché ce matin pour acheter des légumes."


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
def test_clean_pairs_survive_in_every_script(corpus, folder, lid176, lang, line):
    out = folder("out")
    clean_corpus(out, corpus("raw", ["en", lang], [[LIBRARY, line]]), Rules(), lid176)
    assert list(rows_of(out)) == [[LIBRARY, line]]


def test_combining_marks_are_letters():
    assert fault(["किताबें"], Rules(min_letters=0.99)) is None


def test_every_dropped_line_is_counted_by_reason(corpus, folder, lid176):
    bad = {
        "empty": ["", "Hallo"],
        "too long": ["word " * 300, "Wort " * 300],
        "length ratio": ["Yes.", "Ja, und danach sind wir alle nach Hause gegangen."],
        "few letters": ["12 34 56 a", "12 34 56 b"],
        "untranslated": [LIBRARY, LIBRARY],
        "markup": ["Click <a href='x'>here</a> now.", "Klicken Sie jetzt hier."],
        "broken encoding": ["The green door is open.", "Die grÃ¼ne TÃ¼r ist offen."],
        "different numbers": ["We sold 314 tickets.", "Wir haben 87 Karten verkauft."],
        "swapped sides": ["Ich möchte heute in die Bibliothek gehen.", LIBRARY],
        "wrong language": [FRENCH, "Wir sind heute Morgen auf den Markt gegangen."],
    }
    out, rows = folder("out"), [*bad.values(), [" A  cafe\u0301 ", "Ein Café"]]
    clean_corpus(out, corpus("raw", ["en", "de"], rows), Rules(), lid176)
    assert list(rows_of(out)) == [["A café", "Ein Café"]]
    assert toy.counts(out) == {0: dict.fromkeys([*bad, "kept"], 1)}


def foreign(model, lines, lang):
    return LanguageId(model).chances(lines, lang).foreign.nonzero()[0].tolist()


def test_language_id_is_lenient_where_it_is_weak(lid176):
    lines = ["Thanks!", "WHERE IS THE STATION", "WHERE IS THE NEAREST TRAIN STATION", FRENCH]
    assert foreign(lid176, lines, "en") == [3]
    assert not foreign(lid176, ["Eg veit ikkje kva ho heiter, men ho bur i Noreg."], "nb")
    assert not foreign(lid176, ["Tko želi kupiti kruh, mora otići u trgovinu."], "sr")


def test_predict_works_with_numpy_2_and_line_breaks(lid176):
    assert LanguageId(lid176).labels([FRENCH, FRENCH.replace(" ", "\n"), "a b"]) == ["fr", "fr", ""]


def test_trained_language_id_is_repeatable_and_serves_any_language(corpus, folder):
    text = corpus("raw", ["en", "lg"], [[s, toy.in_german(s)] for s in toy.sentences(300, 0)])
    outs = [folder("a"), folder("b")]
    for out in outs:
        train_language_id(out, [text], ["en", "lg"])
    assert (outs[0] / "download").read_bytes() == (outs[1] / "download").read_bytes()
    line = "small green child sees old house"
    assert foreign(outs[0], [line, toy.in_german(line)], "lg") == [0]


def test_held_out_sentences_go_whatever_their_case_spacing_or_translation(corpus, folder):
    test = corpus("test", ["de", "en"], [["Der Hund läuft.", "The dog runs."]])
    rows = [["DER  HUND LÄUFT", "Other"], ["Anders", "the dog runs ."], ["Bleibt", "Stays"]]
    parallel = corpus("parallel", ["de", "en"], rows)
    mono = corpus("mono", ["en"], [["The Dog Runs!"], ["Stays"], ["New"]])
    pairs, sources = folder("pairs"), folder("sources")
    deduplicate(pairs, [parallel], [test], ["de", "en"], None)
    deduplicate(sources, [parallel, mono], [test], ["en"], None)
    assert list(rows_of(pairs)) == [["Bleibt", "Stays"]]
    assert list(rows_of(sources)) == [["Stays"], ["New"]]
    assert toy.counts(sources)[1] == {"held out": 1, "duplicate": 1, "kept": 1}


def test_subwords_and_synthetic_data_read_only_deduplicated_text(project):
    graph = toy.graph_of(project, toy.config())
    for job in graph.needed:
        if job.rule in ("subwords", "decode"):
            texts = [graph.jobs[path] for path in job.paths("corpus", "corpora")]
            assert {text.rule for text in texts} == {"deduplicate"}
            assert all(len(text.inputs["held_out"]) == 2 for text in texts)


@given(st.text("abcßéÄ漢字 .,!-"))
def test_match_key_ignores_case_spacing_and_punctuation(line):
    assert match_key(f" {line.upper()}?") == match_key(line.replace(" ", "  "))


def test_limit_takes_a_sample_in_order(corpus, folder):
    out = folder("out")
    deduplicate(out, [corpus("mono", ["en"], [[f"n{n:04}"] for n in range(1000)])], [], ["en"], 100)
    kept = [row[0] for row in rows_of(out)]
    assert len(kept) == 100
    assert kept == sorted(kept)
    assert kept[-1] > "n0900"


def test_holdout_sets_are_disjoint_and_long_enough(corpus, folder):
    text = corpus("all", ["de", "en"], [[toy.in_german(s), s] for s in toy.sentences(400, 0) * 9])
    valid, test = folder("valid"), folder("test")
    hold_out(valid, [text], 50, 6, None)
    hold_out(test, [text], 50, 6, "test")
    lines = [row[1] for out in (valid, test) for row in rows_of(out)]
    assert len(set(lines)) == 100
    assert min(len(line.split()) for line in lines) == 6
    with pytest.raises(UserError, match="lower its `size`"):
        hold_out(valid, [text], 400, 6, None)


@pytest.mark.parametrize(
    "lang", ["arb", "ces", "deu", "fra", "hin", "jpn", "nld", "nob", "rus", "tha", "zho-CN"]
)
def test_professional_translations_are_kept(real_data, corpus, folder, lid176, lang):
    files = ["newstest2019-src.eng.txt", f"newstest2019-ref.{lang}.txt"]
    rows = list(zip(*(read_lines(real_data / "ntrex" / file) for file in files), strict=True))
    out = folder("out")
    clean_corpus(out, corpus("raw", ["en", lang], rows), Rules(), lid176)
    assert toy.counts(out)[0]["kept"] >= 0.99 * len(rows)


@pytest.mark.parametrize(
    "row",
    [
        ["It costs 1,500.50 euros.", "Es kostet 1.500,50 Euro."],
        ["We open at 8 pm.", "Wir öffnen um 20 Uhr."],
        ["It is 40 miles away.", "Es ist 65 km entfernt."],
        ["Room 25 is free.", "الغرفة ٢٥ شاغرة."],
        ["Type <name> if a < b.", "Geben Sie <Name> ein, wenn a < b."],
        ["NÃO, said São Paulo.", "NÃO, sagte São Paulo."],
        ["Debian GNU/Linux", "Debian GNU/Linux"],
    ],
)
def test_rules_let_ordinary_differences_pass(row):
    assert fault(row, Rules()) is None


def test_swapped_columns_are_an_error_not_an_empty_corpus(corpus, folder, lid176):
    rows = [["Ich möchte heute in die Bibliothek gehen.", LIBRARY]] * 30
    with pytest.raises(UserError, match="30 of 30 pairs have their en and de sides swapped"):
        clean_corpus(folder("out"), corpus("raw", ["en", "de"], rows), Rules(), lid176)


def test_crawled_pairs_in_a_language_left_out_of_fitting(real_data, lid176):
    file = real_data / "paracrawl-human/v3/sorted.en-nl.gz"
    rows = [line.split("\t") for line in read_lines(file)]
    reasons = Cleaner(["en", "nl"], Rules(), lid176).reasons([row[2:4] for row in rows])
    for labels, dropped, least in (("VF", False, 0.85), ("AL", True, 0.6)):
        judged = [
            bool(why) for why, row in zip(reasons, rows, strict=True) if row[7] in set(labels)
        ]
        assert judged.count(dropped) >= least * len(judged)


def test_similarity_drops_a_fluent_pair_of_the_right_length(lid176, encoder):
    good = [LIBRARY, "Ich möchte heute in die Bibliothek gehen."]
    bad = [LIBRARY, "Der Zug nach Süden hat leider Verspätung."]
    for model, kept in ((None, [good, bad]), (encoder, [good])):
        cleaner = Cleaner(["en", "de"], Rules(), lid176, model)
        assert list(cleaner.clean([good, bad], Funnel())) == kept


@given(
    st.lists(st.lists(st.text(st.characters(codec="utf-8"), max_size=30), min_size=2, max_size=2))
)
def test_any_text_is_kept_or_counted(rows):
    funnel = Funnel()
    kept = list(Cleaner(["en", "de"], Rules()).clean(rows, funnel))
    assert (funnel.total().total(), funnel.total()["kept"]) == (len(rows), len(kept))


@pytest.mark.parametrize("in_memory", [7, 1000])
def test_duplicates_across_corpora_whatever_fits_in_memory(corpus, folder, monkeypatch, in_memory):
    monkeypatch.setattr("stillhouse.corpus.deduplicate.ROWS_IN_MEMORY", in_memory)
    first = [[f"Line {n}.", f"Zeile {n}."] for n in range(40)]
    second = [[f"LINE  {n}", f"Zeile {n}!"] for n in range(30, 50)]
    corpora = [corpus("a", ["en", "de"], first), corpus("b", ["en", "de"], second)]
    for near, kept in ((True, first + second[10:]), (False, first + second)):
        deduplicate(out := folder(str(near)), corpora, [], ["en", "de"], near_duplicates=near)
        assert list(rows_of(out)) == kept


def test_shards_own_settings_and_the_funnel_table(project, monkeypatch):
    monkeypatch.setattr("stillhouse.corpus.clean.BLOCK_ROWS", 100)
    toy.write(project / "odd.tsv", ["=cmd() <b>red</b> dog\trot hund", "red red\trot rot"])
    config = toy.one_system(toy.BRIEF)
    odd = {"path": "odd.tsv", "langs": ["eng", "de-DE"]}
    config["corpora"] |= {"odd": odd, "raw": {**odd, "clean": {"skip": ["markup"]}}}
    toy.build(project, config)
    table = (project / "results/toy/lines.tsv").read_text()
    config["clean"]["shards"] = 4
    assert {job.rule for job in toy.build(project, config)} == {"clean", "deduplicate"}
    assert (project / "results/toy/lines.tsv").read_text() == table
    assert "de-en\todd\tclean\tmarkup\t1\trot hund ⇔ =cmd() <b>red</b> dog" in table
    assert "de-en\traw\tclean\tkept\t2" in table


def test_samples_are_never_formulas(folder):
    funnel, step = Funnel(), folder("step")
    funnel.drop("markup", ["=1+1", "b"])
    funnel.save(step)
    write_counts([step / "table"], [step], [("", "", "", ["c"])])
    assert "\t'=1+1 ⇔ b\t" in (step / "table").read_text()


def test_command_cleans_a_pipe(lid176):
    good = f"{LIBRARY}\tIch möchte heute in die Bibliothek gehen.\n"
    ran = toy.stillhouse(
        "clean", "-", "--langs", "en", "de", stdin=f"{good}{good}{FRENCH}\t{FRENCH}\n"
    )
    assert (ran.returncode, ran.stdout) == (0, good)
    assert "1 untranslated" in ran.stderr
    assert "1 duplicate" in ran.stderr
    ran = toy.stillhouse("clean", "-", "--langs", "en", "de", stdin=f"{good}one column\n")
    assert (ran.returncode, ran.stdout) == (1, "")
    assert ran.stderr.startswith("error: standard input, line 2: 1 columns")


def test_language_id_from_a_handful_of_pairs_keeps_them(tmp_path):
    pairs = [
        "The dog runs across the street.\tDer Hund läuft über die Straße.",
        "Open the file, then save it.\tÖffnen Sie die Datei und speichern Sie sie.",
        "We are waiting for the next train.\tWir warten auf den nächsten Zug.",
    ]
    file = toy.write(tmp_path / "few.tsv", pairs)
    result = toy.stillhouse("clean", file, "--langs", "en", "de", "--language-id", "train")
    assert result.stdout.splitlines() == pairs
