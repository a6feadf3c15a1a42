"""Held-out sets stay the same while their corpus grows."""

import shutil
import tempfile
from contextlib import chdir
from pathlib import Path

import pytest
import toy
from hypothesis import given, settings
from hypothesis import strategies as st

from stillhouse.corpus.folder import rows_of, write_corpus
from stillhouse.corpus.holdout import hold_out
from stillhouse.corpus.kept_sets import versions
from stillhouse.errors import UserError
from stillhouse.store.survey import survey

FIRST, MORE = toy.sentences(300, 0), toy.sentences(600, 1)


def write_pairs(file, lines):
    toy.write(file, [f"{line}\t{toy.in_german(line)}" for line in lines])


def config(size=20, **changes):
    return toy.one_system() | {
        "corpora": {"real": {"path": "memory/*.tsv", "langs": ["en", "de"]}},
        "clean": {"language_id": "none", "skip": ["unlikely pair"]},
        "valid": {"holdout": "real", "size": 20},
        "tests": {"test": {"holdout": "real", "size": size}},
        **changes,
    }


def held_out(folder, settings):
    """Build the text, check that training has none of the sets' sentences, and return the sets."""
    toy.build(folder, settings, until="subwords")
    work = folder / "results" / settings["name"] / "work"
    sets = {each.name: list(rows_of(each)) for each in work.glob("hold_out/*.de-en")}
    trained = {cell for row in rows_of(work / "deduplicate/real.de-en") for cell in row}
    assert trained
    assert trained.isdisjoint(cell for rows in sets.values() for row in rows for cell in row)
    return sets


@pytest.fixture
def first(tmp_path):
    write_pairs(tmp_path / "memory/a.tsv", FIRST)
    return held_out(tmp_path, config())


@pytest.mark.parametrize(
    ("file", "lines"),
    [("a.tsv", FIRST + MORE), ("a.tsv", sorted(FIRST[30:] + MORE)), ("0.tsv", MORE)],
    ids=["appended", "exported again", "another file"],
)
def test_sets_stay_as_the_corpus_grows_even_without_the_results(tmp_path, first, file, lines):
    write_pairs(tmp_path / "memory" / file, lines)
    assert held_out(tmp_path, config()) == first
    shutil.rmtree(tmp_path / "results")
    assert held_out(tmp_path, config()) == first
    shutil.rmtree(tmp_path / "held-out")
    assert held_out(tmp_path, config()) != first


def test_keeping_the_sets_leaves_nothing_to_do(tmp_path, first):
    graph = toy.graph_of(tmp_path, config())
    with chdir(tmp_path):
        current = survey(graph, graph.needed).current
    assert graph.folder / "work/deduplicate/real.de-en" in current


def test_experiment_of_another_name_goes_on_with_the_sets(tmp_path, first):
    write_pairs(tmp_path / "memory/b.tsv", MORE)
    assert held_out(tmp_path, config(name="later")) == first


def test_sets_of_the_first_release_are_taken_over(tmp_path):
    write_pairs(tmp_path / "memory/a.tsv", FIRST)
    rows = [[toy.in_german(line), line] for line in FIRST if line.count(" ") > 4]
    released = {"valid": rows[:20], "test": rows[20:40]}
    for name, text in [*released.items(), ("test", rows)]:  # a corpus may have a test set's name
        link = tmp_path / f"results/toy/work/read/{name}.de-en.{len(text):010x}"
        link.mkdir(parents=True)
        write_corpus(link, ["de", "en"], text)
    toy.save_config(tmp_path, config())
    planned = toy.snakemake("--dry-run", cwd=tmp_path)  # no rule may claim those folders
    assert planned.returncode == 0, planned.stderr
    assert held_out(tmp_path, config()) == {
        "valid.de-en": released["valid"],
        "tests.test.de-en": released["test"],
    }


def test_another_size_keeps_the_pairs_and_another_corpus_does_not(tmp_path, first):
    name = "tests.test.de-en"
    write_pairs(tmp_path / "memory/b.tsv", MORE)
    assert held_out(tmp_path, config(10))[name] == first[name][:10]
    larger = held_out(tmp_path, config(30))
    assert (larger[name][:20], len(larger[name])) == (first[name], 30)
    assert larger["valid.de-en"] == first["valid.de-en"]
    (tmp_path / "memory").rename(tmp_path / "aside")
    write_pairs(tmp_path / "memory/c.tsv", others := toy.sentences(300, 2))
    assert {english for _, english in held_out(tmp_path, config())[name]} < set(others)
    shutil.rmtree(tmp_path / "memory")
    (tmp_path / "aside").rename(tmp_path / "memory")
    assert held_out(tmp_path, config()) == first


def test_kept_set_with_a_line_missing_is_an_error(tmp_path, first):
    file = tmp_path / "held-out/toy/valid.de-en/text.de"
    toy.write(file, file.read_text().splitlines()[1:])
    with pytest.raises(UserError, match=r"valid\.de-en/text\.de has 19, .*text\.en has 20"):
        held_out(tmp_path, config())


@settings(max_examples=15)
@given(st.randoms(use_true_random=True), st.permutations(["a", "b", None]))
def test_new_set_shares_no_sentence_with_those_that_are_kept(random, order):
    """Each English sentence has two translations, so that the sets compete for it."""
    rows = [[f"{word} {n}", f"line {n}"] for n in range(60) for word in ("Zeile", "Reihe")]
    with tempfile.TemporaryDirectory() as root:
        sentences = []
        for test in order:
            text, out = (Path(root, f"{kind}.{test}") for kind in ("text", "out"))
            text.mkdir()
            out.mkdir()
            write_corpus(text, ["de", "en"], random.sample(rows, len(rows)))
            place = Path(root, "kept", f"{test}.de-en")
            hold_out(out, [text], 12, 1, test, keep_as=str(place))
            assert versions(place) == [place]
            sentences.append({cell for row in rows_of(out) for cell in row})
    assert sum(map(len, sentences)) == len(set().union(*sentences))
