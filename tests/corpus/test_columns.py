"""A table gives the right columns, or an error that names the choices."""

import csv
import io
import json

import pytest
import toy
from hypothesis import given
from hypothesis import strategies as st
from samples import ods, read_files, xlsx

from stillhouse.errors import UserError


@pytest.fixture
def read(tmp_path):
    def run(content, langs="en de", name="a.csv", **options):
        return read_files(tmp_path, {name: content}, langs, **options)[0]

    return run


def records(*values):
    return "".join(json.dumps(value) + "\n" for value in values)


@pytest.mark.parametrize(
    ("content", "lang"),
    [
        ("id,English,Indonesian\n1,A,B", "id"),
        ("ID,en,Bahasa Indonesia\nmenu.open,A,B", "id"),
        ("id,en,id\n7f3a,A,B", "id"),
        ("en,id\nA,B", "id"),
        ("id,source,target\n1,A,B", "id"),
        ("No,English,Norwegian\n1,A,B", "no"),
        ("No.,en,nb-NO\n1.,A,B", "no"),
        ("key,comment_de,text_en,text_de\nk,C,A,B", "de"),
        ("de_comment,de_text,en_text\nC,B,A", "de"),
        ("commentDe,textDe,textEn\nC,B,A", "de"),
        ("comment_en,comment_de,en,de\nC,C,A,B", "de"),
        ("comment_de,title_de,title_en\nC,B,A", "de"),
        ("German comment,German text,English text\nC,B,A", "de"),
        ("German title,English title\nB,A", "de"),
        ("Target (de-DE),Source (en-US)\nB,A", "de"),
        ("German (de),English (en)\nB,A", "de"),
        ("Deutsch,Englisch\nB,A", "de"),
        ("Translation,English\nB,A", "de"),
        ("German,Source\nB,A", "de"),
        ("Key,English,Translation,Comment\nmenu.open,A,B,C", "de"),
        ("text,source,target\nC,A,B", "de"),
        ("source,target,source_text,target_text\nen,de,A,B", "de"),
        ("English,Portuguese (Portugal),Portuguese (Brazil)\nA,C,B", "pt-BR"),
        ("en,Chinese (Simplified),Chinese (Traditional)\nA,C,B", "zh-Hant"),
        ("en,text_pt_PT,text_pt_BR\nA,C,B", "pt-BR"),
        ("en,Filipino\nA,B", "tl"),
        ("Export,2024,\nkey,de,en\nk,B,A", "de"),
    ],
)
def test_columns_by_their_headings(read, content, lang):
    assert read(content, f"en {lang}") == ["A|B"]


@pytest.mark.parametrize(
    ("content", "lang"),
    [
        ("German,Deutsch", "de"),
        ("I speak English,Ich spreche Deutsch", "de"),
        ("No,Nei", "no"),
        ("it,es", "de"),
        ("Urdu,Urdu", "de"),
        ("No.,Nein.", "de"),
        ("Go on,Na los", "de"),
        ("English,Englisch", "de"),
        ("Text,Text", "de"),
        ("French,Französisch", "de"),
        ("Translation,Übersetzung", "de"),
    ],
)
def test_first_row_of_a_glossary_is_not_a_header(read, content, lang):
    assert read(f"{content}\nA,B", f"en {lang}") == [content.replace(",", "|"), "A|B"]


@pytest.mark.parametrize(
    ("content", "lang", "message", "columns"),
    [
        ("id,English,Indonesian\nopen,A,B", "id", r"in id \(column 1\) or Indonesian", [2, 3]),
        ("id,English,Terjemahan\n1,A,B", "id", "columns are id, English, Terjemahan", [2, 3]),
        ("en,de,de\nA,C,B", "de", r"de \(column 2\) or de \(column 3\)", ["en", 3]),
        ("en,comment_de,Übersetzung\nA,C,B", "de", "comment_de .* or Übersetzung", ["en", 3]),
        ("a_en,a_de,b_en,b_de\nC,C,A,B", "de", "a_en .* or b_en", ["b_en", "B_DE"]),
        ("note_en,note_de,source,target\nC,C,A,B", "de", "note_en .* or source", [3, 4]),
        ("source,text,translation\nC,A,B", "de", "source .* or text", ["text", "translation"]),
        ("Übersetzung,English\nB,A", "de", "names no column for de", [2, 1]),
        ("English,French\nA,B", "de", "names no column for de", [1, 2]),
        ("text_en,text_fr\nA,B", "de", "names no column for de", [1, 2]),
        ("Source (fr),Target (es)\nA,B", "de", "names no column for en and de", [1, 2]),
        ("English,Kommentar\nA,B", "de", "names no column for de", [1, 2]),
        ("en,source\nA,B", "de", "columns are en, source", [1, 2]),
        ("English,French,Reference\nA,B,C", "de", "names no column for de", [1, 2]),
        ("C,A,B", "de", "3 columns; .* no header names them: C, A, B", [2, 3]),
    ],
)
def test_doubt_is_an_error_that_the_setting_settles(read, content, lang, message, columns):
    with pytest.raises(UserError, match=f"a.csv.*{message}.*`columns: .*--column "):
        read(content, f"en {lang}")
    chosen = dict(zip(["en", lang], columns, strict=True))
    assert read(content, f"en {lang}", columns=chosen) == ["A|B"]


def test_row_numbers_are_no_side_of_a_table_without_a_header(read):
    with pytest.raises(UserError, match="only numbers in column 1"):
        read("".join(f"{n},Text\n" for n in range(10)))


@pytest.mark.parametrize("column", ["absent", 3])
def test_chosen_column_must_exist(read, column):
    with pytest.raises(UserError, match=f"has no column {column}; its columns are en, de"):
        read("en,de\nA,B", columns={"de": column})


def test_monolingual_table(read):
    assert read("source,text\nwikipedia,B", "de") == ["B"]
    assert read("lang,text\nfr,C\nde,B", "de") == ["B"]
    assert read("He is German\nB", "de") == ["He is German", "B"]
    with pytest.raises(UserError, match=r"source .* or target"):
        read("source,target\nA,B", "de")


@pytest.mark.parametrize(
    "record",
    [
        {"id": "1", "translation": {"en": "A", "id": "B"}},
        {"id": "open", "translation": {"en": "A", "id": "B"}},
        {"translation": {"id": "B", "en": "A"}, "id": 1},
        {"id": "17", "English": "A", "Indonesian": "B"},
        {"meta": {"id": "open"}, "en": "A", "id": "B"},
    ],
)
def test_id_of_a_record_is_not_indonesian(read, record):
    assert read(records(record), "en id", "a.jsonl") == ["A|B"]
    assert read(json.dumps([record], indent=1), "en id", "a.json") == ["A|B"]


def test_record_that_lacks_a_language_is_dropped(read):
    content = records({"en": "C", "text": "note"}, {"en": "A", "de": "B"}, {"en": 5, "de": 5})
    assert read(content, name="a.jsonl") == ["A|B", "5|5"]


def test_records_without_the_languages_name_their_keys(read):
    content = records({"question": "A", "answer": "B"})
    with pytest.raises(UserError, match=r"its columns are question, answer.*--column"):
        read(content, name="a.jsonl")
    assert read(content, name="a.jsonl", columns={"en": "question", "de": "answer"}) == ["A|B"]


@pytest.mark.parametrize(
    "content",
    [
        "source_lang,target_lang,source,target\nen,fr,A,C\nen,de,A,B\nde-DE,en-GB,B,A",
        "from,to,source,target\nEnglish,French,A,C\nEnglish,German,A,B\nGerman,English,B,A",
        "src,tgt,lang1,lang2\nA,C,eng,fra\nA,B,eng,deu\nB,A,deu,eng",
        "pair,source,target\nen-fr,A,C\nen-de,A,B\nde-en,B,A",
        "language,source,translation\nfr,A,C\nde,A,B\nde,A,B",
        "locale,English,Translation\nfr,A,C\nde,A,B\nde,A,B",
    ],
)
def test_rows_that_name_their_languages(tmp_path, content):
    as_json = records(*csv.DictReader(content.split("\n")))
    for files in ({"a.csv": content}, {"a.jsonl": as_json}):
        assert read_files(tmp_path, files) == (["A|B"] * 2, {"kept": 2, "other language": 1})


@pytest.mark.parametrize(
    "rows",
    [
        ["Yes, please|Ja bitte", "No, thanks|Nein danke"],
        ["Yes, please|Ja, bitte"],
        ["Add 1.5 cups|Nimm 1,5 Tassen"],
    ],
)
def test_semicolons_beside_commas_in_the_text(read, rows):
    assert read("\n".join(rows).replace("|", ";")) == rows


def test_delimiter(read):
    assert read("Yes; please,Ja bitte") == ["Yes; please|Ja bitte"]
    with pytest.raises(UserError, match="by ',' or ';'; choose with `delimiter`"):
        read("a,b;c")
    assert read("a,b;c", delimiter=";") == read("sep=;\na,b;c") == ["a,b|c"]


words = st.lists(st.sampled_from(["a", "b,", '"', "\t", "\n", " "]), max_size=5).map("".join)


@given(st.lists(st.tuples(words, words), max_size=4))
def test_tsv_from_pandas_with_tabs_and_line_breaks_in_cells(tmp_path_factory, rows):
    rows = [("x\ny", "x\ty"), *((f"x{a}y", f"x{b}y") for a, b in rows)]
    csv.writer(out := io.StringIO(), delimiter="\t").writerows([("en", "de"), *rows])
    expected = ["|".join(row).replace("\t", " ").replace("\n", " ") for row in rows]
    assert read_files(tmp_path_factory.mktemp("tsv"), {"a.tsv": out.getvalue()})[0] == expected


def test_quoted_line_break_far_down_a_tsv(read):
    rows = read("A\tB\n" * 500 + '"A\nA"\t"B\nB"\n"A\tA"\tB\n"A\tB\nA\tB"\n', name="a.tsv")
    assert rows[500:] == ["A A|B B", "A A|B", '"A|B', 'A|B"']


def test_long_cell_and_empty_column(read):
    assert read(f"en,de\n{'a' * 200_000},B") == [f"{'a' * 200_000}|B"]
    with pytest.raises(UserError, match="its de text is empty in every row"):
        read("en,de\nA,\nC,\n")


@pytest.mark.parametrize("write", [xlsx, ods])
def test_workbooks(read, write):
    name, pairs = (
        f"a.{write.__name__}",
        [["No", "German", "English"], [1, "B\u00df", "A"], [2, 5, 5]],
    )
    sheets = {"Notes": [["Read me"]], "One": [["Glossary"], *pairs], "Empty": [], "Two": pairs}
    assert read(write(sheets), name=name) == ["A|Bß", "5|5"] * 2
    assert read(write(sheets), name=name, sheet="Two") == ["A|Bß", "5|5"]
    assert read(write({"Only": [["A", "B"]], "Empty": []}), name=name) == ["A|B"]
    with pytest.raises(UserError, match="on sheet One or Two; choose with `sheet`"):
        read(write({"One": [["A", "B"]], "Two": [["A", "C"]]}), name=name)
    with pytest.raises(UserError, match="no sheet Three; it has Notes, One, Empty, Two"):
        read(write(sheets), name=name, sheet="Three")
    with pytest.raises(UserError, match="is not a workbook"):
        read(write(sheets)[:-40], name=name)


def test_error_in_a_workbook_names_the_sheet_and_its_row(read):
    with pytest.raises(UserError, match=r"a\.xlsx, sheet One, line 5: 3 columns"):
        read(xlsx({"One": [["A", "B"], ["A", "B"], ["A", "B", "C"]]}, first_row=3), name="a.xlsx")


def test_columns_of_a_sheet_are_counted_from_its_edge(read):
    row = '<row r="1"><c r="C1"><v>1</v></c><c r="D1"><v>2.5</v></c></row>'
    book = xlsx({"One": []}, more_rows=row)
    assert read(book, name="a.xlsx") == ["1|2.5"]
    assert read(book, name="a.xlsx", columns={"en": 4, "de": 3}) == ["2.5|1"]


def test_command_takes_the_choices(tmp_path):
    (file := tmp_path / "a.txt").write_text("x:y:z\nC:B:A\n")
    choices = "--langs en de --format csv --delimiter : --column en=z --column deu=2"
    assert toy.stillhouse("import", file, *choices.split()).stdout == "A\tB\n"
    for wrong, message in (("--column fr=1", "fr is not one of"), ("--max-bad-rows 2", "rows: ")):
        assert message in toy.stillhouse("import", file, *choices.split(), *wrong.split()).stderr
