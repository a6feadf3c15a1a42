"""A config's `path` leads to the right text."""

from contextlib import chdir

import pytest
import toy
from samples import tmx

from stillhouse.corpus.folder import rows_of
from stillhouse.corpus.read import read_source
from stillhouse.errors import UserError
from stillhouse.graph.experiment import experiment_graph

FILES = {
    "one/a.en": "A\n",
    "one/a.de": "1\n",
    "one/a.fr": "x\n",
    "one/b.en": "B\n",
    "one/b.de": "2\n",
    "two/en/a.txt": "A\n",
    "two/de/a.txt": "1\n",
    "two/en/b.txt": "B\n",
    "two/de/b.txt": "2\n",
    "three/a.eng-deu.eng": "A\nB\n",
    "three/a.eng-deu.deu": "1\n2\n",
    "four/a_de_AT": "x\nx\n",
    "four/a_de_CH": "1\n2\n",
    "four/a_en_GB": "A\nB\n",
    "memory/a.tmx": tmx([["A", "1"]]),
    "memory/old/b.tmx": tmx([["B", "2"]]),
    "b.csv": "B,2\n",
    "wide.csv": "x,y,z\n1,A,x\n2,B,x\n",
    "sides/a.src": "A\nB\n",
    "sides/a.tgt": "1\n2\n",
    "bad.tsv": "A\tB\n" * 200 + "short\n",
}


@pytest.fixture
def reads(tmp_path):
    """Gives the graph's read jobs by name, for the toy config with some changes."""
    for name, content in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)

    def jobs(corpus, **changes):
        config = toy.one_system() | changes
        config["corpora"]["mono" if corpus.get("monolingual") else "real"] = corpus
        return {j.name: j for j in experiment_graph(config).jobs.values() if j.rule == "read"}

    with chdir(tmp_path):
        yield jobs


def rows(job, folder):
    read_source(folder, **job.arguments)
    return ["|".join(row) for row in rows_of(folder)]


@pytest.mark.parametrize(
    "corpus",
    [
        {"path": "one"},
        {"path": "one/*"},
        {"path": "one/*.{lang}"},
        {"path": ["one/a.{lang}", "one/b.{lang}"]},
        {"path": {"eng": ["one/b.en", "one/a.en"], "de": "one/*.de"}},
        {"path": "two"},
        {"path": "two/{lang}"},
        {"path": "three/a.eng-deu.{lang}"},
        {"path": "three/*.{pair}.{lang}"},
        {"path": "four/a_{lang}", "codes": {"de": "de_CH"}},
        {"path": "memory"},
        {"path": "memory/**/*.tmx"},
        {"path": ["memory/a.tmx", "b.csv"], "langs": ["en", "de"]},
        {"path": "wide.csv", "columns": {"en": "y", "de": 1}},
        {"path": "sides", "langs": ["en", "de"]},
    ],
    ids=str,
)
def test_ways_to_name_the_same_pairs(reads, tmp_path, corpus):
    assert rows(reads(corpus)["real.de-en"], tmp_path) == ["1|A", "2|B"]


@pytest.mark.parametrize("path", ["one", "two", "two/{lang}/*", "sides"])
def test_one_language_of_a_folder(reads, tmp_path, path):
    jobs = reads({"path": path, "langs": ["en", "de"], "monolingual": True})
    assert rows(jobs["mono.de"], tmp_path) == ["1", "2"]


@pytest.mark.parametrize(
    ("corpus", "message"),
    [
        ({"path": "*.tmx"}, r"corpora.real: \*.tmx matches no file"),
        ({"path": "sides"}, "say which languages sides/a.src holds"),
        ({"path": ["memory", "b.csv"]}, "say which languages b.csv holds"),
        ({"opus": "Europarl", "sheet": "a"}, "sheet is a setting of `path` and `url`"),
    ],
)
def test_mistakes_name_the_setting(reads, corpus, message):
    with pytest.raises(UserError, match=message):
        reads(corpus)


def test_plain_path_may_not_exist_yet_and_needs_no_new_argument(reads):
    arguments = reads({"path": "later/a.{lang}"})["real.de-en"].arguments
    assert list(map(str, arguments["files"])) == ["later/a.de", "later/a.en"]
    assert {name for name in arguments if arguments[name]} == {"files", "formats", "langs"}


def test_bad_row_is_dropped_from_a_corpus_and_refused_in_a_test_set(reads, tmp_path):
    source = {"path": "bad.tsv", "langs": ["en", "de"]}
    jobs = reads(source, valid=source, tests={"test": source})
    assert len(rows(jobs["real.de-en"], tmp_path)) == 200
    for name in ("valid.de-en", "tests.test.de-en"):
        with pytest.raises(UserError, match=r"bad\.tsv, line 201: 1 columns"):
            rows(jobs[name], tmp_path)


def test_named_corpus_gets_its_choices(reads):
    corpus = {"opus": "TED2020", "codes": {"de": "de_AT"}, "max_bad_rows": 0.1}
    assert reads(corpus)["real.de-en"].arguments["options"] == {"max_bad_rows": 0.1}
    graph = experiment_graph(toy.one_system() | {"corpora": {"real": corpus}})
    (fetch,) = (job for job in graph.jobs.values() if job.rule == "fetch")
    assert fetch.arguments["codes"] == {"de": "de_AT"}
