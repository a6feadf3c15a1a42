"""The dropped lines, and the options of the `clean` command."""

import csv
import tempfile
from pathlib import Path

import pandas as pd
import pytest
import toy
from hypothesis import given
from hypothesis import strategies as st

from stillhouse.cli.main import main
from stillhouse.corpus.dropped import dropped_table, write_dropped
from stillhouse.corpus.funnel import NOTED_LENGTH, NOTED_ROWS, Funnel
from stillhouse.text.lines import without_controls

CONFIG = """
clean: {language_id: none, max_length: 40, filters: [checks.py:polite], shards: 3}
corpora:
  long: {path: any.tmx, clean: {max_length: 100}}
"""
CHECKS = "def polite(pair):\n    print('checking')\n    return 'darn' not in pair['en']"
LONG = ["This sentence has over forty characters in it.", "Dieser Satz hat über vierzig Zeichen."]
ROWS = [
    ["The red dog.", "Der rote Hund."],
    ["the red dog", "der rote Hund"],
    ['"A darn cat', "=Eine Katze"],
    LONG,
]


def read_table(file):
    with file.open(encoding="utf-8", newline="") as stream:
        return list(csv.reader(stream, delimiter="\t"))


@pytest.fixture
def clean(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    toy.write(tmp_path / "config.yaml", [CONFIG])
    toy.write(tmp_path / "checks.py", [CHECKS])
    toy.write(tmp_path / "in.tsv", ["id\tb\ta", *(f"7\t{de}\t{en}" for en, de in ROWS)])
    return "clean in.tsv --langs en de --column en=a --column de=b --config config.yaml".split()


def test_command_cleans_by_the_config_and_writes_what_it_drops(tmp_path, clean):
    ran = toy.stillhouse(*clean, "--dropped", "dropped.tsv")
    assert (ran.returncode, ran.stdout) == (0, "The red dog.\tDer rote Hund.\n"), ran.stderr
    assert read_table(tmp_path / "dropped.tsv") == [
        ["reason", "en", "de"],
        ["polite", '"A darn cat', "'=Eine Katze"],
        ["too long", *LONG],
        ["duplicate", *ROWS[1]],
    ]
    assert "\t".join(LONG) in toy.stillhouse(*clean, "--corpus", "long").stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--dropped in.tsv", "in.tsv is also read"),
        ("--dropped absent/dropped.tsv", "No such file"),
        ("--corpus short", "no corpus 'short'; choose from long"),
        ("--config bad.yaml", r"bad.yaml: clean.max_lenght: unknown key \(did you mean max_length"),
    ],
)
def test_bad_option_is_an_error_and_loses_nothing(tmp_path, clean, options, message):
    toy.write(tmp_path / "bad.yaml", ["clean: {max_lenght: 4}"])
    before = (tmp_path / "in.tsv").read_text()
    with pytest.raises(SystemExit, match=message):
        main([*clean, *options.split()])
    assert (tmp_path / "in.tsv").read_text() == before


def test_job_notes_a_bounded_part_of_what_it_drops(folder):
    funnel, job = Funnel(corpora=2), folder("job")
    for number in range(NOTED_ROWS):
        funnel.drop("duplicate", [f"Satz {number}", f"line {number}"], corpus=1)
    funnel.drop("too long", ["a" * 2 * NOTED_LENGTH])
    funnel.save(job)
    write_dropped([job / "dropped.tsv"], [job], [("de-en", "clean", "x", ["one", "two"])])
    table = pd.read_csv(job / "dropped.tsv", sep="\t", na_filter=False)
    assert list(table.iloc[0]) == ["de-en", "one", "clean", "x", "too long", "a" * NOTED_LENGTH, ""]
    assert list(table.query("corpus == 'two'").text_2) == [f"line {n}" for n in range(500)]


@given(st.lists(st.text(st.sampled_from('=+-@ \t\r\n"a,é'), max_size=5), min_size=2, max_size=2))
def test_any_text_comes_back_as_one_row_and_is_no_formula(row):
    with tempfile.TemporaryDirectory() as root:
        with dropped_table(file := Path(root, "dropped.tsv"), ["reason"], ["en", "de"]) as add:
            add(["why"], row)
        _, (reason, *cells) = read_table(file)
    assert reason == "why"
    assert [cell.removeprefix("'") for cell in cells] == list(map(without_controls, row))
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)
