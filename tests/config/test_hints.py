"""A setting that is given by another toolkit's name is pointed to ours."""

import re

import pytest
import toy

from stillhouse.config.hints import models_in
from stillhouse.config.load import parse_experiment
from stillhouse.config.other_names import OTHER_NAMES
from stillhouse.config.recipe import FAIRSEQ_FLAGS
from stillhouse.config.schema import Experiment
from stillhouse.config.systems import Trained
from stillhouse.errors import UserError


def hint(system):
    with pytest.raises(UserError) as caught:
        parse_experiment(toy.config(systems={"s": system}))
    return re.search(r"did you mean (\S+)\?", str(caught.value))[1]


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("learning_rate", "rate"),
        ("lr", "rate"),
        ("--learn-rate", "rate"),
        ("warmup_updates", "warmup"),
        ("update_freq", "batch_tokens"),
        ("r_drop", "consistency"),
        ("ema_decay", "average"),
        ("label-smoothing", "label_smoothing"),
        ("clip_norm", "training.fairseq.clip_norm"),
        ("dim-emb", "model.width"),
        ("dropuot", "dropout"),
    ],
)
def test_unknown_training_key_gets_the_right_hint(theirs, ours):
    assert hint(toy.system("real", {theirs: 1})) == ours


def test_hint_fits_the_place_of_the_key():
    assert hint(toy.system("real", lr=1)) == "training.rate"
    assert hint(toy.system("real", beam_size=1)) == "beam"
    assert hint({"pretrained": "x", "finetune": {"data": "real", "lr": 1}}) == "rate"


@pytest.mark.parametrize("setting", OTHER_NAMES, ids=lambda setting: setting.key)
def test_each_hint_names_a_key_that_exists(setting):
    first, *rest = setting.key.split(".")
    field = (Experiment.model_fields | Trained.model_fields)[first]
    if rest:
        assert rest[0] in next(models_in(field.annotation)).model_fields
    assert set(rest[1:]) <= set(FAIRSEQ_FLAGS)


def test_fairseqs_names_are_options_of_fairseq():
    import stillhouse.plugins  # noqa: F401

    # isort: split
    from fairseq import options
    from fairseq.models.transformer import TransformerModel

    training = options.get_training_parser()
    TransformerModel.add_args(training)
    listed = training.format_usage() + options.get_generation_parser().format_usage()
    real = {*re.findall(r"--([\w-]+)", listed), "warmup-updates"}  # a scheduler adds that one
    assert {name for setting in OTHER_NAMES for name in setting.fairseq.split()} <= real
