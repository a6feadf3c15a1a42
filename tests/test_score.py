import json
import subprocess
import sys

import pandas as pd
import pytest
import toy

from stillhouse.errors import UserError
from stillhouse.score.metrics import Scorer, score_files


def sacrebleu_command(output, *references):
    command = [
        sys.executable,
        "-m",
        "sacrebleu",
        *references,
        "-i",
        output,
        "-w",
        "6",
        "-m",
        "bleu",
        "chrf",
    ]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def test_p40_scores_equal_sacrebleus_command_line(tmp_path):
    first = toy.sentences(30, 0)
    references = [toy.write(tmp_path / f"ref{n}", toy.sentences(30, n)) for n in (0, 1)]
    output = toy.write(tmp_path / "out", first[:1] + toy.sentences(29, 2))
    result = toy.stillhouse("score", output, "--ref", *references, "--lang", "en", "--json")
    (found,) = json.loads(result.stdout)
    bleu, chrf = sacrebleu_command(output, *references)
    assert found["bleu"] == pytest.approx(bleu["score"], abs=1e-5)
    assert found["chrf"] == pytest.approx(chrf["score"], abs=1e-5)
    assert (found["system"], found["signature"]) == (str(output), bleu["signature"])
    assert found["bleu"] < 50


def test_p40_unequal_counts_are_one_message(tmp_path):
    files = toy.write(tmp_path / "out", "ab"), toy.write(tmp_path / "ref", "abc")
    result = toy.stillhouse("score", files[0], "--ref", files[1], "--lang", "en")
    assert result.returncode == 1
    assert result.stderr.count("\n") == 1
    assert f"{files[1]} has 3, {files[0]} has 2" in result.stderr
    with pytest.raises(UserError, match="1 lines of output for 2"):
        Scorer("en", [["a", "b"]]).score(["a"])


@pytest.mark.parametrize(
    ("lang", "tokeniser"),
    [
        *((lang, "zh") for lang in ("zh", "zh-Hans", "zho", "cmn_Hant", "ZH_cn")),
        ("jpn", "ja-mecab"),
        ("ko", "ko-mecab"),
        ("th", "char"),
        ("de-DE", "13a"),
    ],
)
def test_p41_tokeniser_follows_the_language(lang, tokeniser):
    assert f"tok:{tokeniser}" in Scorer(lang, [["a"]]).score(["a"])["signature"]


def test_p41_checkpoints_are_picked_with_that_tokeniser_too(project):
    for file in (project / "data").glob("*.de"):
        file.rename(file.with_suffix(".zho"))
    toy.build(project, toy.one_system(toy.BRIEF) | {"pairs": ["en-zho"]})
    about = json.loads((project / "results/toy/en-zho/models/baseline/model.json").read_text())
    assert "tok:zh" in about["training"][0]["validation_signature"]


def test_p42_table_scores_the_shipped_output_against_the_untouched_file(finished, models):
    table = pd.read_csv(finished / "results/toy/scores.tsv", sep="\t").set_index("system")
    output = finished / "results/toy/en-de/translations/student/test.txt"
    shipped = toy.stillhouse(
        "translate", models / "student", stdin=(finished / "data/test.en").read_text()
    )
    assert shipped.stdout == output.read_text()
    for system, file in (("student", output), ("copy", finished / "data/test.en")):
        bleu, chrf = sacrebleu_command(file, finished / "data/test.de")
        row = table.loc[system]
        assert (row.bleu, row.chrf) == (round(bleu["score"], 2), round(chrf["score"], 2))
        assert (row.signature, row.chrf_signature) == (bleu["signature"], chrf["signature"])
    assert table.bleu["student"] > 80
    assert table.words_per_second["student"] > 0
    assert 0 < table.size_mb["student"] < table.size_mb["teacher"]


@pytest.mark.parametrize("pair", ["de-en", "en-zh"])
def test_official_wmt22_scores(real_data, pair):
    folder, lang = real_data / "wmt22", pair[3:]
    official = pd.read_csv(folder / "automatic-scores.tsv", sep="\t").query("pair == @pair")
    official = official.set_index(["system", "metric"]).score
    outputs = sorted(folder.glob(f"*.{pair}.hyp.*"))
    found = score_files(outputs, [folder / f"generaltest2022.{pair}.ref.A.{lang}"], lang)
    assert len(found) == 5
    for output, scores in zip(outputs, found, strict=True):
        for metric in ("bleu", "chrf"):
            expected = official[output.name.split(".")[3], f"{metric}-A"]
            assert scores[metric] == pytest.approx(expected, abs=0.005)
