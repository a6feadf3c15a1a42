import json
import subprocess
import sys
import time

import pandas as pd
import pytest
import sacrebleu
import toy
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu.significance import PairedTest

from stillhouse.errors import UserError
from stillhouse.score.evaluate import OUTPUT_FILE, score_test
from stillhouse.score.files import score_files
from stillhouse.score.metrics import Scorer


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


@pytest.mark.parametrize("count", [99, 100])
def test_tokenised_output_gets_a_warning_when_sacrebleu_gives_one(tmp_path, count, caplog):
    lines = toy.sentences(count, 0) + ["No space."] * 50
    sacrebleu.corpus_bleu(lines, [lines])
    output = toy.write(tmp_path / "out", lines)
    result = toy.stillhouse("score", output, "--ref", output, "--lang", "en", "--json")
    warned = f"{count} lines of {output} end in a tokenised full stop" in result.stderr
    assert warned == ("tokenized period" in caplog.text) == (count == 100)
    assert json.loads(result.stdout)[0]["bleu"] == pytest.approx(100)


def test_tokenised_translation_gets_a_warning_in_the_workflow(corpus, folder, caplog):
    lines, translated = toy.sentences(120, 0), folder("translated")
    toy.write(translated / OUTPUT_FILE, lines)
    toy.write(translated / "speed.json", ["{}"])
    test = corpus("test", ["en", "de"], [[line, line] for line in lines])
    score_test(folder("scores"), test, "en", "de", translated)
    assert caplog.text.count("120 lines of the translation end in a tokenised full stop") == 1


def test_scores_equal_sacrebleus_command_line(tmp_path):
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


def test_unequal_counts_are_one_message(tmp_path):
    files = toy.write(tmp_path / "out", "ab"), toy.write(tmp_path / "ref", "abc")
    result = toy.stillhouse("score", files[0], "--ref", files[1], "--lang", "en")
    assert result.returncode == 1
    assert result.stderr.count("\n") == 1
    assert f"{files[1]} has 3, {files[0]} has 2" in result.stderr
    with pytest.raises(UserError, match="1 lines of output for 2"):
        Scorer("en", [["a", "b"]]).score("bleu", ["a"])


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
def test_tokeniser_follows_the_language(lang, tokeniser):
    assert f"tok:{tokeniser}" in Scorer(lang, [["a"]]).signature("bleu")


def test_checkpoints_are_picked_with_that_tokeniser_too(project):
    for file in (project / "data").glob("*.de"):
        file.rename(file.with_suffix(".zho"))
    toy.build(project, toy.one_system(toy.BRIEF) | {"pairs": ["en-zho"]})
    info = json.loads((project / "results/toy/en-zho/models/baseline/model.json").read_text())
    assert "tok:zh" in info["training"][0]["validation_signature"]


def test_table_scores_the_shipped_output_against_the_untouched_file(finished, models):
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
@pytest.mark.parametrize(("name", "letters"), [("A", "A"), ("B", "B"), ("all", "BA")])
def test_official_wmt22_scores(real_data, pair, name, letters):
    """Where two references tie, chrF takes the first, so their order is the official one too."""
    folder, lang = real_data / "wmt22", pair[3:]
    official = pd.read_csv(folder / "automatic-scores.tsv", sep="\t").query("pair == @pair")
    official = official.set_index(["system", "metric"]).score
    outputs = sorted(folder.glob(f"*.{pair}.hyp.*"))
    references = [folder / f"generaltest2022.{pair}.ref.{letter}.{lang}" for letter in letters]
    result = toy.stillhouse("score", *outputs, "--ref", *references, "--lang", lang, "--json")
    found = json.loads(result.stdout)
    assert len(found) == 5
    for output, scores in zip(outputs, found, strict=True):
        for metric in ("bleu", "chrf"):
            expected = official[output.name.split(".")[3], f"{metric}-{name}"]
            assert scores[metric] == pytest.approx(expected, abs=0.005)


texts = st.lists(st.text("ab c.,-1中🦉\u00a0", max_size=14), min_size=3, max_size=3)


@given(st.lists(texts, min_size=1, max_size=3), st.lists(texts, min_size=1, max_size=2))
def test_statistics_are_those_that_sacrebleu_counts(references, outputs):
    for name, metric in (("bleu", sacrebleu.BLEU()), ("chrf", sacrebleu.CHRF())):
        theirs = [metric._extract_corpus_statistics(output, references) for output in outputs]
        assert Scorer("en", references).statistics(name, outputs).tolist() == theirs
    theirs = [
        sacrebleu.BLEU(tokenize="zh")._extract_corpus_statistics(o, references) for o in outputs
    ]
    assert Scorer("zh", references).statistics("bleu", outputs).tolist() == theirs


few_words = st.lists(st.sampled_from("abcdE"), max_size=16).map(" ".join)


@given(few_words, st.lists(few_words, min_size=1, max_size=2))
def test_ter_is_sacrebleus(output, references):
    columns = [[line] for line in references]
    theirs = sacrebleu.TER()._extract_corpus_statistics([output], columns)
    assert Scorer("en", columns).statistics("ter", [[output]])[0].tolist() == theirs


@pytest.mark.parametrize("sentences", [(12, 12), (1, 60), (60, 1), (5, 16), (16, 9)])
def test_ter_is_sacrebleus_beyond_its_beam_and_its_limit_on_shifts(sentences):
    output, reference = (" ".join(toy.sentences(n, seed)) for seed, n in enumerate(sentences))
    theirs = sacrebleu.TER().corpus_score([output], [[reference]]).score
    assert Scorer("en", [[reference]]).score("ter", [output]) == theirs


def test_ter_of_real_output_is_sacrebleus(real_data):
    output = sorted((real_data / "wmt22").glob("*.en-zh.hyp.*"))[0].read_text().splitlines()[:150]
    reference = (real_data / "wmt22/generaltest2022.en-zh.ref.A.zh").read_text().splitlines()[:150]
    ter = sacrebleu.TER(normalized=True, asian_support=True)
    theirs = ter._extract_corpus_statistics(output, [reference])
    assert Scorer("zh", [reference]).statistics("ter", [output])[0].tolist() == theirs


def test_ter_of_a_very_long_line_takes_moments():
    reference = [f"w{number}" for number in range(2142)]
    output = list(reference)
    for place in range(0, 2100, 105):
        output.insert(place + 9, output.pop(place))
    started = time.process_time()
    found = Scorer("en", [[" ".join(reference)]]).statistics("ter", [[" ".join(output)]])
    assert found.tolist() == [[[20, 2142]]]
    assert time.process_time() - started < 8


def test_paired_test_agrees_with_sacrebleus_but_equal_outputs_do_not_differ(tmp_path):
    reference = toy.sentences(200, 0)
    texts = [toy.sentences(wrong, wrong) + reference[wrong:] for wrong in (60, 61, 90, 60)]
    files = [toy.write(tmp_path / f"out{n}", text) for n, text in enumerate(texts)]
    found = score_files(
        files, [toy.write(tmp_path / "ref", reference)], "en", ter=True, paired=True
    )
    metrics = {"bleu": sacrebleu.BLEU(), "chrf": sacrebleu.CHRF(), "ter": sacrebleu.TER()}
    _, theirs = PairedTest(list(zip("abcd", texts, strict=True)), metrics, [reference], "bs")()
    for metric, results in zip(metrics, list(theirs.values())[1:], strict=True):
        for figure, name in (("", "score"), ("_ci", "ci")):
            expected = [getattr(result, name) for result in results]
            assert [row[metric + figure] for row in found] == pytest.approx(expected, abs=0.01)
        ours = [row[f"{metric}_p"] for row in found[1:]]
        assert ours[:2] == pytest.approx([result.p_value for result in results[1:3]], abs=0.002)
        assert ours[1] < 0.05 < ours[0] < ours[2] == 1


def test_score_command_prints_intervals_and_p_values(tmp_path):
    files = [toy.write(tmp_path / f"{n}", toy.sentences(30, n)) for n in range(2)]
    printed = toy.stillhouse(
        "score", *files, "--ref", files[0], "--lang", "en", "--paired", "--ter"
    )
    assert printed.stdout.split()[:10] == "system BLEU ± p chrF ± p TER ± p".split()
    assert "0.001" in printed.stdout.splitlines()[3]
