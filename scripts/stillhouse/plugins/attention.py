"""Scaled dot-product attention, in the way that is fastest on each device."""

import math

import torch
from torch import Tensor
from torch.nn import functional

_FEW_KEYS = 32


def attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, causal: bool) -> Tensor:
    """Compute scaled dot-product attention.

    Tensors are (batch, heads, time, width), and `mask` is true for the keys that may be seen.
    """
    if query.is_cpu and query.size(2) == 1 and not causal:
        return _attend_one_step(query, key, value, mask)
    # On a CPU the fused kernel's backward pass is up to ten times slower than plain products.
    if not (query.is_cpu and torch.is_grad_enabled()):
        return functional.scaled_dot_product_attention(query, key, value, mask, is_causal=causal)
    if causal:
        mask = query.new_ones((query.size(2), key.size(2)), dtype=torch.bool).tril()
    return _attend_by_products(query, key, value, mask)


def _attend_one_step(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> Tensor:
    """With one query, a matrix product for each head costs more to start than to do."""
    scores = (key * (query / math.sqrt(query.size(3)))).sum(3).float()
    if mask is not None:
        scores = scores.masked_fill(~mask.squeeze(-2), -torch.inf)
    return (scores.softmax(2).to(value.dtype)[..., None] * value).sum(2, keepdim=True)


def _attend_by_products(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> Tensor:
    lines, heads, queries, width = query.shape
    keys = key.size(2)
    query, key, value = (each.flatten(0, 1) for each in (query, key, value))
    bias = query.new_zeros(()) if mask is None else mask.to(query.dtype).log()
    bias = bias.expand(lines, heads, queries, keys)
    if keys < _FEW_KEYS:  # too few to fill a vector register, so the softmax runs across lines
        scores = torch.bmm(key, query.mT).view(lines, heads, keys, queries).permute(2, 0, 1, 3)
        bias = bias.permute(3, 0, 1, 2).contiguous()
        scores = bias.add_(scores.contiguous(), alpha=width**-0.5)
        weights = scores.softmax(0).permute(1, 2, 0, 3).contiguous().mT
    else:
        scores = torch.bmm(query, key.mT).view(bias.shape)
        weights = torch.add(bias, scores, alpha=width**-0.5).softmax(3)
    return torch.bmm(weights.flatten(0, 1), value).view(lines, heads, queries, width)
