"""Cleaning measures itself against the corpus, in languages that it has never seen."""

import random

import numpy as np
import pytest
import toy
from hypothesis import given
from hypothesis import strategies as st

from stillhouse.config.cleaning import Rules
from stillhouse.corpus.clean import Cleaner, clean_corpus
from stillhouse.corpus.folder import rows_of
from stillhouse.corpus.langid import train_language_id
from stillhouse.corpus.lexicon import link_words
from stillhouse.corpus.words import Words
from stillhouse.errors import UserError
from stillhouse.text.lines import read_lines

TITLES = [
    ("Search", "Поиск", "Suche"),
    ("Main page", "Главная страница", "Startseite"),
    ("Save your changes", "Сохранить изменения", "Änderungen speichern"),
    ("Help", "Справка", "Hilfe"),
    ("Open the file", "Открыть файл", "Datei öffnen"),
]


def invented(count, seed=0, letters=("ptkmnsw", "aiu"), first=("bdglrvz", "eoy")):
    """Word-for-word translations between two languages that no model knows."""
    sides = []
    for consonants, vowels in (first, letters):
        draw, syllables = random.Random(consonants), [c + v for c in consonants for v in vowels]
        sides.append(["".join(draw.choices(syllables, k=draw.randint(2, 4))) for _ in range(300)])
    draw, weights = random.Random(seed), [1 / (rank + 5) for rank in range(300)]
    chosen = (draw.choices(range(300), weights, k=draw.randint(8, 12)) for _ in range(count))
    return [
        [" ".join(side[n] for n in words).capitalize() + "." for side in sides] for words in chosen
    ]


def flores(real_data, *codes):
    sides = (read_lines(real_data / f"flores/first400/{code}.gz") for code in codes)
    return [list(row) for row in zip(*sides, strict=True)]


def reasons(langs, rows, model=None, **rules):
    return Cleaner(langs, Rules(**rules), model).reasons(rows)


def test_unknown_languages_lose_their_noise_and_nothing_else(lid176):
    rows, strangers = invented(600), invented(600, letters=("fhjcx", "aeo"))
    assert not any(reasons(["bzd", "shp"], rows, lid176))
    noisy = [[row[0], rows[n - 1][1]] if n % 5 == 0 else row for n, row in enumerate(rows)]
    noisy[1::10] = strangers[1::10]
    dropped = np.array(list(map(bool, reasons(["bzd", "shp"], noisy, lid176))))
    bad = np.array([row != right for row, right in zip(noisy, rows, strict=True)])
    assert dropped[bad].mean() > 0.9
    assert dropped[~bad].mean() < 0.03


def test_a_pair_does_not_vouch_for_itself():
    rows = [["red dog", "rot hund"], ["red cat", "rot katze"], ["blue dog", "blau haus"]]
    rows += [[f"{n}", f"{n}"] for n in range(30)]
    links, _ = link_words(*(Words(side) for side in zip(*rows, strict=True)))
    red, dog, red_again, cat, blue, dog_again = links.found[:6]
    assert red == red_again > 0.4
    assert dog == cat == blue == dog_again == 0


@given(st.lists(st.text("ab Я1.,漢ไทu\u0331", max_size=12), max_size=5))
def test_a_lines_words_do_not_depend_on_its_neighbours(lines):
    together = Words(lines)
    for number, line in enumerate(lines):
        assert together.hash[together.line == number].tolist() == Words([line]).hash.tolist()


@pytest.mark.parametrize(
    "code", "hye_Armn amh_Ethi kat_Geor yor_Latn hau_Latn zul_Latn awa_Deva arb_Latn".split()
)
def test_professional_translations_in_any_language_are_kept(real_data, lid176, code):
    assert reasons(["en", code], flores(real_data, "eng_Latn", code), lid176).count(None) >= 396


def test_a_known_language_among_an_unknown_one_is_dropped(real_data, lid176):
    rows = flores(real_data, "hau_Latn", "fra_Latn")
    lines = [[row[n % 40 == 0]] for n, row in enumerate(rows)]
    found = reasons(["ha"], lines, lid176)
    assert found[::40].count("wrong language") >= 9
    assert found.count(None) >= 389


@pytest.mark.parametrize("lang", ["gn", "bzd"])
def test_shared_task_corpora_need_no_options(real_data, lid176, lang):
    files = [real_data / f"americasnlp/es-{lang}/train.{side}" for side in ("es", lang)]
    rows = list(zip(*map(read_lines, files), strict=True))[:2000]
    assert reasons(["es", lang], rows, lid176).count(None) >= 0.98 * len(rows)


def test_years_of_another_calendar_are_no_different_numbers():
    rows = [
        [f"It was built in {year}.", f"ساخته شده در سال {year - 621}."]
        for year in range(1950, 1990, 7)
    ]
    rows.append(["It was built in 1950.", "ساخته شده در سال 1200."])
    assert reasons(["en", "fa"], rows) == [None] * 6 + ["different numbers"]


def test_digits_that_a_corpus_uses_as_letters_are_no_numbers():
    rows = [["He spoke for 2 hours.", "Takallama sa3atayn."]] * 30
    rows.append(["He spoke for 2 hours.", "Takallama 7 sa3at."])
    assert reasons(["en", "ar-Latn"], rows) == [None] * 30 + ["different numbers"]


def test_length_is_judged_by_what_is_usual_for_the_pair():
    rows = [[first, f"{second} {second} {second}"] for first, second in invented(100)]
    assert reasons(["bzd", "shp"], rows).count("length ratio") == 0
    assert "length ratio" in reasons(["bzd", "shp"], rows[:10])


@pytest.mark.parametrize("model", ["lid.176", "train", "none"])
def test_swapped_titles_never_pass(corpus, folder, lid176, model):
    good = [["We read the book today.", "Сегодня мы читаем книгу."]] * 50
    swapped = [[russian, english] for english, russian, _ in TITLES] * 8
    raw = corpus("titles", ["en", "ru"], swapped)
    chosen = {"lid.176": lid176, "train": folder("model"), "none": None}[model]
    if model == "train":
        train_language_id(chosen, [corpus("good", ["en", "ru"], good), raw], ["en", "ru"])
    with pytest.raises(
        UserError, match=r"40 of 40 pairs have their en and ru sides swapped.*Поиск"
    ):
        clean_corpus(folder("out"), raw, Rules(), chosen)
    assert reasons(["en", "ru"], good + swapped, chosen) == [None] * 50 + ["swapped sides"] * 40


def test_swapped_titles_in_one_script_are_an_error(corpus, folder, lid176):
    raw = corpus("titles", ["en", "de"], [[german, english] for english, _, german in TITLES] * 8)
    with pytest.raises(UserError, match="sides swapped"):
        clean_corpus(folder("out"), raw, Rules(), lid176)


def test_swapped_pairs_of_unknown_languages_are_found_by_their_spelling():
    rows = invented(300)
    rows[7] = rows[7][::-1]
    assert reasons(["bzd", "shp"], rows) == [None] * 7 + ["swapped sides"] + [None] * 292


SCRIPTS = [
    ("sr-Latn", "sr-Cyrl", "Otvori Microsoft Word sada.", "Отвори Microsoft Word сада."),
    ("zh-Hans", "zho_Hant", "现在打开 Microsoft Word。", "現在打開 Microsoft Word。"),
]


@pytest.mark.parametrize(("one", "other", "first", "second"), SCRIPTS)
def test_a_named_script_is_checked(corpus, folder, one, other, first, second):
    rows = [["Open Microsoft Word now.", line] for line in (first, second)] + [["Linux", "Linux"]]
    assert reasons(["en", one], rows) == [None, "wrong script", None]
    assert reasons(["en", other], rows) == ["wrong script", None, None]
    assert reasons(["en", one[:2]], rows) == [None] * 3
    assert reasons(["en", one], rows, skip=["wrong script"]) == [None] * 3
    raw = corpus("raw", ["en", one], [rows[0]] * 10 + [rows[1]] * 20)
    with pytest.raises(UserError, match=f"20 of 30 lines of {one} are not in the script {one[3:]}"):
        clean_corpus(folder("out"), raw, Rules())


def test_a_whole_corpus_in_another_language_is_an_error_or_a_warning(
    corpus, folder, lid176, caplog
):
    french = "Nous sommes allés au marché ce matin pour acheter des légumes."
    rows = [["We went to the market this morning to buy vegetables.", french]] * 200
    with pytest.raises(UserError, match=r"(?s)nothing is left.*200 wrong language.*Nous sommes"):
        clean_corpus(folder("de"), corpus("known", ["en", "de"], rows), Rules(), lid176)
    clean_corpus(folder("ha"), corpus("unknown", ["en", "ha"], rows), Rules(), lid176)
    assert "takes most of the ha text for fr" in caplog.text


@pytest.mark.parametrize("shards", [2, 3, 9])
def test_shards_do_not_change_the_result(corpus, folder, monkeypatch, shards):
    monkeypatch.setattr("stillhouse.corpus.clean.BLOCK_ROWS", 150)
    monkeypatch.setattr("stillhouse.corpus.clean.SAMPLE_ROWS", 100)
    rows = invented(500)
    rows = [[row[0], rows[n - 1][1]] if n % 4 == 0 else row for n, row in enumerate(rows)]
    rows[:100] = [
        [first, second.replace(" ", " , ", 1)[:-1] + " ."] for first, second in rows[:100]
    ]
    raw = corpus(
        "raw", ["bzd", "shp"], [["", "A first shard of which nothing is kept"]] * 300 + rows
    )
    clean_corpus(whole := folder("whole"), raw, Rules())
    parts = [folder(str(shard)) for shard in range(shards)]
    for shard, part in enumerate(parts):
        clean_corpus(part, raw, Rules(shards=shards), shard=shard)
    assert [row for part in parts for row in rows_of(part)] == list(rows_of(whole))
    assert toy.counts(whole)[0]["unlikely pair"] > 80


def test_nothing_kept_is_an_error_with_any_number_of_shards(corpus, folder):
    raw = corpus("raw", ["en", "de"], [["<b>Yes</b>", "Ja"]] * 5)
    with pytest.raises(UserError, match="nothing is left"):
        for shard in range(3):
            clean_corpus(folder(str(shard)), raw, Rules(shards=3), shard=shard)
    clean_corpus(out := folder("out"), corpus("empty", ["de"], []), Rules())
    assert not list(rows_of(out))


def test_a_large_loss_is_told_after_the_first_block(corpus, folder, monkeypatch, caplog):
    monkeypatch.setattr("stillhouse.corpus.clean.BLOCK_ROWS", 100)
    rows = invented(300)
    clean_corpus(folder("good"), corpus("clean", ["bzd", "shp"], rows), Rules())
    assert "warning" not in caplog.text
    rows[::2] = [[f"<b>{first}</b>", second] for first, second in rows[::2]]
    clean_corpus(folder("out"), corpus("raw", ["bzd", "shp"], rows), Rules())
    assert caplog.text.count("warning") == 1
    assert "so far cleaning has dropped 50 of 100 lines (50%)\n  50 markup, such as" in caplog.text
    assert rows[0][0] in caplog.text


def test_the_command_names_the_corpus(tmp_path):
    rows = [f"<b>{first}</b>\t{second}" for first, second in invented(30)]
    for good, status, said in ((30, 0, "warning: cleaning has"), (0, 1, "nothing is left")):
        file = toy.write(tmp_path / "tags.tsv", rows + list(map("\t".join, invented(good, 1))))
        ran = toy.stillhouse("clean", file, "--langs", "bzd", "shp", "--language-id", "none")
        assert (ran.returncode, len(ran.stdout.splitlines())) == (status, good)
        assert any("tags.tsv" in line and said in line for line in ran.stderr.splitlines())
        assert "30 markup, such as" in ran.stderr


def test_the_workflow_names_the_corpus(project):
    toy.write(project / "tags.tsv", [f"<b>{line}</b>\t{line}" for line in toy.sentences(30, 0)])
    config = toy.one_system(toy.BRIEF)
    config["corpora"]["tagged"] = {"path": "tags.tsv", "langs": ["en", "de"]}
    toy.save_config(project, config)
    ran = toy.snakemake("results/toy/work/clean/tagged.de-en", cwd=project)
    assert ran.returncode
    assert "clean tagged.de-en failed: nothing is left, as cleaning dropped 30 of 30" in ran.stderr
