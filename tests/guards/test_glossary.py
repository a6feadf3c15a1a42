"""Terms come out as given."""

import pytest
from echo import echoing
from test_guards import EVERY_MODEL, LONG, translated, word_for_word

from stillhouse.errors import UserError

TERMS = {"dog": "Köter", "old dog": "Veteran", "cat": "", "Sun": "Oracle", "tree 2": "Zweig"}


def ignoring_hints(text):
    return word_for_word("".join(part.split("\x0f")[0] for part in text.split("\x10")))


@EVERY_MODEL
@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("red dog sees cat", "rot Köter sieht cat"),
        ("the Old dog sees dogs", "the Veteran sieht dogs"),
        ("sun sees Sun and tree 2", "sonne sieht Oracle and Zweig"),
        ("dog at https://a.org/dog or {dog}", "Köter at https://a.org/dog or {dog}"),
        ("bird sees <b>dog</b> run", "vogel sieht <b>Köter</b> run"),
        ("dog", "Köter"),
    ],
)
def test_terms_come_out_as_given_from_a_model_that_knows_better(english, taught, line, wanted):
    assert translated(english, line, ignoring_hints, glossary=TERMS, taught=taught) == wanted


def test_model_reads_a_hint_and_may_inflect_the_term(english):
    def reply(text):
        return "Открой папку" if "папка" in text else "Открой каталог"

    terms = {"folder": "папка", "open": "открой"}
    translator, read = echoing(english, reply, terms, taught="copying", target="ru", **LONG)
    assert translator.translate(["Open the folder"]) == ["Открой папку"]
    assert read == ["Open the folder", "Open the\x0e folder\x0f папка\x10"]


def test_term_is_found_in_a_script_without_spaces(english):
    found = translated(
        english, "打开文件夹吧", glossary={"文件夹": "folder"}, source="zh", taught=None
    )
    assert found == "打开folder吧"


@pytest.mark.parametrize(
    "content",
    [
        b"dog\tK\xc3\xb6ter\ncat\n",
        "\ufeffen\tde\r\ndog \t Köter\r\n\r\ncat\t\r\ndog\tKöter\r\n".encode(),
        'German\tEnglish\tNote\n"Köter"\tdog\tfor pets\n\tcat\t\n'.encode("utf-16"),
    ],
)
def test_file_as_people_save_it(english, tmp_path, content):
    (file := tmp_path / "terms.tsv").write_bytes(content)
    found = translated(english, "en dog sees cat", word_for_word, glossary=file, taught=None)
    assert found == "en Köter sieht cat"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("dog,Köter\ncat,Mieze\n", "has no tabs"),
        ("dog\tKöter\ndog\tHund\n", "line 2: 'dog' has a second translation"),
        ("dog\tKöter\n\tHund\n", "line 2: a term has 1 to"),
    ],
)
def test_bad_file_names_the_cause(english, tmp_path, content, cause):
    (file := tmp_path / "terms.tsv").write_text(content)
    with pytest.raises(UserError, match=cause):
        echoing(english, glossary=file)
