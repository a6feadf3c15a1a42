"""Models made elsewhere, as rows in the table and as teachers."""

import sys
from unittest import mock

import hub
import pandas as pd
import pytest
import torch
import toy

import stillhouse.plugins  # noqa: F401
from stillhouse.decode.translator import Translator
from stillhouse.errors import UserError
from stillhouse.model.adopt import _code_for
from stillhouse.model.folder import read_model_info


def compare(folder, pretrained, **changes):
    config = toy.config(systems={"old": {"pretrained": pretrained}}, **changes)
    toy.build(folder, config)
    return pd.read_csv(folder / "results/toy/scores.tsv", sep="\t").iloc[-1]


def test_model_folder_is_a_row_and_a_teacher(project, models):
    student = toy.system([{"distill": "real", "with": "old"}])
    systems = {"old": {"pretrained": {"en-de": str(models / "student")}}, "student": student}
    computed = toy.build(project, toy.config(systems=systems))
    assert [job.name for job in computed if job.rule == "train"] == ["en-de.student"]
    assert (pd.read_csv(project / "results/toy/scores.tsv", sep="\t").bleu[1:] > 80).all()


def test_wrong_direction_is_refused(project, models):
    with pytest.raises(UserError, match="translates en-de, not de-en"):
        compare(project, str(models / "student"), pairs=["de-en"])


def test_own_checkpoint_is_adopted(project, models):
    assert compare(project, str(models / "teacher/checkpoint.pt")).bleu > 80


SIZES = "--encoder-layers 1 --decoder-layers 1 --encoder-embed-dim 32 --decoder-embed-dim 32"


@pytest.mark.filterwarnings("ignore::UserWarning")  # fairseq's own tools, about Hydra
@pytest.mark.parametrize(
    ("flags", "engine"),
    [
        ("--arch transformer --encoder-ffn-embed-dim 32 --decoder-ffn-embed-dim 32", "ctranslate2"),
        ("--arch lstm --decoder-out-embed-dim 32", "fairseq"),
    ],
)
def test_stock_fairseq_checkpoint_translates_as_in_fairseq(project, models, flags, engine, capsys):
    from fairseq_cli import generate, preprocess, train

    from stillhouse.subwords.vocabulary import Vocabulary

    def call(tool, arguments):
        with mock.patch.object(sys, "argv", ["fairseq", *arguments.split()]):
            tool.cli_main()

    old, vocabulary = project / "old", Vocabulary(models / "teacher/spm.model")
    for name in ("train.en", "train.de", "test.en", "test.de"):
        encoded = vocabulary.encode((project / "data" / name).read_text().splitlines())
        toy.write(project / name, map(" ".join, encoded))
    held_out = f"--validpref {project}/test --testpref {project}/test"
    call(preprocess, f"-s en -t de --trainpref {project}/train {held_out} --destdir {old}")
    quick = "--cpu --num-workers 0 --max-tokens 512 --no-progress-bar"
    budget = "--optimizer adam --lr 0.005 --max-update 80 --disable-validation --dropout 0"
    call(train, f"{old} {flags} {SIZES} {quick} {budget} --save-dir {old} --no-epoch-checkpoints")
    call(generate, f"{old} --path {old}/checkpoint_last.pt --beam 1 {quick} --results-path {old}")
    printed = [row.split("\t") for row in (old / "generate-test.txt").read_text().split("\n")]
    rows = sorted((int(row[0][2:]), row[2].split()) for row in printed if row[0].startswith("H-"))
    (old / "spm.model").write_bytes((models / "teacher/spm.model").read_bytes())

    assert compare(project, "old/checkpoint_last.pt").engine == engine
    adopted = Translator(project / "results/toy/en-de/models/old", beam=1, int8=False)
    assert adopted.translate(toy.sentences(40, 2)) == vocabulary.decode([row for _, row in rows])


def test_checkpoint_with_code_in_it_is_refused(project, models):
    for name in ("spm.model", "dict.txt"):
        (project / name).write_bytes((models / "teacher" / name).read_bytes())
    torch.save({"model": UserError()}, project / "foreign.pt")
    with pytest.raises(UserError, match=r"not a checkpoint of plain weights.*UserError"):
        compare(project, "foreign.pt")


def test_hub_model_with_its_own_subwords_teaches_a_student(project):
    hub.require_model("google-t5/t5-small")
    toy.write(project / "data/test.en", ["The house is wonderful."])
    toy.write(project / "data/test.de", ["Das Haus ist wunderbar."])
    student = toy.system([{"distill": "mono", "with": "t5", "lines": 20, "beam": 1}], toy.BRIEF)
    systems = {"t5": {"pretrained": "google-t5/t5-small"}, "student": student}
    toy.build(project, toy.config(systems=systems))
    results = project / "results/toy/en-de"
    assert (results / "translations/t5/test.txt").read_text() == "Das Haus ist wunderbar.\n"
    assert read_model_info(results / "models/student").training[0]["data"][0]["pairs"] >= 15


@pytest.mark.parametrize(
    ("lang", "codes", "expected"),
    [
        ("de", ["</s>", "eng_Latn", "deu_Latn"], "deu_Latn"),
        ("zh", ["zho_Hant", "zho_Hans"], "zho_Hans"),
        ("zh-TW", ["zho_Hans", "zho_Hant"], "zho_Hant"),
        ("de", ["__en__", "__de__"], "__de__"),
        ("de", ["en_XX", "de_DE"], "de_DE"),
        ("fr", [">>spa<<", ">>fra<<"], ">>fra<<"),
    ],
)
def test_language_codes_of_multilingual_models(lang, codes, expected):
    assert _code_for(lang, codes) == expected
