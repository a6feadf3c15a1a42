"""The user's own SentencePiece model, and a plain CTranslate2 folder."""

import json
import shutil

import pandas as pd
import pytest
import toy
from hypothesis import given
from hypothesis import strategies as st
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from stillhouse.decode.translator import Translator
from stillhouse.errors import UserError
from stillhouse.export.ctranslate2_folder import adopt_ctranslate2
from stillhouse.guards import marks
from stillhouse.subwords.given import import_subwords
from stillhouse.subwords.vocabulary import Vocabulary

LINES = toy.sentences(40, 2)
GERMAN = list(map(toy.in_german, LINES))


def learn(path, lines, **options):
    """Learn a model with spm_train's defaults: other special ids, NFKC, no bytes and no tags."""
    with path.open("wb") as file:
        SentencePieceTrainer.train(
            sentence_iterator=iter(lines),
            model_writer=file,
            **{"vocab_size": 90, "hard_vocab_limit": False, "minloglevel": 2, **options},
        )
    return path


@pytest.fixture(
    scope="module",
    params=[
        {},
        {"model_type": "bpe", "unk_id": 3, "bos_id": -1, "eos_id": 0, "unk_piece": "[UNK]"},
        {"byte_fallback": True, "vocab_size": 350, "user_defined_symbols": ["<2de>", "<sep>"]},
    ],
    ids=["unigram", "bpe", "bytes"],
)
def imported(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("given")
    theirs = learn(folder / "theirs.model", LINES + GERMAN, **request.param)
    import_subwords(folder, theirs, ["de", "en"])
    return SentencePieceProcessor(model_file=str(theirs)), Vocabulary(folder / "spm.model")


@given(line=st.text("".join(sorted(set("".join(LINES + GERMAN))))))
def test_imported_subwords_cut_text_as_the_original(imported, line):
    theirs, ours = imported
    assert ours.encode([line]) == [theirs.encode(line, out_type=str)]


def test_imported_subwords_gain_tags_bytes_and_stand_ins(imported):
    _, ours = imported
    assert ours.pieces[:7] == ["<s>", "<pad>", "</s>", "<unk>", "<bt>", "<2de>", "<2en>"]
    line = f"red 🦉 {marks.ALL[0]} dog <bt> {marks.ALL[-1]}"
    assert ours.decode(ours.encode([line])) == [line]
    assert min(ours.ids([line])[0]) > 6


def test_system_trains_with_the_users_subwords(project):
    theirs = learn(project / "own.model", LINES + GERMAN, vocab_size=120, model_type="bpe")
    config = toy.one_system(robust=True) | {"subwords": {"model": "own.model"}}
    toy.build(project, config)
    folder = project / "results/toy/en-de/models/baseline"
    cut = SentencePieceProcessor(model_file=str(theirs)).encode(LINES, out_type=str)
    assert Vocabulary(folder / "spm.model").encode(LINES) == cut
    assert pd.read_csv(project / "results/toy/scores.tsv", sep="\t").bleu.iloc[-1] > 50

    theirs.write_text("<unk>\t0\n")
    with pytest.raises(UserError, match=r"own\.model is not a SentencePiece model"):
        toy.build(project, config)


@pytest.fixture
def plain(models, project):
    """A folder with only what CTranslate2's converters write, and a SentencePiece model."""
    (project / "plain").mkdir()
    for name in ("model.bin", "config.json", "shared_vocabulary.json"):
        shutil.copy(models / "teacher" / name, project / "plain")
    shutil.copy(models / "teacher/spm.model", project / "plain/sentencepiece.model")
    return project / "plain"


def test_ctranslate2_folder_is_a_row_and_a_teacher(project, models, plain):
    student = toy.system([{"distill": "mono", "with": "plain"}], toy.BRIEF)
    toy.build(project, toy.config(systems={"plain": {"pretrained": "plain"}, "student": student}))
    found = (project / "results/toy/en-de/translations/plain/test.txt").read_text().splitlines()
    assert found == Translator(models / "teacher").translate(LINES)
    record = json.loads((project / "results/toy/en-de/models/student/model.json").read_text())
    assert record["training"][0]["data"][0]["pairs"] > 200


def test_each_side_may_have_its_own_subwords(models, plain, folder):
    """As in an OPUS-MT model from Transformers, which leaves the source's end to the caller."""
    (plain / "sentencepiece.model").unlink()
    for name, lines in {"source.spm": LINES, "target.spm": GERMAN}.items():
        learn(plain / name, lines, model_type="word")
    config = json.loads((plain / "config.json").read_text()) | {"add_source_eos": False}
    (plain / "config.json").write_text(json.dumps(config))
    adopt_ctranslate2(out := folder("adopted"), plain, "en", "de", None)
    assert Translator(out).translate(LINES) == Translator(models / "teacher").translate(LINES)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda plain: (plain / "sentencepiece.model").unlink(), "needs one SentencePiece model"),
        (lambda plain: learn(plain / "sentencepiece.model", ["один два"]), "few pieces match"),
        (
            lambda plain: (plain / "model.bin").write_text("x"),
            "not a CTranslate2 translation model",
        ),
        (
            lambda plain: (plain / "shared_vocabulary.json").unlink(),
            "not a CTranslate2 translation",
        ),
    ],
    ids=["no subwords", "other subwords", "no weights", "no vocabulary"],
)
def test_unusable_ctranslate2_folder_says_why(plain, folder, damage, message):
    damage(plain)
    with pytest.raises(UserError, match=message):
        adopt_ctranslate2(folder("adopted"), plain, "en", "de", None)
