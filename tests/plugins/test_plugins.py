import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional

from stillhouse.config.recipe import Part
from stillhouse.plugins import blocks, loss
from stillhouse.plugins.attention import attend
from stillhouse.plugins.blocks import Dropout
from stillhouse.plugins.mixture import draw, lines_drawn


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("count", [600, 550, 500])
def test_fused_loss_equals_torchs_in_value_and_gradient(count):
    """The rows make three chunks, and those after `count` are fillers."""
    inputs = [torch.randn(size, requires_grad=True) for size in ((600, 8), (50, 8), (50,))]
    target = torch.randint(50, (600,))
    fused = loss.FusedLoss.apply(*inputs, target, torch.full((50,), 1 / 50), 0.1, True, None, count)
    logits = functional.linear(*inputs)[:count]
    plain = functional.cross_entropy(logits, target[:count], reduction="sum", label_smoothing=0.1)
    torch.testing.assert_close(fused, plain)
    gradients = [torch.autograd.grad(3 * value, inputs) for value in (fused, plain)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


def test_sampled_softmax_estimates_the_full_sum():
    chances = loss.sampling_chances(1000 // torch.arange(1, 2001), 300)
    assert chances.sum() == pytest.approx(300, rel=0.01)
    values, target, sums = torch.rand(2000), torch.tensor([1999, 3, 1999]), []
    for _ in range(300):
        pieces, chance, places = loss.sample_pieces(target, chances)
        assert pieces[places].equal(target)
        sums.append((values[pieces] / chance).sum())
    assert torch.stack(sums).mean() == pytest.approx(values.sum().item(), rel=0.02)


@given(st.integers(1, 40), st.integers(1, 40), st.sampled_from(["padding", "causal", "any"]))
def test_attention_equals_torchs_in_value_and_gradient(queries, keys, hidden):
    queries = keys if hidden == "causal" else queries
    inputs = [torch.randn(3, 2, n, 8, requires_grad=True) for n in (queries, keys, keys)]
    mask = torch.rand((3, 1, 1, keys) if hidden == "padding" else (queries, keys)) < 0.7
    mask[..., 0] = True
    mask = None if hidden == "causal" else mask
    ours = attend(*inputs, mask, causal=mask is None)
    plain = functional.scaled_dot_product_attention(*inputs, mask, is_causal=mask is None)
    torch.testing.assert_close(ours, plain)
    gradients = [torch.autograd.grad(each.square().sum(), inputs) for each in (ours, plain)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


@given(st.integers(1, 9), st.integers(1, 12))
def test_projecting_for_decoding_equals_a_linear_layer(lines, length):
    inputs = torch.randn(lines, length, 8), torch.randn(5, 8), torch.randn(5)
    with torch.no_grad():
        torch.testing.assert_close(blocks.project(*inputs), functional.linear(*inputs))


def test_dropout_has_its_rate_and_differs_each_time():
    dropout, ones = Dropout(0.25), torch.ones(100, 1000)
    first = dropout(ones)
    assert (first == 0).float().mean() == pytest.approx(0.25, abs=0.01)
    assert first.mean() == pytest.approx(1, abs=0.01)
    assert not first.equal(dropout(ones))
    assert dropout.eval()(ones, ones).equal(2 * ones)


def test_soft_targets_mix_the_teachers_distribution_into_the_target():
    inputs = [torch.randn(size, requires_grad=True) for size in ((30, 8), (50, 8), (50,))]
    teacher, target = [torch.randn(size) for size in ((30, 6), (50, 6), (50,))], torch.arange(30)
    soft_targets = loss.SoftTargets(*teacher, 0.3)
    fused = loss.FusedLoss.apply(
        *inputs, target, torch.full((50,), 1 / 50), 0.1, True, soft_targets
    )
    logits, taught = functional.linear(*inputs), functional.linear(*teacher).softmax(1)
    plain = 0.7 * functional.cross_entropy(logits, target, reduction="sum", label_smoothing=0.1)
    plain = plain + 0.3 * functional.cross_entropy(logits, taught, reduction="sum")
    torch.testing.assert_close(fused, plain)
    gradients = [torch.autograd.grad(value, inputs) for value in (fused, plain)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(("temperature", "ratio"), [(1, 32), (5, 2), (1e9, 1)])
def test_temperature_evens_out_the_directions(temperature, ratio):
    parts = [Part(folder="", pair=("en", lang)) for lang in ("de", "fr")]
    large, small = lines_drawn(parts, [320_000, 10_000], temperature)
    assert (large / small, large + small) == pytest.approx((ratio, 330_000), rel=0.001)


@given(st.integers(1, 50), st.integers(1, 120), st.integers(1, 6))
def test_every_line_is_drawn_before_any_recurs(size, count, epochs):
    drawn = np.concatenate([draw(size, count, epoch, 1) for epoch in range(1, epochs + 1)])
    assert len(drawn) == count * epochs
    assert np.ptp(np.bincount(drawn, minlength=size)) <= 1
