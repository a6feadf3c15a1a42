"""What defines each architecture and objective, on small models with random weights."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional

from stillhouse.config.recipe import Masking, Noise
from stillhouse.plugins import denoising, loss
from stillhouse.plugins.build import build
from stillhouse.plugins.hub_states import overlaps
from stillhouse.plugins.settings import ModelConfig
from stillhouse.plugins.task import Dictionary
from stillhouse.subwords.vocabulary import BLANK, EOS, MASK, PAD

SHAPE = {"encoder_layers": 2, "decoder_layers": 2, "width": 16, "feed_forward": 24, "heads": 2}
INNER = ModelConfig(**SHAPE)


def model_with(dropout=0, **settings):
    torch.manual_seed(0)
    task = SimpleNamespace(target_dictionary=Dictionary(extra_special_symbols=list("abcdefghij")))
    model = build(ModelConfig(**SHAPE, dropout=dropout, **settings), task).eval()
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.4)
    return model


def batch_of(source, target, objective="translate"):
    before = functional.pad(target, (1, -1), value=EOS)
    inputs = {"src_tokens": source, "prev_output_tokens": before}
    return {"net_input": inputs, "target": target, "objective": objective}


def ids(*shape):
    return torch.randint(4, 14, shape)


def changed_places(model, batch, place, objective="translate"):
    """The decoder's states that depend on one piece of the target."""
    other = batch["target"].clone()
    other[:, place] = (other[:, place] - 3) % 10 + 4
    batches = batch, batch_of(batch["net_input"]["src_tokens"], other, objective)
    one, two = (torch.manual_seed(1) and model.prediction(each).states for each in batches)
    return (one - two).abs().amax((0, 2)).gt(1e-6).nonzero().flatten().tolist()


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"gated": True, "adapters": 4},
        *({"self_attention": kind} for kind in ("average", "sru", "ssru")),
        {"group": 3},
        {"architecture": "lstm"},
        {"architecture": "lstm", "attention": False, "reverse_source": True},
        {"fusion": "deep", "language_model": INNER},
        {"fusion": "serial", "language_model": INNER},
        {"features": ModelConfig(**SHAPE, architecture="elmo")},
    ],
    ids=str,
)
def test_cached_decoding_equals_whole_and_ignores_padding_and_order(settings):
    model, group = model_with(**settings), settings.get("group", 1)
    source, target, flip = ids(2, 5), ids(2, 6), torch.tensor([1, 0])
    whole = model.prediction(batch_of(source, target)).states
    encoded, caches = model.encoder(functional.pad(source, (0, 3), value=PAD)), {}
    written = functional.pad(target, (group, 0), value=EOS)
    for end in range(group, 7, group):
        found = model.decoder.extract_features(written[:, :end], encoded, caches, fresh=group)
        torch.testing.assert_close(found, whole[:, end - group : end], atol=1e-4, rtol=1e-4)
        written, whole = written[flip], whole[flip]
        encoded = model.encoder.reorder_encoder_out(encoded, flip)
        model.decoder.reorder_incremental_state_scripting(caches, flip)


def test_a_group_is_written_without_seeing_itself():
    assert changed_places(model_with(group=3), batch_of(ids(2, 5), ids(2, 9)), 1) == [*range(3, 9)]


def test_curriculum_raises_the_group_from_one_and_translates_with_all():
    model, groups = model_with(group=4, curriculum=True).train(), []
    for model.progress in (0, 0.2, 0.4, 0.5, 1):
        groups.append(model.group)
    model.progress = 0
    assert (groups, model.eval().group) == ([1, 2, 3, 4, 4], 4)


@pytest.mark.parametrize("kind", ["length", "fertility", "ctc", "mask-predict"])
def test_parallel_decoder_reads_none_of_the_target(kind):
    assert changed_places(model_with(parallel=kind), batch_of(ids(2, 5), ids(2, 6)), 1) == []


def test_fertilities_say_how_often_a_source_piece_is_copied():
    model = model_with(parallel="fertility")
    given = {"fertilities": torch.tensor([[2, 0, 3, 1]])}
    lengths, sources, _ = model.layout(model.encoder(ids(1, 4)), given)
    assert (lengths.tolist(), sources.tolist()) == ([6], [[0, 0, 2, 2, 2, 3]])


def test_ctc_drops_repeats_and_then_blanks():
    model = model_with(parallel="ctc")
    model.likeliest = lambda _: torch.tensor([[5, 5, BLANK, 5, 6, 6, EOS, BLANK]])
    assert [i for i in model.decode_greedily(ids(1, 4), 20, 1)[0].tolist() if i != PAD][:4] == [
        5,
        5,
        6,
        EOS,
    ]


def test_glancing_shows_a_share_of_as_many_pieces_as_were_wrong():
    model, target = model_with(parallel="length", glancing=0.5).train(), ids(2, 12)
    model.progress = 0
    model.likeliest = lambda _: torch.cat([target[:1], target[1:] + 1])
    assert model.prediction(batch_of(ids(2, 5), target)).target.eq(PAD).sum(1).tolist() == [0, 6]


def test_mask_predict_rewrites_fewer_pieces_each_time():
    model, rewritten = model_with(parallel="mask-predict"), []
    logits = model.decoder.logits
    model.decoder.logits = lambda states: rewritten.append(len(states)) or logits(states)
    model.layout = lambda *_: (torch.tensor([12]), torch.zeros(1, 12).long(), 0)
    with torch.no_grad():
        assert MASK not in model.decode_greedily(ids(1, 5), 20, 4)
    assert rewritten == [12, 9, 6, 3]


@pytest.mark.parametrize("attention", [False, True])
def test_lstm_without_attention_sees_only_one_vector(attention):
    model = model_with(architecture="lstm", attention=attention)
    encoded, before = model.encoder(ids(1, 5)), ids(1, 4)
    whole = model.decoder.extract_features(before, encoded)
    encoded["states"] = functional.pad(encoded["states"][:, -1:], (0, 0, 4, 0))
    assert model.decoder.extract_features(before, encoded).equal(whole) != attention


def test_reversed_lstm_reads_the_source_backwards():
    plain, reverse = (model_with(architecture="lstm", reverse_source=r) for r in (False, True))
    source = ids(1, 5)
    assert reverse.encoder(source)["states"].equal(plain.encoder(source.flip(1))["states"])


def test_no_language_model_sees_the_piece_that_it_predicts():
    batch = batch_of(ids(4, 5), ids(4, 12), "causal")
    assert changed_places(model_with(), batch, 4, "causal") == [*range(5, 12)]
    # Forward states 0 to 10 predict pieces 1 to 11, and backward ones 11 to 21 pieces 0 to 10.
    assert changed_places(model_with(architecture="elmo"), batch, 4, "causal") == [*range(4, 15)]


def test_prefix_is_seen_from_both_sides_and_is_not_predicted():
    model, batch = model_with().train(), batch_of(ids(1, 5), ids(1, 40), "prefix")
    torch.manual_seed(1)
    prefix = int(model.prediction(batch).target.eq(PAD).sum())
    assert changed_places(model, batch, prefix - 1, "prefix")[0] == 0 < prefix
    assert changed_places(model, batch, prefix, "prefix")[0] == prefix + 1


def test_imitation_loss_reaches_the_encoder_and_not_its_model():
    model = model_with(features=INNER, imitation=1.0).train()
    model.prediction(batch_of(ids(2, 5), ids(2, 6))).penalty.backward()
    assert model.encoder.stack.layers[0].own.query.weight.grad.any()
    assert all(weight.grad is None for weight in model.encoder.features.borrowed.parameters())


def test_states_move_between_subwords_by_shared_characters():
    ours, theirs = (
        torch.tensor([[0, 4], [4, 8], [8, 8]]),
        torch.tensor([[0, 0], [0, 1], [1, 4], [5, 8]]),
    )
    assert overlaps(ours, theirs).tolist() == [[0, 0.25, 0.75, 0], [0, 0, 0, 1], [0, 0, 0, 0]]


WORDS = [[number] for number in range(10, 20_010)]
NO_NOISE = {"infill": 0}


def test_masking_shares_are_80_10_10():
    seen, wanted = map(
        np.array, denoising.mask_pieces(WORDS, 0.15, range(10, 20_010), np.random.default_rng(0))
    )
    chosen = wanted != PAD
    masked, kept = (seen[chosen] == MASK).mean(), (seen[chosen] == wanted[chosen]).mean()
    assert (chosen.mean(), masked, kept) == pytest.approx((0.15, 0.8, 0.1), abs=0.015)
    assert (seen[~chosen] == np.array(WORDS)[~chosen, 0]).all()


class Lines(list):
    sizes = property(lambda self: np.array(list(map(len, self))))


def examples():
    """Line n has three words of two pieces, from piece 10n on."""
    lines = Lines(torch.tensor([*range(10 * n, 10 * n + 6), EOS]) for n in range(1, 50))
    return denoising.Examples(lines, [piece % 2 == 0 for piece in range(600)], joined=True)


def test_whole_words_are_hidden_together_and_next_sentences_are_labelled():
    masking, random, verdicts = (
        Masking(whole_words=True, next_sentence=True),
        np.random.default_rng(0),
        [],
    )
    for _ in range(200):
        seen, wanted = examples().masked(0, masking, range(500, 600), random)
        assert len(seen) == len(wanted) == 15
        hidden = {piece for piece in wanted[1:] if piece != PAD}
        assert hidden == {piece ^ 1 for piece in hidden} != set()
        verdicts.append(wanted[0] == denoising.IS_NEXT)
        assert max(hidden) // 10 == 2 or not verdicts[-1]
    assert np.mean(verdicts) == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize(
    ("settings", "lost", "masks"),
    [({"mask": 0.2}, 0.2, 0.2), ({"delete": 0.2}, 0.2, 0), ({"infill": 0.35}, 0.35, 0.1)],
)
def test_noise_has_its_rates(settings, lost, masks):
    found = denoising.add_noise(WORDS, Noise(**NO_NOISE | settings), np.random.default_rng(0))
    kept = [piece for piece in found if piece != MASK]
    assert kept == sorted(kept)
    shares = 1 - len(kept) / len(WORDS), found.count(MASK) / len(WORDS)
    assert shares == pytest.approx((lost, masks), abs=0.015)


@given(st.integers(0, 999))
def test_permuting_and_rotating_move_words_and_lose_none(seed):
    random = np.random.default_rng(seed)
    source, target = examples().denoising(0, Noise(**NO_NOISE, permute=1), random)
    assert target == [*range(10, 16), *range(20, 26), EOS]
    assert source in (target, [*target[6:12], *target[:6], EOS])
    source, target = examples().denoising(0, Noise(**NO_NOISE, rotate=1), random)
    assert source in [[*target[turn:6], *target[:turn], EOS] for turn in (0, 2, 4)]


def test_consistency_adds_the_disagreement_of_two_passes():
    model = model_with(dropout=0.3).train()
    batch = batch_of(ids(3, 5), ids(3, 4)) | {"nsentences": 3}
    task = SimpleNamespace(target_dictionary=model.decoder.dictionary)
    criterion = loss.FusedCriterion(task, label_smoothing=0, softmax_sample=0, consistency=0.6)
    with torch.random.fork_rng():
        guesses = model(batches=[batch, batch])
    logs = [
        model.decoder.logits(prediction.states).log_softmax(2).flatten(0, 1)
        for prediction in guesses
    ]
    assert not torch.equal(*logs)
    wanted = sum(
        0.4 * functional.nll_loss(own, batch["target"].flatten(), reduction="sum")
        - 0.6 * (other.detach().exp() * own).sum()
        for own, other in (logs, logs[::-1])
    )
    found, tokens, _ = criterion(model, batch)
    assert tokens == 12
    torch.testing.assert_close(found, wanted / 2)
