"""`stillhouse compare`, on the toy experiment."""

import json
import shutil
from pathlib import Path

import pytest
import sacrebleu
import toy

from stillhouse.cli.main import main
from stillhouse.compare import sides
from stillhouse.text.lines import read_lines

MODELS = "results/toy/en-de/models"
SOURCES = toy.sentences(40, 2)
REFERENCES = list(map(toy.in_german, SOURCES))


@pytest.fixture
def compared(capsys):
    def run(*arguments):
        main(["compare", *map(str, arguments), "--json"])
        printed = capsys.readouterr()
        return json.loads(printed.out) | {"notes": printed.err}

    return run


def refusal(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(["compare", *map(str, arguments)])
    return str(stop.value)


def translations(system):
    return list(read_lines(Path(f"results/toy/en-de/translations/{system}/test.txt")))


@pytest.mark.parametrize("b", ["student", f"{MODELS}/student", "config.yaml:student"])
def test_stored_translations_are_scored_as_by_sacrebleu(here, compared, monkeypatch, b):
    monkeypatch.setattr(sides, "Translator", None)
    found = compared("teacher", b)
    assert (found["pair"], found["test"], found["lines"]) == ("en-de", "test", 40)
    for row, system in zip(found["scores"], ("teacher", "student"), strict=True):
        bleu = sacrebleu.corpus_bleu(translations(system), [REFERENCES]).score
        assert row["bleu"] == pytest.approx(bleu)
    assert found["settings"]["weights"] == ["float32", "int8"]
    assert "model.width" not in found["settings"]


def test_lines_are_ranked_by_their_change_in_chrf(here, compared, capsys):
    old, new = REFERENCES.copy(), REFERENCES.copy()
    old[2], old[5] = old[2] + " sonne", "falsch"
    new[9] = "kaputt"
    files = {name: toy.write(here / name, lines) for name, lines in {"o": old, "n": new}.items()}
    config = toy.config(systems={n: {"translations": str(f)} for n, f in files.items()})
    toy.save_config(here, config)
    toy.build(here, config, until="scores_table")

    found = compared("o", "n")
    assert [line["line"] for line in found["better"]] == [6, 3]
    assert found["identical"] == 37
    (worse,) = found["worse"]
    chrf = sacrebleu.sentence_chrf("kaputt", [REFERENCES[9]]).score
    assert worse.pop("chrf_change") == pytest.approx(chrf - 100)
    texts = {"source": SOURCES[9], "reference": REFERENCES[9], "a": old[9], "b": "kaputt"}
    assert worse == {"line": 10, **texts}

    main(["compare", "o", "n", "--lines", "1"])
    text = capsys.readouterr().out
    assert "Line 6 is better" in text and "Line 10 is worse" in text and "Line 3" not in text
    assert "not significant" in text
    assert "has no model" in refusal("o", "n", "--source", "data/test.en", "--ref", "data/test.de")


def test_model_does_not_differ_from_itself(here, compared):
    found = compared("student", f"{MODELS}/student")
    assert (found["settings"], found["identical"], found["scores"][1]["bleu_p"]) == ({}, 40, 1)


def test_folders_need_no_project(models, tmp_path, monkeypatch, compared):
    monkeypatch.chdir(tmp_path)
    both = models / "baseline", models / "student"
    assert "--source and --ref" in refusal(*both)
    source = toy.write(tmp_path / "a.en", toy.sentences(9, 77))
    reference = toy.write(tmp_path / "a.de", map(toy.in_german, toy.sentences(9, 77)))
    found = compared(*both, "--source", source, "--ref", reference)
    assert found["lines"] == 9 and found["scores"][0]["bleu"] > 50
    toy.write(reference, ["eins"])
    assert "a.en has 9" in refusal(*both, "--source", source, "--ref", reference)


def test_changed_model_is_translated_again(here, compared):
    info = shutil.copytree(here / MODELS / "student", here / "edited") / "model.json"
    info.write_text(json.dumps(json.loads(info.read_text()) | {"beam": 2}))
    found = compared("student", "edited")
    assert found["settings"] == {"beam": [1, 2]}
    assert "student: using the stored" in found["notes"] and "edited: translating" in found["notes"]


def test_system_of_another_experiment_is_tested_on_the_first_ones_set(here, compared):
    tests = {"test": {"path": "data/valid.{lang}"}}
    systems = {"old": {"pretrained": f"{MODELS}/baseline", "beam": 2}}
    other = toy.config(name="other", tests=tests, systems=systems)
    (here / "other.json").write_text(json.dumps(other))
    toy.build(here, other, until="scores_table")
    found = compared("baseline", "other.json:old")
    assert found["settings"]["beam"] == [4, 2]
    assert "other does not hold out the lines of test" in found["notes"]
    assert "other.json:old: translating" in found["notes"]


def test_system_that_the_config_has_changed_is_refused(here):
    config = toy.config()
    config["systems"]["student"]["training"]["rate"] = 0.001
    toy.save_config(here, config)
    assert f"`stillhouse run` first, or give the earlier model's folder, {MODELS}/student" in (
        refusal("teacher", "student")
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("teacher studnet", "choose from baseline, teacher, student"),
        ("teacher no/where", "no/where is not a Stillhouse model folder"),
        ("teacher absent.yaml:student", "absent.yaml"),
        ("teacher student --test other", "choose from test"),
        ("teacher student --pair de-en", "teacher has no model for de-en"),
        (f"teacher {MODELS}/student --pair en-fr", "translates en-de, not en-fr"),
        ("teacher student --source data/test.en", "--source and --ref together"),
    ],
)
def test_mistake_is_named(here, arguments, message):
    assert message in refusal(*arguments.split())


def test_settings_name_the_data_and_a_folder_without_its_origin_still_compares(here, compared):
    found = compared("baseline", f"{MODELS}/teacher")
    assert found["settings"]["data"] == [["real"], ["real", "mono, back-translated by baseline"]]
    assert not [name for name in found["settings"] if name.startswith(("systems.", "corpora."))]
    (here / MODELS / "teacher/origin.json").unlink()
    assert set(compared("baseline", f"{MODELS}/teacher")["settings"]) >= {"training lines"}
