"""Models made elsewhere, as rows in the table and as teachers."""

import json
import sys
from unittest import mock

import hub
import pandas as pd
import pytest
import torch
import toy
import transformers

import stillhouse.plugins  # noqa: F401
from stillhouse.decode.translator import Translator
from stillhouse.errors import UserError
from stillhouse.export.adopt import adopt_fairseq, adopt_hub, code_for
from stillhouse.model.folder import read_model_info
from stillhouse.subwords.vocabulary import Vocabulary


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


def call(tool, arguments):
    with mock.patch.object(sys, "argv", ["fairseq", *arguments.split()]):
        tool.cli_main()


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


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore:.*weight_norm:FutureWarning")
@pytest.mark.parametrize(
    ("flags", "updates"),
    [
        ("--arch transformer", 200),
        ("--arch transformer --encoder-learned-pos --decoder-learned-pos", 1),  # it loops
        ("--arch fconv --encoder-layers [(32,3)] --decoder-layers [(32,3)]", 1),  # on fairseq
    ],
)
def test_model_with_few_positions_reads_all_of_a_long_line(project, models, folder, flags, updates):
    from fairseq_cli import preprocess, train

    old, subwords, out = project / "old", models / "teacher/spm.model", folder("adopted")
    for lang in ("en", "de"):
        lines = (project / f"data/train.{lang}").read_text().splitlines()
        toy.write(project / f"train.{lang}", map(" ".join, Vocabulary(subwords).encode(lines)))
    texts = f"--trainpref {project}/train --validpref {project}/train"
    call(preprocess, f"-s en -t de {texts} --destdir {old}")
    small = "--encoder-ffn-embed-dim 32 --decoder-ffn-embed-dim 32" * ("transformer" in flags)
    few = "--max-source-positions 11 --max-target-positions 11"
    quick = "--cpu --num-workers 0 --max-tokens 512 --no-progress-bar --no-epoch-checkpoints"
    budget = f"--optimizer adam --lr 0.005 --max-update {updates} --disable-validation --dropout 0"
    call(train, f"{old} {SIZES} {flags} {small} {few} {quick} {budget} --save-dir {old}")
    dictionaries = [old / "dict.en.txt", old / "dict.de.txt"]
    adopt_fairseq(out, old / "checkpoint_last.pt", subwords, dictionaries, "en", "de", None)

    words = toy.ENGLISH * 10
    (found,) = Translator(out).translate([" ".join(words)])
    if updates > 1:
        assert all(found.split().count(german) >= 5 for german in toy.GERMAN)
    assert len(found.split()) >= len(words) / 8


def test_hub_model_with_few_positions_survives_a_loop(models, folder):
    model, out, subwords = folder("marian"), folder("adopted"), models / "teacher/spm.model"
    pieces = [piece for piece in Vocabulary(subwords).pieces if piece != "<pad>"] + [">>", "<pad>"]
    (model / "vocab.json").write_text(json.dumps({piece: n for n, piece in enumerate(pieces)}))
    files = map(str, (subwords, subwords, model / "vocab.json"))
    transformers.MarianTokenizer(*files, source_lang="en", target_lang="de").save_pretrained(model)
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 16}
    config = transformers.MarianConfig(
        vocab_size=len(pieces),
        d_model=16,
        max_position_embeddings=24,
        pad_token_id=len(pieces) - 1,
        decoder_start_token_id=len(pieces) - 1,
        **{f"{side}_{key}": size for side in ("encoder", "decoder") for key, size in sizes.items()},
    )
    marian = transformers.MarianMTModel(config)
    marian.final_logits_bias[0, pieces.index("▁hund")] = 100
    marian.save_pretrained(model)
    adopt_hub(out, model, "en", "de", 1)
    (found,) = Translator(out).translations([" ".join(toy.ENGLISH * 10)])
    assert (set(found.text.split()), found.finished) == ({"hund"}, False)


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
    assert code_for(lang, codes) == expected
