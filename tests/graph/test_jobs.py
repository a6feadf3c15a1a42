"""The jobs that a config gives, and their names."""

import pytest
import toy
from hypothesis import given
from hypothesis import strategies as st

from stillhouse.errors import UserError
from stillhouse.graph import stages
from stillhouse.graph.experiment import experiment_graph
from stillhouse.graph.jobs import Graph


def with_data(data, pairs=("en-de",), **system):
    config = toy.config(pairs=list(pairs))
    for lang in ("en", "de", "fr"):
        config["corpora"][lang] = {"path": f"{lang}.txt", "langs": [lang], "monolingual": True}
    config["corpora"]["french"] = {"path": "other.{lang}", "langs": ["en", "fr"]}
    config["systems"] = {"base": toy.system(["real"]), "new": toy.system(data, **system)}
    return config


def back(*corpora, **settings):
    return {"backtranslate": list(corpora), "with": "base", **settings}


@pytest.mark.parametrize(
    ("data", "pairs", "entry"),
    [
        (["real", back("en")], ["en-de"], "backtranslate: en"),
        (["real", back("en")], ["de-en", "en-de"], "backtranslate: en"),
        (["real", back("de"), back("fr")], ["en-de"], "backtranslate: fr"),
        (["real", {"distill": "de", "with": "base"}], ["en-de"], "distill: de"),
        (["real", {"denoise": "fr"}], ["en-de"], "denoise: fr"),
        (["real", "french"], ["en-de"], "french"),
    ],
)
def test_data_entry_that_gives_no_text_is_an_error(data, pairs, entry):
    with pytest.raises(UserError, match=f"systems.new.data: `{entry}` has no text"):
        experiment_graph(with_data(data, pairs))


def test_entries_may_serve_different_pairs():
    data = ["real", "french", back("de"), back("fr")]
    graph = experiment_graph(with_data(data, ["en-de", "en-fr"]))
    texts = {
        j.name: [ids.name for ids in j.paths("data")] for j in graph.needed if j.rule == "train"
    }
    assert texts["en-de.new"] == ["real.de-en", "de-en.base.de"]
    assert texts["en-fr.new"] == ["real+french.en-fr", "fr-en.base.fr"]
    experiment_graph(with_data(["real", back("en")], ["de-en", "en-de"], only="de-en"))


def test_paths_name_the_text_the_model_and_the_settings_that_differ():
    config = with_data(["real", back("de"), back("de", sample=10, lines=50)], ensemble=2, seeds=2)
    paths = {str(job.path) for job in experiment_graph(config).needed}
    assert paths >= {
        f"results/toy/work/{path}"
        for path in """read/real.de-en read/tests.test.de-en clean/real.de-en subwords/de-en
            deduplicate/de.de.for-de-en.lines50 merge/de-en.base.de
            merge/de-en.base.de.lines50.sample10
            train/de-en.base train/en-de.new train/en-de.new.seed2.member2""".split()
    }


@given(st.lists(st.text(max_size=300) | st.sampled_from(["a", "a_2", "..", "a/b"]), max_size=6))
def test_every_job_gets_a_path_of_its_own_inside_its_rules_folder(tmp_path_factory, names):
    graph = Graph(None, folder := tmp_path_factory.getbasetemp())
    calls = [stages.fetch(origin=str(number), sha256="") for number in range(len(names))]
    paths = list(map(graph.add, names, calls))
    assert len(set(paths)) == len(names)
    assert list(map(graph.add, names, calls)) == paths
    for path in paths:
        assert path.resolve().parent == folder.resolve() / "work/fetch"
        assert len(path.name.encode()) < 200
