"""The pick, and what the report says of its noise."""

import json

import pandas as pd
import pytest
import toy

from stillhouse.config.schema import Budget
from stillhouse.report.answer import distillation_gain, find_answer
from stillhouse.report.efficiency import write_efficiency
from stillhouse.report.formats import read_table
from stillhouse.score import bootstrap
from stillhouse.score.measure import MEASURES_FILE
from stillhouse.score.metrics import Scorer

REFERENCE = toy.sentences(120, 0)
UNUSED = ("engine", "weights", "beam", "latency_ms", "latency_95_ms", "memory_mb", "size_mb")


def efficiency(folder, budget, **systems):
    """Make the table from each system's wrong lines and speed. All but `teacher` are candidates."""
    scorer, measures = Scorer("de", [REFERENCE]), []
    for wrong, speed in systems.values():
        output = toy.sentences(wrong, 7) + REFERENCE[wrong:]
        measures.append(
            dict.fromkeys((*UNUSED, "load_seconds", "device"), 1)
            | {"words_per_second": speed, "valid_bleu": scorer.score("bleu", output)}
            | {
                "valid_resampled": bootstrap.resampled(
                    scorer, "bleu", *scorer.statistics("bleu", [output])
                )
            }
        )
    (folder / MEASURES_FILE).write_text(json.dumps(measures))
    rows = [{"pair": "en-de", "system": name, "candidate": name != "teacher"} for name in systems]
    scores = pd.DataFrame(rows).assign(bleu=[each["valid_bleu"] for each in measures])
    scores.to_csv(folder / "scores.tsv", sep="\t", index=False)
    out = [folder / f"efficiency.{suffix}" for suffix in ("tsv", "md", "tex")]
    write_efficiency(out, [folder], folder / "scores.tsv", [rows], Budget(**budget))
    return read_table(out[0])


def test_only_a_rival_within_the_noise_is_a_tie(tmp_path):
    table = efficiency(tmp_path, {}, teacher=(40, 1), a=(40, 9), close=(41, 9), far=(80, 9))
    answer = find_answer(table, pd.DataFrame())
    assert (answer["student"].system, [tie["system"] for tie in answer["ties"]]) == ("a", ["close"])
    assert (tmp_path / "efficiency.md").read_text().count("| tie ") == 1


@pytest.mark.parametrize(("speed", "picked"), [(102, "better"), (150, "worse")])
def test_a_better_student_gives_way_only_to_one_that_is_really_faster(tmp_path, speed, picked):
    table = efficiency(tmp_path, {"bleu_loss": 90}, better=(20, 100), worse=(60, speed))
    assert list(table.system[table.picked]) == [picked]


@pytest.mark.parametrize("use", ["distill", "teacher", "init"])
def test_the_best_distilled_student_is_compared_with_the_best_control(tmp_path, use):
    table = efficiency(tmp_path, {}, teacher=(0, 1), weak=(90, 9), control=(40, 9), pupil=(50, 9))
    needs = {"teacher": {}, "weak": {}, "control": {"other": "init"}, "pupil": {"teacher": use}}
    found = distillation_gain(table, needs, lambda *names: {("pupil", "control"): 0.2}[names])
    assert found["gain"] < 0 and not found["real"]
    assert distillation_gain(table[table.system != "pupil"], needs, min) is None
