import csv
import gzip
import io
import json
from xml.sax.saxutils import escape

import polib
import pyarrow
import pyarrow.parquet
import pytest
import toy
from hypothesis import given
from hypothesis import strategies as st
from samples import tarred, tmx, zipped
from xopen import xopen

from stillhouse.corpus.formats.file import File
from stillhouse.corpus.formats.readers import format_of
from stillhouse.corpus.funnel import Funnel
from stillhouse.corpus.read import Reader
from stillhouse.errors import UserError

ROWS = [['Say "yes", please.', "Sag „ja“, bitte."], ["A & B < C", "Größe; Maß"]]


def rows_in(paths, langs=("en", "de"), scratch=None):
    files = [File(path, path.name, format_of(path.name)) for path in paths]
    rows = Reader(langs, langs, Funnel())
    return list(map(list, rows.rows(files, scratch or paths[0].parent)))


@pytest.fixture
def read(tmp_path):
    def run(name, content, langs=("en", "de")):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return rows_in([tmp_path / name], langs)

    return run


def as_csv(rows, **dialect):
    csv.writer(out := io.StringIO(), **dialect).writerows(rows)
    return out.getvalue()


def as_json(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def parquet(records):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), out := io.BytesIO())
    return out.getvalue()


ESCAPED = [list(map(escape, row)) for row in ROWS]
SIDES = {
    f"c/train.de-en.{x}": "".join(f"{row[n]}\n" for row in ROWS) for n, x in enumerate(["en", "de"])
}
UNITS = "".join(
    f"<trans-unit><source>{a}</source><target>{b}</target></trans-unit>" for a, b in ESCAPED
)
CATALOGUE = "\n".join(f'msgid {json.dumps(a)}\nmsgstr "{b}"\n' for a, b in ROWS)
FILES = {
    "plain.csv": as_csv(ROWS),
    "excel.csv": as_csv([["Deutsch", "English"], *(r[::-1] for r in ROWS)], delimiter=";").encode(
        "utf-8-sig"
    ),
    "wide.csv": as_csv([["id", "en-US", "fr", "de_DE"], *([1, a, "x", b] for a, b in ROWS)]),
    "titled.csv": as_csv([["sep=;"], ["Glossary, 2024"], [], ["en", "de"], *ROWS], delimiter=";"),
    "joined.csv": "".join(as_csv([["en", "de"], row]) for row in ROWS),
    "spaced.csv": 'en, de\n"Say ""yes"", please.", "Sag „ja“, bitte."\nA & B < C , Größe; Maß',
    "hub.jsonl": as_json({"id": 1, "translation": {"de": b, "en": a}} for a, b in ROWS),
    "nllb.jsonl": as_json({"eng_Latn": a, "deu_Latn": b} for a, b in ROWS),
    "roles.jsonl": as_json({"src": a, "tgt": b} for a, b in ROWS),
    "hub.parquet": parquet([{"translation": {"de": b, "en": a}} for a, b in ROWS]),
    "flat.parquet": parquet([{"de": b, "en": a, "score": 0.5} for a, b in ROWS]),
    "a.tmx": tmx(ESCAPED, ("EN-GB", "deu")),
    "wide.TMX": tmx(ESCAPED, doctype='<?xml version="1.0" encoding="UTF-16"?>').encode("utf-16"),
    "a.tmx.gz": gzip.compress(tmx(ESCAPED).encode()),
    "a.xlf": f'<xliff><file source-language="en" target-language="de">{UNITS}</file></xliff>',
    "a.po": CATALOGUE.replace("\n", "\r\n"),
    "a.zip": zipped(
        {**SIDES, "README": "About", "c/train.de-en.ids": "1\n2\n", "__MACOSX/._a.de": "x"}
    ),
    "tmx.zip": zipped({"a.tmx": tmx(ESCAPED), "about.xml": "<about/>"}),
    "a.tgz": tarred(SIDES),
}


@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_the_same_pairs(read, name):
    assert read(name, FILES[name]) == ROWS


def test_compiled_catalogue_in_either_direction(read):
    compiled = polib.pofile(CATALOGUE).to_binary()
    assert sorted(read("a.mo", compiled, ("de", "en"))) == sorted(row[::-1] for row in ROWS)


@pytest.mark.parametrize("ending", ["gz", "bz2", "xz", "zst"])
def test_compressed_sides_are_told_apart_by_name(tmp_path, ending):
    files = [tmp_path / f"{name[2:]}.{ending}" for name in SIDES]
    for file, content in zip(files, SIDES.values(), strict=True):
        with xopen(file, "wt", encoding="utf-8") as out:
            out.write(content)
    assert rows_in(files[::-1]) == ROWS


def test_tmx_codes_inline_tags_and_missing_sides(read):
    rows = [
        ["Go <ph>&lt;br/&gt;</ph><hi>home</hi> now", "Geh <bpt>{b}</bpt>heim<ept>{/b}</ept>"],
        ["Alone"],
    ]
    assert read("a.tmx", tmx(rows, ("EN-gb", "de"))) == [["Go home now", "Geh heim"]]


cells = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1).map(lambda s: f"{s} x")


@given(st.lists(st.lists(cells, min_size=2, max_size=2), min_size=1, max_size=5))
def test_any_text_survives_each_format(tmp_path_factory, rows):
    folder = tmp_path_factory.mktemp("any")
    written = {
        "a.csv": as_csv([["en", "de"], *rows]),
        "a.jsonl": as_json({"en": a, "de": b} for a, b in rows),
        "a.tmx": tmx([map(escape, row) for row in rows]),
    }
    for name, content in written.items():
        (folder / name).write_bytes(content.encode())
        assert rows_in([folder / name]) == rows


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tmx", tmx(ESCAPED)[:-20], "a.tmx, line 1: not valid XML"),
        ("a.tmx", tmx(ESCAPED, ("en", "fr")), "has no text in en and de; it has en, fr"),
        ("a.xml", "<html/>", "neither TMX, XLIFF nor WMT XML"),
        ("a.csv", 'a,b\n"open,c\nd,e\n', "a.csv, line 2: not valid CSV"),
        ("a.jsonl", '{"en": "a", "de": "b"}\n{"en"\n', "a.jsonl, line 2: not JSON Lines"),
        ("a.csv", "Text,Text\nen,de\na,b\n", "line 2: a header; remove the rows above it"),
        ("a.jsonl", "[" * 100_000, "nested too deeply"),
        ("a.parquet", "text", "a.parquet: "),
        ("a.po", "<html>\n</html>", "not a valid catalogue"),
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\nHi\n", "subtitles are monolingual"),
        ("a.zip", zipped(SIDES)[:-30], "a.zip: "),
        ("a.zip", zipped({"a.tsv": bytes(150_000_000)}), "unpacks to over 200 times its size"),
    ],
)
def test_bad_files_name_the_cause(read, name, content, message):
    with pytest.raises(UserError, match=message):
        read(name, content)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.srt.gz", b"1\n00:01 --> 00:02\n" + b"word\n" * 9000, "a cue is over"),
        ("a.sgm.gz", (b"word " * 1000 + b"\n") * 5000, "too large for SGM"),
        ("a.sgm.gz", b"<seg>never closed\n" * 50_000, "is empty, or holds no known format"),
        ("a.tmx.gz", b"<tmx>" + b"<a>word</a>" * 2_000_000, "has no translation in"),
    ],
    ids=["cue", "size", "unclosed", "unit"],
)
def test_swollen_files_are_refused(read, name, content, message):
    with pytest.raises(UserError, match=message):
        read(name, gzip.compress(content, 1), ["en"])


def test_xml_entities_read_no_file_fetch_nothing_and_cannot_swell(read, tmp_path, site):
    secret = toy.write(tmp_path / "secret", ["hidden"])
    for place in (secret.as_uri(), site.url):
        with pytest.raises(UserError, match="not valid XML"):
            read(
                "a.tmx",
                tmx([["&x;", "b"]], doctype=f'<!DOCTYPE tmx [<!ENTITY x SYSTEM "{place}">]>'),
            )
    assert read("a.tmx", tmx(ESCAPED, doctype=f'<!DOCTYPE tmx SYSTEM "{site.url}/a.dtd">')) == ROWS
    assert site.requests == []
    levels = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    with pytest.raises(UserError, match="not valid XML"):
        read("a.tmx", tmx([["&e10;", "b"]], doctype=f'<!DOCTYPE tmx [<!ENTITY e0 "ha">{levels}]>'))


def test_archives_write_nothing_outside_and_follow_no_link(folder):
    outside, inside = folder("outside"), folder("inside")
    members = {"../../outside/a.tsv": "a\tb\n", f"{outside}/b.tsv": "c\td\n"}
    secret = toy.write(outside / "secret", ["hidden\ttext"])
    for packed in (tarred(members, link=secret), zipped(members)):
        (inside / "archive").write_bytes(packed)
        assert rows_in([inside / "archive"]) == [["a", "b"], ["c", "d"]]
    assert list(outside.iterdir()) == [secret]


@pytest.mark.parametrize(
    ("pattern", "langs", "count", "sample"),
    [
        ("tmx/*1C.tmx", "en fr", 3, "First entry in US English|First entry in French Canadian"),
        ("tmx/*1F.tmx", "en-US en-GB", 3, "æ=aelig|à=agrave"),
        ("tmx/*1L.tmx", "en fr", 1, "Text of the segment.|Texte du segment."),
        ("tmx/*2A.tmx", "en fr", 7, "The big black cat sleeps.|Le gros chat noir dors."),
        ("tmx/*sr.tmx", "en fr", 1, "XXx|YYY"),
        ("tmx/*level2.tmx", "en be", 4, ""),
        ("tmx/*en-ca.tmx", "en ca", 259, "és ara"),
        ("tmx/*tuv14.tmx", "en fr", 2, "Hello Worlds.|fr 2 Bonjour les mondes."),
        ("xliff/en-xx.xlf", "en xx", 3, "foo|bar"),
        ("xliff/ex.9.5.xlf", "en fr", 1, "High Altitude Birds|Oiseaux de haute altitude"),
        ("xliff/example.xliff", "en de", 4, "Hello|Hallo"),
        ("xliff/example12.xliff", "en de", 4, "Hello|Hallo"),
        ("xliff/*tags.xlf", "en be", 9, "source|About Gandalf and other."),
        ("xliff/states.xlf", "en fr", 6, "Four|Quatre"),
        ("po/af*", "en af", 292, "View|Bekyk"),
        ("po/*8859*", "en fr", 5, "a échoué"),
        ("po/*msgctxt*", "en fr", 4, "plural|pluriel"),
        ("po/*utf8*", "en es", 745, "no es válido"),
        ("wmt-xml/*src-ref.xml", "en ha", 1000, "From The Past|Jeetandra"),
        ("wmt-xml/*src.xml", "en", 1005, "From The Past"),
        ("wmt-xml/*hyp.xml", "en", 1005, "From The Past"),
        ("wmt-xml/*all.xml", "en liv", 420, "the wreck.|Jemīņ"),
        ("sgm/*-[rs][er][fc].*", "en ru", 100, "meet in Tokyo|Премьер-министры"),
        ("sgm/*google*", "ru", 100, "Токио"),
        ("subtitles/bom-utf-16*", "en", 7, "About 2 months ago I found myself on the comment"),
        ("subtitles/bom-utf-8*", "en", 7, "About 2 months ago I found myself on the comment"),
        ("subtitles/capability*", "en", 37, "This text should be blue"),
        ("subtitles/comments*", "sv", 5, "Det är inte varmt."),
        ("subtitles/cue_tags*", "en", 3, "When the moon hits your eye"),
        ("subtitles/sample.srt", "en", 5, "Caption text #5"),
        ("subtitles/sample.vtt", "en", 16, "Caption text #16"),
        ("subtitles/youtube*", "en", 3, "this will happen is I'm telling"),
    ],
)
def test_files_of_other_tools(real_data, tmp_path, pattern, langs, count, sample):
    files = sorted((real_data / "formats").glob(pattern))
    rows = rows_in(files, langs.split(), tmp_path)
    assert len(rows) == count, rows[:10]
    assert any(sample in "|".join(row) for row in rows)


def test_command_prints_pairs_and_counts(tmp_path):
    (file := tmp_path / "a.tmx").write_text(tmx([*ESCAPED, ["Alone"]]))
    ran = toy.stillhouse("import", file, "--langs", "deu", "en")
    assert ran.stdout == "".join(f"{b}\t{a}\n" for a, b in ROWS)
    assert ran.stderr == "2 kept, 1 missing side\n"
    ran = toy.stillhouse("import", tmp_path / "absent.tmx", "--langs", "de", "en")
    assert (ran.returncode, ran.stderr.count("\n")) == (1, 1)
    assert "absent.tmx: No such file" in ran.stderr


SPOKEN = [("Open it, please.", "Öffne es, bitte."), ('Say "yes".', 'Sag "ja".'), ("Go", "Geh, los")]


@pytest.mark.parametrize(
    "needs_quotes", [lambda _: True, lambda c: "," in c or '"' in c, lambda c: '"' in c, None]
)
def test_tsv_from_a_spreadsheet_loses_its_quoting(read, needs_quotes):
    def saved(cell):
        return '"' + cell.replace('"', '""') + '"' if needs_quotes and needs_quotes(cell) else cell

    rows = ["\t".join(map(saved, row)) for row in [("en", "de"), *SPOKEN]]
    assert list(map(tuple, read("pairs.tsv", "\n".join(rows)))) == SPOKEN


def test_quoted_speech_in_a_tsv_keeps_its_quotes(read):
    pairs = [('"Stop."', '"Halt."'), ('"Go, now."', '"Geh, jetzt."'), ("Yes", "Ja")]
    assert list(map(tuple, read("pairs.tsv", "\n".join(map("\t".join, pairs))))) == pairs
