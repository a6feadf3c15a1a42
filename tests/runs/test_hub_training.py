"""Fine-tuning a Hugging Face model, and features from one. The models are tiny and made here."""

import shutil

import pytest
import torch
import toy
import transformers

from benchmarks.hub_models import write_bert, write_t5
from stillhouse.decode.translator import Translator
from stillhouse.errors import UserError
from stillhouse.plugins.hub_states import HubStates
from stillhouse.subwords.vocabulary import EOS, PAD, Vocabulary

WORDS = toy.ENGLISH + toy.GERMAN


@pytest.fixture
def bert(project):
    return write_bert(project / "bert", WORDS)


def test_each_of_our_pieces_gets_the_state_of_the_word_that_it_is_in(bert, models):
    vocabulary, line = Vocabulary(models / "teacher/spm.model"), "old xyz dog ."
    (ids,) = vocabulary.ids([line])
    found = HubStates(bert, vocabulary)(torch.tensor([[*ids, EOS, PAD]]))[0].float()
    words = transformers.AutoTokenizer.from_pretrained(bert)(line, return_tensors="pt")
    theirs = transformers.AutoModel.from_pretrained(bert)(**words).last_hidden_state[0]
    assert len(found) - 2 == len(ids) > 5
    torch.testing.assert_close(found[[0, -5, -4, -3]], theirs[:4], atol=0.01, rtol=0.01)


def test_model_with_hub_features_carries_its_encoder(project, bert):
    toy.build(project, toy.one_system(features={"hub": "./bert", "layer": 1}))
    folder = shutil.copytree(project / "results/toy/en-de/models/baseline", project / "moved")
    shutil.rmtree(bert)
    shutil.rmtree(project / "results")
    assert transformers.AutoConfig.from_pretrained(folder / "encoder").num_hidden_layers == 1
    assert Translator(folder).translate(["old cat sleeps ."]) == ["alt katze schläft ."]


def test_layer_that_the_encoder_lacks_is_named(project, bert):
    with pytest.raises(UserError, match="it has only 2 layers"):
        toy.build(project, toy.one_system(features={"hub": "./bert", "layer": 3}))


def test_fine_tuning_teaches_a_hub_model_the_pair(project):
    write_t5(project / "t5", WORDS)
    tuning = {"data": "real", "updates": 800, "rate": 0.003}
    systems = {
        "before": {"pretrained": "./t5"},
        "after": {"pretrained": "./t5", "finetune": tuning},
    }
    toy.build(project, toy.config(systems=systems))
    rows = (project / "results/toy/scores.tsv").read_text().splitlines()[2:]
    before, after = (float(row.split("\t")[4]) for row in rows)
    assert after > 60 > 5 > before
