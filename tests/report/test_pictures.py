"""The report's plots and funnels."""

import json
from itertools import combinations
from pathlib import Path
from random import Random

import pandas as pd
import pytest
import toy

from stillhouse.corpus.funnel import COUNTS_FILE
from stillhouse.report import plots
from stillhouse.report.counts import write_counts
from stillhouse.report.funnels import read_funnels
from stillhouse.report.page import learning_curves


@pytest.mark.parametrize("seed", range(3))
def test_labels_of_crowded_points_cover_neither_each_other_nor_a_point(seed):
    random = Random(seed)
    rows = [(f"student-{n}", random.uniform(20e3, 23e3), random.uniform(32, 33)) for n in range(7)]
    table = pd.DataFrame(
        [("teacher", 3000, 40), *rows], columns=["system", "words_per_second", "valid_bleu"]
    )
    figure = plots.pareto(table.assign(engine="fairseq", pareto=True, picked=table.index == 1))
    figure.draw_without_rendering()
    (axes,) = figure.axes
    boxes = [text.get_window_extent() for text in axes.texts if text.get_text()]
    points = axes.transData.transform(table.iloc[:, 1:].to_numpy())
    assert len(boxes) == 8
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert not any(box.contains(*point) for box in boxes for point in points)


def test_funnels_are_headed_by_corpora_whatever_their_names(project):
    corpora = {"news.v2": {"path": "data/train.{lang}"}, "web": {"path": "data/train.{lang}"}}
    synthetic = {"backtranslate": ["web"], "with": "big.1", "drop_worst": 0.05}
    systems = {
        "big.1": toy.system(["news.v2", "web"]),
        "small": toy.system(["news.v2", synthetic], robust=True),
    }
    graph = toy.graph_of(project, toy.config() | {"corpora": corpora, "systems": systems})
    rows = graph.jobs[graph.folder / "lines.tsv"].settings["rows"]
    (project / COUNTS_FILE).write_text(json.dumps([[0, "kept", 7, []], [0, "odd", 3, ["=x"]]]))
    write_counts([tsv := Path(project, "lines.tsv")], [project] * len(rows), rows)
    funnels = read_funnels(tsv, systems)
    assert [funnel.heading for funnel in funnels] == [
        "news.v2",
        "web",
        "news.v2 and web together",
        "Synthetic: web, translated by big.1 from de to en (drop_worst 0.05)",
        "Test set: test",
        "Validation set",
    ]
    steps = funnels[0].branches[""]
    assert [step.title for step in steps[:2] + steps[-1:]] == ["Reading", "Cleaning", "Encoding"]
    assert "before web" in [step.remark for step in steps]
    assert (steps[0].kept, steps[0].total, steps[0].dropped[0]["samples"]) == (7, 10, ["=x"])
    assert list(funnels[1].branches) == ["", "The de text by itself"]


def test_learning_curve_has_the_training_loss_between_validations(finished):
    trained = list((finished / "results/toy/work/train").iterdir())
    curves = learning_curves("en-de", ["teacher", "untrained"], trained)
    assert list(curves) == ["teacher"]
    loss = plots.learning(curves).axes[0].lines[0].get_ydata()
    assert len(loss) > len(curves["teacher"].validation) and loss[-1] < loss[0]
    without_loss = curves["teacher"].validation.drop(columns="loss")
    figure = plots.learning({"stock": curves["teacher"]._replace(validation=without_loss)})
    assert list(figure.axes[1].lines[0].get_ydata()) == list(without_loss.bleu)
