"""A stock fairseq recipe as a system, and fairseq's checkpoints as starting points."""

import shutil
import subprocess
import sys
from argparse import Namespace
from unittest import mock

import pandas as pd
import pytest
import torch
import toy
from training import Killed

import stillhouse.plugins  # noqa: F401
from stillhouse.decode.translator import Translator
from stillhouse.errors import UserError
from stillhouse.model.folder import read_model_info
from stillhouse.runtime.hardware import Compute, child_environment
from stillhouse.subwords.ids import read_ids
from stillhouse.subwords.vocabulary import Vocabulary
from stillhouse.train import fairseq_loop

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")

SIZES = "--encoder-layers 1 --decoder-layers 1 --encoder-embed-dim 32 --decoder-embed-dim 32"
TRANSFORMER = f"--arch transformer {SIZES} --encoder-ffn-embed-dim 32 --decoder-ffn-embed-dim 32"
ADAM = """--optimizer adam --adam-betas '(0.9, 0.98)' --lr 0.01 --lr-scheduler inverse_sqrt \\
    --warmup-updates 30 --max-tokens 512"""
LINES = toy.sentences(40, 2)


def settings(**systems):
    corpora = toy.config()["corpora"]
    return toy.config(systems=systems, corpora=corpora, clean={"language_id": "none"})


def recipe(flags, data="real", **more):
    return {"fairseq": flags, "data": data, **more}


def model(project, name):
    return project / "results/toy/en-de/models" / name


def weights(folder):
    return torch.load(folder / "checkpoint.pt")["model"]


def translations(folder):
    return Translator(folder, beam=1).translate(LINES)


def agreement(one, other):
    return sum(a == b for a, b in zip(translations(one), translations(other), strict=True))


def call(tool, arguments):
    with mock.patch.object(sys, "argv", ["fairseq", *arguments]):
        tool.cli_main()


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    """A project that has trained a recipe, pasted with the flags of fairseq's own example."""
    project = tmp_path_factory.mktemp("paper")
    toy.write_data(project)
    flags = f"""CUDA_VISIBLE_DEVICES=0 fairseq-train \\
        {TRANSFORMER} --share-decoder-input-output-embed --dropout 0 {ADAM} \\
        --encoder-learned-pos --criterion label_smoothed_cross_entropy --label-smoothing 0.1 \\
        --eval-bleu --eval-bleu-args '{{"beam": 5}}' --eval-bleu-detok moses --fp16 \\
        --eval-bleu-remove-bpe --best-checkpoint-metric bleu --maximize-best-checkpoint-metric \\
        --max-update 300 --validate-interval 4 --keep-last-epochs 5"""
    fast = {"weights": "paper", "export": "int8", "shortlist": True}
    toy.build(project, settings(paper=recipe(flags), fast=fast))
    return project


def test_recipe_has_a_row_a_record_and_an_export(paper):
    scores = pd.read_csv(paper / "results/toy/scores.tsv", sep="\t").set_index("system")
    assert (scores.bleu[["paper", "fast"]] > 50).all()
    assert agreement(model(paper, "fast"), model(paper, "paper")) >= len(LINES) - 3
    assert set(scores.engine[["paper", "fast"]]) == {"ctranslate2"}
    (record,) = read_model_info(model(paper, "paper")).training
    assert (record["model"]["arch"], record["compute"]["updates"]) == ("transformer", 300)
    learnt = [
        each
        for name, each in weights(model(paper, "paper")).items()
        if name.endswith((".weight", ".bias"))
    ]
    assert record["parameters"] == sum({each.data_ptr(): each.numel() for each in learnt}.values())
    assert record["training_loss"][-1][1] < record["training_loss"][0][1] / 2
    assert read_model_info(model(paper, "fast")).weights == "int8"


def test_weights_equal_those_of_fairseq_on_its_own(project):
    from fairseq_cli import preprocess, train

    flags = f"{TRANSFORMER} --share-all-embeddings --optimizer adam --lr 0.01 --max-tokens 512"
    flags += " --max-update 30 --seed 7 --disable-validation"
    toy.build(project, settings(paper=recipe(flags)))
    ours, work = model(project, "paper"), project / "results/toy/work"
    pieces = Vocabulary(ours / "spm.model").pieces
    for lang in ("en", "de"):
        lines = read_ids(toy.only(work, "binarise/*real*"), lang)
        toy.write(
            project / f"train.{lang}", (" ".join(pieces[n] for n in ids[:-1]) for ids in lines)
        )
    texts = f"--trainpref {project}/train --validpref {project}/train --destdir {project}/bin"
    call(preprocess, f"-s en -t de --joined-dictionary {texts}".split())
    call(train, f"{project}/bin {flags} --cpu --num-workers 0 --save-dir {project}/bin".split())
    assert (ours / "dict.en.txt").read_text() == (project / "bin/dict.en.txt").read_text()
    theirs = torch.load(project / "bin/checkpoint_last.pt")["model"]
    learnt = {name: each for name, each in theirs.items() if not name.endswith("_float_tensor")}
    torch.testing.assert_close(
        {name: weights(ours)[name] for name in learnt}, learnt, atol=0, rtol=0
    )


def test_killed_run_resumes_to_the_same_end_and_keeps_its_patience(project, folder, monkeypatch):
    from fairseq_cli import train

    flags = f"{TRANSFORMER} {ADAM} --patience 3 --validate-interval-updates 2"
    config, validate, updates = settings(paper=recipe(flags)), train.validate, []

    def stalling(cfg, trainer, *arguments):
        validate(cfg, trainer, *arguments)
        updates.append(trainer.get_num_updates())
        if updates == [2, 4, 6, 8, 10]:
            raise Killed
        return [1.0 if updates[-1] == 6 else 2.0 + 1 / updates[-1]]

    monkeypatch.setattr(train, "validate", stalling)
    monkeypatch.setattr(fairseq_loop.GreedyBleu, "score", lambda *_: 0.0)
    with pytest.raises(Killed):
        toy.build(project, config, until="package")
    newest = toy.checkpoints(project)[-1]
    newest.write_bytes(newest.read_bytes()[:1000])
    toy.build(project, config, until="package")
    assert updates[5:] == [8, 10, 12]

    toy.write_data(unbroken := folder("unbroken"))
    toy.build(unbroken, config, until="package")
    one, other = (
        weights(toy.only(each, "results/toy/work/train/*")) for each in (project, unbroken)
    )
    torch.testing.assert_close(one, other, atol=0, rtol=0)


def test_two_ranks_share_the_batch(project):
    flags = f"{TRANSFORMER} {ADAM} --update-freq 2 --max-epoch 1"
    toy.build(project, settings(paper=recipe(flags)), Compute(processes=2), until="package")
    (record,) = read_model_info(toy.only(project, "results/toy/work/train/*")).training
    compute = record["compute"]
    assert compute["processes"] == 2
    assert 700 < compute["target_tokens"] / compute["updates"] <= 1024


@pytest.mark.parametrize(
    ("paper_has", "world", "expected"),
    [
        ((1, 1), 1, (1, 4096)),
        ((8, 1), 4, (2, 4096)),
        ((2, 8), 1, (16, 4096)),
        ((1, 1), 4, (1, 1024)),
    ],
)
def test_update_keeps_its_size_on_any_devices(paper_has, world, expected):
    passes, devices = paper_has
    args = Namespace(
        update_freq=[passes], distributed_world_size=devices, max_tokens=4096, batch_size=None
    )
    fairseq_loop.share_batch(args, world)
    assert (args.update_freq[0], args.max_tokens) == expected


def test_synthetic_text_is_tagged_and_drawn_anew_each_epoch(project, models, monkeypatch):
    from fairseq.trainer import Trainer

    seen, step = [], Trainer.train_step

    def noting(trainer, samples):
        seen.extend(map(trainer.task.src_dict.string, samples[0]["net_input"]["src_tokens"]))
        return step(trainer, samples)

    monkeypatch.setattr(Trainer, "train_step", noting)
    data = ["real", {"forward": "mono", "with": "old", "ratio": 0.05}]
    toy.write(project / "data/mono.en", (f"zebra {line}" for line in toy.sentences(200, 10)))
    paper = recipe(f"{TRANSFORMER} {ADAM} --max-epoch 2 --max-tokens 4096", data)
    old = {"pretrained": str(models / "student"), "scored": False}
    toy.build(project, settings(old=old, paper=paper), until="translate")
    (record,) = read_model_info(toy.only(project, "results/toy/work/train/*")).training
    synthetic = {line.replace("<pad> ", "") for line in seen if "zebra" in line}
    assert len(synthetic) == 2 * record["data"][1]["drawn_each_epoch"] > 100


@pytest.mark.parametrize(
    "flags",
    [
        f"--arch lstm {SIZES} --decoder-out-embed-dim 32",
        f"{TRANSFORMER.replace('transformer', 'cmlm_transformer')} --task translation_lev "
        "--criterion nat_loss --noise random_mask",
    ],
)
def test_other_architectures_run_on_fairseq(project, flags):
    paper = recipe(f"{flags} {ADAM} --max-update 40 --dropout 0 --validate-interval 9")
    toy.build(project, settings(paper=paper), until="translate")
    folder = toy.only(project, "results/toy/work/package/*")
    assert read_model_info(folder).engine == "fairseq"
    words = " ".join(translations(folder)).split()
    assert len(words) >= len(LINES)
    assert set(words) <= {*toy.GERMAN, "."}


@pytest.mark.parametrize(
    "flags",
    [
        "--arch bart_base",
        "--arch nacrf_transformer --task translation_lev --criterion nat_loss --noise full_mask "
        "--apply-bert-init --crf-beam-approx 4",
    ],
)
def test_any_architecture_goes_on_from_its_own_weights(project, flags):
    toy.write(project / "data/valid.en", LINES[:1])
    toy.write(project / "data/valid.de", map(toy.in_german, LINES[:1]))
    heads = "--encoder-attention-heads 2 --decoder-attention-heads 2"
    first = recipe(f"{TRANSFORMER} {flags} {heads} {ADAM} --max-update 1", scored=False)
    second = recipe("--max-update 1 --lr 0 --max-tokens 256 --seed 5", init="first")
    toy.build(project, settings(first=first, second=second), until="package")
    one, other = map(weights, project.glob("results/toy/work/train/*"))
    learnt = [name for name in one if name.endswith(".weight")]
    assert {torch.equal(one[name], other[name]) for name in learnt} == {True}


def test_one_recipe_learns_both_directions(project):
    flags = f"{TRANSFORMER} {ADAM} --max-update 150 --dropout 0 --validate-interval 9"
    paper = recipe(flags, pairs=["en-de", "de-en"])
    toy.build(project, settings(paper=paper) | {"pairs": ["de-en"]}, until="translate")
    words = Translator(toy.only(project, "results/toy/work/package/*")).translate(["hund rot ."])
    assert set() < set(words[0].split()) - {"."} <= set(toy.ENGLISH)


@pytest.fixture
def theirs(paper, project):
    """The recipe's checkpoint as a user of fairseq would have it."""
    (project / "theirs").mkdir()
    for name in ("dict.en.txt", "dict.de.txt", "spm.model"):
        shutil.copy(model(paper, "paper") / name, project / "theirs")
    return shutil.copy(model(paper, "paper") / "checkpoint.pt", project / "theirs/best.pt")


@pytest.mark.parametrize("start", ["checkpoint", "paper", "fast"])
def test_model_that_goes_on_translates_as_the_old_one(paper, project, theirs, start):
    old = {
        "pretrained": str(theirs if start == "checkpoint" else model(paper, start)),
        "scored": False,
    }
    new = recipe("--max-update 2 --lr 0.0002", init="old")
    small = {"weights": "old", "export": "int8", "shortlist": start == "checkpoint"}
    toy.build(project, settings(old=old, new=new, small=small))
    for name in ("new", "small"):
        assert agreement(model(project, name), model(paper, "paper")) >= len(LINES) - 3


def test_checkpoint_teaches_word_by_word(project, theirs):
    """The targets are in reverse, so only the teacher can have taught the right order."""
    lines = [toy.in_german(line).split() for line in toy.sentences(1500, 0)]
    toy.write(project / "data/train.de", (" ".join([*line[-2::-1], "."]) for line in lines))
    new = toy.system(["real"], toy.LEARNS | {"validate_every": 150}, robust=False)
    old = {"pretrained": str(theirs), "scored": False}
    toy.build(project, settings(old=old, new=new | {"teacher": {"with": "old", "weight": 1}}))
    found = translations(model(project, "new"))
    firsts = [
        a.split()[0] == toy.in_german(b).split()[0] for a, b in zip(found, LINES, strict=True)
    ]
    assert sum(firsts) >= 0.8 * len(LINES)


def test_checkpoint_with_the_wrong_files_is_refused(project, theirs):
    config, file = settings(old={"pretrained": str(theirs)}), project / "theirs/dict.de.txt"
    entries = file.read_text().splitlines()
    toy.write(file, entries[:-1])
    with pytest.raises(UserError, match="give the dictionary that it was trained with"):
        toy.build(project, config)
    toy.write(file, (line.replace("▁", "").replace(" ", "@@ ") for line in entries))
    with pytest.raises(UserError, match="no pieces of the SentencePiece model"):
        toy.build(project, config)


def test_checkpoint_whose_settings_hold_code_is_refused(project, theirs):
    state = torch.load(theirs)
    state["cfg"]["model"].adaptive_softmax_cutoff = "[len('four')]"
    torch.save(state, theirs)
    config = settings(old={"pretrained": str(theirs)}, new={"init": "old", "data": "real"})
    with pytest.raises(UserError, match="has code in its setting adaptive_softmax_cutoff"):
        toy.graph_of(project, config)


GOOD = f"{TRANSFORMER} {ADAM}"


@pytest.mark.parametrize(
    ("system", "message"),
    [
        (
            recipe(f"fairseq-train data-bin/iwslt {GOOD}"),
            "remove data-bin/iwslt, as the text comes",
        ),
        (recipe(f"{GOOD} --save-dir=x"), "remove --save-dir, as checkpoints are kept in the store"),
        (recipe(f"{GOOD} -s de"), "remove -s, as the languages come from `pairs`"),
        (recipe(f"{GOOD} --distributed-port 1"), "the devices come from `hardware`"),
        (recipe(f"{GOOD} --droput 0.3"), r"--droput is not a flag.*did you mean --dropout\?"),
        (recipe(f"{GOOD} --dropout much"), "--dropout: invalid float value: 'much'"),
        (recipe(f"{GOOD} --arch transformer_iwslt"), "did you mean transformer_iwslt_de_en"),
        (recipe(f"{GOOD} --arch transformer_lm"), "not a flag|does not translate"),
        (recipe(f"{GOOD} --arch cmlm_transformer"), "needs --task translation_lev"),
        (recipe(f"{GOOD} --encoder-attention-heads 5"), "divisible by num_heads"),
        (
            recipe(f"{GOOD} --share-all-embeddings --decoder-embed-dim 64"),
            "requires --encoder-embed",
        ),
        (recipe(f"{GOOD} --adam-betas 'x"), "quotation mark"),
        (recipe(f"{GOOD} --disable-validation"), "it would never stop"),
        (recipe(f"{GOOD} --dropout 1.5"), "--dropout must be from 0 to 1"),
        (recipe(f"{GOOD} --update-freq 0"), "--update-freq must be at least 1"),
        (recipe(f"{GOOD} --criterion ctc"), "--criterion label_smoothed_cross_entropy or"),
        (recipe(f"{GOOD} --lr-scheduler polynomial_decay"), "they need --total-num-update"),
        (recipe(ADAM), "name the architecture"),
        (recipe({"arch": "transformer", "max_tokens": 512}), "name the optimiser"),
        (recipe(GOOD, model="tiny"), "paper.model: a stock fairseq model takes its settings"),
        (recipe(GOOD, [{"denoise": "mono"}]), "trains on pairs"),
        (
            recipe(f"{GOOD} --cross-self-attention", export="int8"),
            "CTranslate2 cannot run --cross-self",
        ),
        (
            recipe(f"{GOOD} --encoder-attention-heads 2", shortlist=True),
            "differ in attention_heads",
        ),
        (recipe("--encoder-layers 2", init="base"), "change the shape of base"),
        (toy.system(["real"], init="base"), "remove `model` to go on from it"),
        (recipe("--lr 0.1", init="ours"), "ours is a Stillhouse model"),
    ],
)
def test_wrong_recipe_is_refused_before_any_job(project, system, message):
    with pytest.raises(UserError, match=message):
        toy.graph_of(project, settings(base=recipe(GOOD), ours=toy.system(["real"]), paper=system))


def test_checking_a_recipe_leaves_the_logging_of_a_run_alone():
    code = "import logging, stillhouse.config.fairseq_parser; assert not logging.root.handlers"
    subprocess.run([sys.executable, "-c", code], env=child_environment(), check=True)


def test_checked_recipe_is_read_again_without_fairseq(project):
    config = settings(paper=recipe({"arch": "lstm", "optimizer": "nag", "max-tokens": 300}))
    toy.graph_of(project, config)
    code = f"import toy, sys; toy.graph_of('.', {config!r}); sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], cwd=project, env=child_environment(), check=True)
