"""`stillhouse export corpus`: what it writes, `stillhouse import` reads back."""

import tracemalloc

import pytest
import toy
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from lxml import etree

from stillhouse.cli.main import main
from stillhouse.corpus.folder import TEXT_FILE, rows_of, write_corpus
from stillhouse.corpus.read import read_source
from stillhouse.errors import UserError
from stillhouse.export.corpus_files import output_files, write_files
from stillhouse.text.lines import DAMAGED, normalise

LANGS = ["en", "pt_BR"]


@pytest.fixture
def printed(capsys):
    def run(command):
        main(command.split())
        return capsys.readouterr().out.splitlines()

    return run


def refusal(command):
    with pytest.raises(SystemExit) as stop:
        main(command.split())
    return str(stop.value)


def lines(file):
    return file.read_text(encoding="utf-8").splitlines()


def test_list_names_each_corpus_as_the_config_does(here, printed):
    rows = [line.split() for line in printed("export")[2:]]
    names = ["real", "mono", "mono", "teacher/backtranslate", "student/distill"]
    assert [row[0] for row in rows] == names
    assert " ".join(rows[-1]).endswith("real + mono, distilled from teacher")
    assert rows[-1][3] == f"{len(printed('export corpus student/distill')):,}"


@pytest.mark.parametrize(
    ("name", "real_side", "files"),
    [
        ("real", 0, ["train.en"]),
        ("teacher/backtranslate", 1, ["mono.de"]),
        ("student/distill", 0, ["train.en", "mono.en"]),
    ],
)
def test_corpus_is_read_back_equal(here, printed, name, real_side, files):
    rows = printed(f"export corpus {name}")
    given = {line for file in files for line in lines(here / "data" / file)}
    exported = {row.split("\t")[real_side] for row in rows}
    assert exported <= given and len(exported) > 0.8 * len(given)
    for out, read in {"a.tmx": "a.tmx", "new/b.{lang}.gz": "new/b.en.gz new/b.de.gz"}.items():
        printed(f"export corpus {name} --out {out}")
        assert printed(f"import {read} --langs en de") == rows


def test_corpus_stored_only_with_others_loses_duplicates_and_test_lines(
    project, printed, monkeypatch
):
    monkeypatch.chdir(project)
    new, test = toy.sentences(30, 50), lines(project / "data/test.en")
    toy.write(project / "data/more.en", new + new + test)
    toy.write(project / "data/more.de", map(toy.in_german, new + new + test))
    config = toy.one_system(toy.BRIEF)
    config["corpora"]["more"] = {"path": "data/more.{lang}"}
    config["systems"]["baseline"]["data"].append("more")
    toy.save_config(project, config)
    assert "`stillhouse run`" in refusal("export corpus more")
    toy.build(project, config, until="subwords")
    rows = printed("export corpus more --langs de en")
    assert rows == [f"{toy.in_german(line)}\t{line}" for line in new]


def test_another_config_is_named_before_or_after_the_kind(here, printed):
    listed = printed("export")
    (here / "config.yaml").rename(here / "o.yaml")
    for command in (
        "--configfile o.yaml",
        "corpus --configfile o.yaml",
        "--configfile o.yaml corpus",
    ):
        assert printed(f"export {command}") == listed


def test_nothing_is_replaced_unasked(here, printed):
    toy.write(here / "c.de", ["mine"])
    assert "c.de exists already" in refusal("export corpus real --out c.{lang}")
    assert lines(here / "c.de") == ["mine"] and not (here / "c.en").exists()
    printed("export corpus real --out c.{lang} --force")
    assert len(lines(here / "c.de")) == len(lines(here / "c.en")) > 1000


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("rael", "choose from real, mono, teacher/backtranslate, student/distill"),
        ("mono", "choose `--langs en` or `--langs de`"),
        ("student/distill --langs de en", "choose `--langs en de`"),
        ("real --out real.txt", "'corpus.{lang}'"),
        ("real --out real.xlsx", "name a .tmx file"),
        ("mono --langs de --out data --force", "not a regular file"),
        ("--out a.tmx", "name the corpus"),
    ],
)
def test_mistake_is_named(here, arguments, message):
    assert message in refusal(f"export corpus {arguments}")


MARKUP = ["<b>", "</seg>", "&amp;", "&", "]]>", "<!--", '"', "\\n", "\xa0", " ", "=1+1", "&#9;"]
CHARACTERS = st.characters(codec="utf-8", exclude_characters=f"\ufffe\uffff{DAMAGED}")
CELLS = st.lists(st.sampled_from(MARKUP) | CHARACTERS).map("".join).map(normalise).filter(bool)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.lists(CELLS, min_size=2, max_size=2), min_size=1, max_size=4), st.booleans())
def test_any_text_stays_text(tmp_path, rows, tmx):
    write_corpus(tmp_path, LANGS, rows)
    files = output_files(str(tmp_path / ("c.tmx" if tmx else "c.{lang}")), LANGS)
    write_files(tmp_path, LANGS, files, "a <note> & more")
    (tmp_path / TEXT_FILE).unlink()
    formats = ["xml"] if tmx else [None, None]
    read_source(tmp_path, files, formats, LANGS, columns=LANGS if tmx else None)
    assert list(rows_of(tmp_path)) == rows


def test_tmx_is_well_formed_whatever_the_text(corpus, tmp_path):
    write_files(corpus("c", LANGS, [["a\uffff", "<i>b"]]), LANGS, [tmp_path / "c.tmx"], "")
    variants = etree.parse(tmp_path / "c.tmx").findall("body/tu/tuv")
    found = [(*each.attrib.values(), each.findtext("seg")) for each in variants]
    assert found == [("en", "a\ufffd"), ("pt-BR", "<i>b")]


def test_failure_leaves_no_file(corpus, folder):
    damaged, out = corpus("c", LANGS, ([str(n), "b"] for n in range(50_000))), folder("out")
    (damaged / TEXT_FILE).write_bytes((damaged / TEXT_FILE).read_bytes()[:-20])
    for name in ("c.tmx", "c.{lang}"):
        with pytest.raises(UserError):
            write_files(damaged, LANGS, output_files(str(out / name), LANGS), "")
    assert not list(out.iterdir())


def test_memory_does_not_grow_with_the_corpus(corpus, tmp_path):
    peaks = []
    for size in (20_000, 80_000):
        stored = corpus(str(size), LANGS, ([f"{n:100}"] * 2 for n in range(size)))
        tracemalloc.start()
        write_files(stored, LANGS, [tmp_path / "c.tmx"], "")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]
