"""Corpora that training draws more or less often."""

import pytest
import toy

from stillhouse.config.recipe import Part
from stillhouse.corpus.folder import column_of
from stillhouse.errors import UserError
from stillhouse.plugins.mixture import lines_drawn


def with_data(*data):
    config = toy.config(clean={"language_id": "none", "skip": ["unlikely pair"]})
    config["corpora"]["batch"] = {"path": "data/batch.{lang}"}
    return config | {"systems": {"mixed": toy.system(list(data))}}


def test_pair_is_drawn_by_its_highest_weight_and_never_if_held_out(project):
    batch = toy.sentences(100, 0) + toy.sentences(100, 5) + toy.sentences(10, 2)
    toy.write(project / "data/batch.en", batch)
    toy.write(project / "data/batch.de", map(toy.in_german, batch))
    config = with_data("real", {"corpus": "batch", "weight": 3})
    toy.build(project, config, until="train")
    graph = toy.graph_of(project, config)
    (train,) = (job for job in graph.needed if job.rule == "train")
    texts = [graph.jobs[ids].inputs["corpus"] for ids in train.inputs["data"]]
    light, heavy = (list(column_of(project / text, "en")) for text in texts)
    held_out = {*toy.sentences(40, 1), *toy.sentences(40, 2)}
    assert sorted(heavy) == sorted(set(batch) - held_out)
    assert sorted(light) == sorted(set(toy.sentences(1500, 0)) - set(batch) - held_out)
    parts = [Part(folder=project, **dict(use)) for use in train.settings["uses"]]
    assert lines_drawn(parts, [len(light), len(heavy)], 5) == [len(light), 3 * len(heavy)]


def test_weight_of_one_is_the_plain_name(project):
    toy.write(project / "data/batch.en", [])
    toy.write(project / "data/batch.de", [])
    plain, weighted = (
        [(job.path, job.arguments) for job in toy.graph_of(project, config).needed]
        for config in (with_data("real", "batch"), with_data({"corpus": ["real", "batch"]}))
    )
    assert [job for job in plain if job[0].parent.name == "train"] == [
        job for job in weighted if job[0].parent.name == "train"
    ]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"corpus": "real", "weight": 2}, "real is listed with two weights"),
        ({"corpus": "mono", "weight": 2}, "mono is monolingual"),
        ({"corpus": "other", "weight": 2}, "no corpus 'other'"),
        ({"corpus": "batch", "weight": 0}, r"data\.1\.weight: Input should be greater than 0"),
        ({"corpus": "batch", "wieght": 2}, "did you mean weight"),
    ],
)
def test_bad_entry_is_refused(project, entry, message):
    with pytest.raises(UserError, match=message):
        toy.graph_of(project, with_data("real", entry))
