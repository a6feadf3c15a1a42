"""Sets of files, variants of a language, and rows that cannot be read."""

import gzip
import logging

import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import read_files, tarred, tmx, xlsx, zipped

from stillhouse.errors import UserError

NAMINGS = [
    ("en/{}.txt", "de/{}.txt"),
    ("English/x/{}", "German/x/{}"),
    ("{}.en", "{}.de"),
    ("de/{}.de-en.eng", "de/{}.de-en.deu"),
    ("en_{}.txt", "de_{}.txt"),
    ("{}.en-US.tok", "{}.de-DE.tok"),
    ("eng_Latn.{}", "deu_Latn.{}"),
    ("{}_english.txt", "{}_german.txt"),
]


def sides(naming):
    return {
        template.format(part): f"{lang} {part}\n"
        for template, lang in zip(naming, ["en", "de"], strict=True)
        for part in ("aa", "ab", "ac")
    }


ROWS = [f"en {part}|de {part}" for part in ("aa", "ab", "ac")]


@given(st.sampled_from(NAMINGS), st.permutations(range(6)))
def test_files_are_paired_by_name_in_any_order(tmp_path_factory, naming, order):
    files = sides(naming)
    given = [list(files)[number] for number in order]
    assert sorted(read_files(tmp_path_factory.mktemp("set"), files, given=given)[0]) == ROWS


@pytest.mark.parametrize("naming", [*NAMINGS, ("{}.src", "{}.tgt")])
def test_folder_glob_and_archive_give_the_same(tmp_path, naming):
    french = naming[0].replace("eng", "fra").replace("en", "fr").format("aa")
    files = {french: "fr\n", **sides(naming), "README.txt": "About", ".DS_Store": "\0"}
    for name, content in (("a.zip", zipped(files)), ("a.tgz", tarred(files))):
        assert read_files(tmp_path, {name: content})[0] == ROWS
    files = {f"data [1]/{name}": content for name, content in files.items()}
    assert read_files(tmp_path, files, given=["data [1]"])[0] == ROWS
    assert read_files(tmp_path, {}, given=["data*/**"])[0] == ROWS


def test_one_language_from_a_folder(tmp_path):
    assert read_files(tmp_path, sides(NAMINGS[0]), "de", ["."])[0] == ["de aa", "de ab", "de ac"]


def test_folder_of_several_pairs_gives_only_those_asked_for(tmp_path):
    names = "es-aym/a.es es-aym/a.aym es-bzd/a.es es-bzd/a.bzd b.es-fr.es b.es-fr.fr"
    files = {name: f"{name}\n" for name in names.split()}
    assert read_files(tmp_path, files, "es aym", ["."])[0] == ["es-aym/a.es|es-aym/a.aym"]
    assert read_files(tmp_path, {}, "es", ["."])[0] == ["b.es-fr.es", "es-aym/a.es", "es-bzd/a.es"]


@pytest.mark.parametrize("names", ["a-src.eng a-ref.fra", "a-src.spa a-ref.fra"])
def test_reference_in_another_language_is_not_the_target(tmp_path, names):
    with pytest.raises(UserError, match="Give each language its files"):
        read_files(tmp_path, dict.fromkeys(names.split(), "Text\n"), given=["."])


def test_memory_is_read_whatever_variant_its_name_suggests(tmp_path):
    files = {"a_de.tmx": tmx([["A", "1"]]), "b_de-AT.tmx": tmx([["B", "2"]])}
    assert read_files(tmp_path, files, given=["."])[0] == ["A|1", "B|2"]


def test_folder_of_several_formats(tmp_path):
    files = {
        "a.tmx": tmx([["A", "1"]]),
        "b/c.xlsx": xlsx({"One": [["B", "2"]]}),
        "b/~$c.xlsx": "locked",
        "d.zip": zipped({"d.tsv": "C\t3\n"}),
        "e.xml": "<settings/>",
    }
    assert read_files(tmp_path, files, given=["."])[0] == ["A|1", "B|2", "C|3"]


def test_folder_of_catalogues_gives_one_locale(tmp_path):
    locales = ["fr", "pt", "pt_BR"]
    files = {f"{x}/LC_MESSAGES/a.po": f'msgid "A"\nmsgstr "{x}"\n' for x in locales}
    assert read_files(tmp_path, files, "en pt-BR", ["."])[0] == ["A|pt_BR"]
    with pytest.raises(UserError, match="has no text in en and de; it has en, fr"):
        read_files(tmp_path, {}, given=["fr/LC_MESSAGES/a.po"])


@pytest.mark.parametrize(
    ("names", "given", "message"),
    [
        ("a b c d", None, "which language is in a, b, c, d"),
        ("x/a x/b", ["x"], "which language is in .*x/a, .*x/b"),
        ("a.en b.en a.de", None, r"b.en \(en\) has no partner"),
        ("a.en b.en a.de c.de", None, r"b.en \(en\), c.de \(de\) has no partner"),
        ("a.en a.fr", None, "a.fr is named for another language"),
    ],
)
def test_doubt_about_a_set_of_files_is_an_error(tmp_path, names, given, message):
    with pytest.raises(UserError, match=f"{message}.*`path: .*`codes: "):
        read_files(tmp_path, dict.fromkeys(names.split(), "Text\n"), given=given)


def test_order_or_a_chosen_word_settles_unmarked_files(tmp_path):
    assert read_files(tmp_path, {"x/a.tgt": "A\n", "x/a.src": "B\n"})[0] == ["A|B"]
    files, codes = {"y/left": "B\n", "y/right": "A\n"}, {"en": "right", "de": "left"}
    assert read_files(tmp_path, files, given=["y"], codes=codes)[0] == ["A|B"]
    assert read_files(tmp_path, {"de/de_pairs.txt": "A\tB\n"})[0] == ["A|B"]
    with pytest.raises(UserError, match="matches no file"):
        read_files(tmp_path, {}, given=["*.tmx"])


def memory(*units):
    bodies = (tmx([["A", *codes]], ["en", *codes])[11:-13] for codes in map(str.split, units))
    return {"a.tmx": f"<tmx><body>{''.join(bodies)}</body></tmx>"}


@pytest.mark.parametrize(
    ("lang", "units", "expected"),
    [
        ("pt-BR", ["pt-PT", "pt-PT pt-BR", "PT-br"], "pt-BR PT-br"),
        ("pt-BR", ["pt-PT", "pt-BR"], "pt-BR"),
        ("pt", ["pt-PT", "pt-PT pt-BR"], "pt-BR"),
        ("de", ["de-DE", "de-AT", "deu"], "de-DE de-AT deu"),
        ("de-DE", ["de-DE", "de-AT", "de"], "de-DE de"),
        ("zh", ["zh-TW", "zh-CN"], "zh-CN"),
        ("no", ["nn-NO", "nb-NO"], "nb-NO"),
        ("tl", ["fil-PH"], "fil-PH"),
    ],
)
def test_variant_is_chosen_for_the_file(tmp_path, lang, units, expected):
    rows, counts = read_files(tmp_path, memory(*units), f"en {lang}")
    assert rows == [f"A|{code}" for code in expected.split()]
    assert counts["other language"] == len(units) - len(rows)


def test_variant_is_logged_and_can_be_overridden(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    files = memory("pt-PT pt-BR")
    assert read_files(tmp_path, files, "en pt")[0] == ["A|pt-BR"]
    assert "a.tmx: taking pt-BR for pt, not pt-PT; `codes: {pt: pt-PT}`" in caplog.text
    assert read_files(tmp_path, files, "en pt", codes={"pt": "pt-PT"})[0] == ["A|pt-PT"]
    with pytest.raises(UserError, match="no text in en and pt-AO; it has en, pt-BR, pt-PT"):
        read_files(tmp_path, files, "en pt", codes={"pt": "pt-AO"})


def test_better_variant_late_in_a_file_is_an_error(tmp_path):
    files = memory(*["pt-PT"] * 6000, "pt-BR")
    with pytest.raises(UserError, match="pt-PT was read as pt-BR, but pt-BR comes later"):
        read_files(tmp_path, files, "en pt-BR")
    assert read_files(tmp_path, files, "en pt-BR", codes={"pt-BR": "pt-BR"})[0] == ["A|pt-BR"]


def test_script_of_a_catalogue(tmp_path):
    files = {"a.po": 'msgid ""\nmsgstr "Language: sr@latin\\n"\n\nmsgid "Yes"\nmsgstr "Da"\n'}
    assert read_files(tmp_path, files, "en sr-Latn")[0] == ["Yes|Da"]
    with pytest.raises(UserError, match="it has en, sr@latin"):
        read_files(tmp_path, files, "en sr-Cyrl")


UNIT = tmx([["A", "B"]])[11:-13].encode() + b"\n"
BAD_ROWS = [
    ("a.tsv", b"A\tB\n", b"A\tcaf\xe9\n", "not UTF-8"),
    ("a.tsv.gz", b"A\tB\n", b"A\tB\tC\n", "wrong number of columns"),
    ("a.csv", b"A,B\n", b'A,"caf\xe9"\n', "not UTF-8"),
    ("a.csv", b"A,B\n", b'"A"x,B\n', "not valid CSV"),
    ("a.jsonl", b'["A", "B"]\n', b'["A", \n', "not valid JSON"),
    ("a.jsonl", b'["A", "B"]\n', b'["\xff", "B"]\n', "not UTF-8"),
    ("a.jsonl", b'["A", "B"]\n', b"null\n", "not a record"),
    ("a.tmx", UNIT, UNIT.replace(b">B", b">\xe9"), "not UTF-8"),
]


@pytest.mark.parametrize(("name", "good", "bad", "reason"), BAD_ROWS, ids=range(len(BAD_ROWS)))
def test_bad_rows_are_dropped_unless_many_or_forbidden(tmp_path, caplog, name, good, bad, reason):
    def read(bad_rows, **options):
        content = good * 150 + bad * bad_rows + good * 50
        content = b"<tmx>%b</tmx>" % content if name == "a.tmx" else content
        packed = gzip.compress(content) if name.endswith(".gz") else content
        return read_files(tmp_path, {name: packed}, **options)

    assert read(2) == (["A|B"] * 200, {"kept": 200, reason: 2})
    assert " 151: " in caplog.text
    with pytest.raises(UserError, match=r" 151: .*3 of 203 rows are bad.*max_bad_rows"):
        read(3)
    assert read(3, max_bad_rows=0.1)[1][reason] == 3
    with pytest.raises(UserError, match=f"{name}, (line|row) 151: "):
        read(1, max_bad_rows=0)


def test_bad_byte_takes_the_other_side_with_it(tmp_path):
    lines = [b"%d\n" % number for number in range(200)]
    files = {"a.en": b"".join(lines), "a.de": b"".join(lines).replace(b"\n7\n", b"\n\xff\n")}
    assert read_files(tmp_path, files)[0] == [f"{n}|{n}" for n in range(200) if n != 7]


def test_unclosed_quote_counts_every_line_that_it_takes(tmp_path):
    with pytest.raises(UserError, match=r"line 201: not valid CSV.* 51 of 251 rows"):
        read_files(tmp_path, {"a.csv": "A,B\n" * 200 + '"A,B\n' + "A,B\n" * 50})


def test_file_in_another_encoding_is_refused_early(tmp_path):
    with pytest.raises(UserError, match=r"line 1: not UTF-8.* 10,000 of 19,999 rows"):
        read_files(tmp_path, {"a.tsv": b"\xe9\tB\nA\tB\n" * 50_000})


def test_control_characters_in_xml_become_spaces(tmp_path):
    files = {"a.tmx": tmx([["A&#x1F;a&#11;&#38;", "B\x0bb"]] * 3000)}
    assert read_files(tmp_path, files)[0] == ["A a &|B b"] * 3000
