import shutil
import subprocess

import pandas as pd
import pytest
import toy

from stillhouse.config.schema import Budget
from stillhouse.errors import UserError
from stillhouse.report.efficiency import on_front, pick
from stillhouse.report.formats import read_table

REFERENCE = toy.sentences(120, 0)


def outside(folder, outputs, **changes):
    """An experiment with no model: each system is a file with its first lines wrong."""
    for lang in ("en", "de", "fr"):
        toy.write(folder / f"test.{lang}", REFERENCE if lang != "en" else toy.sentences(120, 1))
    for name, wrong in outputs.items():
        toy.write(folder / f"{name}.txt", toy.sentences(wrong, 7) + REFERENCE[wrong:])
    systems = {name: {"translations": f"{name}.txt"} for name in outputs}
    settings = {"name": "toy", "pairs": ["en-de"], "tests": {"t": {"path": "test.{lang}"}}}
    toy.build(folder, settings | {"systems": systems} | changes, skip=())
    return read_table(folder / "results/toy/scores.tsv").set_index("system")


def test_best_is_marked_only_where_the_difference_is_real(folder):
    clear = outside(folder("clear"), {"old": 60, "same": 60, "new": 20}, baseline="old")
    assert clear.bleu_p.dropna().to_dict() == {"same": 1, "new": 0.001}
    assert list(clear.index[clear.bleu_best]) == list(clear.index[clear.ter_best]) == ["new"]
    assert 0 < clear.bleu_ci["old"] < 15
    close = outside(folder("close"), {"old": 61, "new": 60})
    assert close.bleu["new"] > close.bleu["old"]
    assert not close.bleu_best.any()


def test_further_references_count_and_must_fit(tmp_path):
    tests = {"t": {"path": "test.{lang}", "references": "old.txt"}}
    table = outside(tmp_path, {"old": 60}, tests=tests)
    assert (table.bleu["old"], table.signature["old"][:8]) == (100, "nrefs:2|")
    tests["t"]["references"] = str(toy.write(tmp_path / "short", ["a"]))
    with pytest.raises(UserError, match=r"the test set has 120, .*short has 1"):
        outside(tmp_path, {"old": 60}, tests=tests)


def test_outside_file_of_another_length_is_named(tmp_path):
    with pytest.raises(UserError, match=r"old\.txt has 130 lines, and the test set 120"):
        outside(tmp_path, {"old": 130})


def test_summary_spans_the_pairs_and_lengths_cover_every_line(tmp_path):
    table = outside(tmp_path, {"NA": 60, "2024": 20}, pairs=["en-de", "en-fr"])
    summary = read_table(tmp_path / "results/toy/summary.tsv").set_index("system")
    assert list(summary.columns) == ["en-de t", "en-fr t", "mean"]
    assert summary["mean"]["NA"] == pytest.approx(table.bleu["NA"].mean(), abs=0.01)
    lengths = read_table(tmp_path / "results/toy/lengths.tsv")
    assert set(lengths.groupby(["pair", "system"]).lines.sum()) == {120}


def test_seeds_give_a_mean_and_a_spread(project):
    toy.build(project, toy.one_system({**toy.LEARNS, "updates": 20}, seeds=2))
    table = read_table(project / "results/toy/scores.tsv").set_index("system").drop("copy")
    found = table.loc["baseline", ["seeds", "bleu_mean", "bleu_spread"]]
    assert list(found) == pytest.approx([2, table.bleu.mean(), table.bleu.std()], abs=0.02)
    assert not table.bleu_best.any()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="there is no LaTeX")
def test_latex_compiles(finished, tmp_path):
    outside(tmp_path, {"with_underscore": 60, "new": 20})
    tables = [*tmp_path.glob("results/toy/*.tex"), *finished.glob("results/toy/*.tex")]
    assert len(tables) == 12
    assert r"\textbf{" in (tmp_path / "results/toy/scores.tex").read_text()
    head = [r"\documentclass{article}\usepackage{booktabs}\begin{document}"]
    toy.write(tmp_path / "paper.tex", [*head, *(t.read_text() for t in tables), r"\end{document}"])
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout[-1000:]


MEASURED = pd.DataFrame(
    [
        ("teacher", 40, 1000, 50, 30, False),
        ("large", 39.5, 5000, 20, 9, True),
        ("slow", 39.2, 4000, 8, 9, True),
        ("small", 39.1, 9000, 5, 4, True),
        ("rough", 30, 20000, 1, 1, True),
    ],
    columns=["system", "valid_bleu", "words_per_second", "size_mb", "latency_95_ms", "candidate"],
)


def test_front_leaves_out_what_is_slower_and_worse():
    assert list(MEASURED.system[~on_front(MEASURED)]) == ["slow"]


@pytest.mark.parametrize(
    ("budget", "picked"),
    [
        ({}, "large"),
        ({"bleu_loss": 1}, "small"),
        ({"megabytes": 10}, "slow"),
        ({"latency_ms": 5}, "small"),
        ({"bleu_loss": 0.6, "megabytes": 10}, None),
    ],
)
def test_budget_picks_the_student(budget, picked):
    assert pick(MEASURED, Budget(**budget), 40) == picked
