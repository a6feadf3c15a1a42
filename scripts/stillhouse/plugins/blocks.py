"""The parts of a Transformer layer. States are (batch, time, width)."""

from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional

from stillhouse.plugins.attention import attend
from stillhouse.plugins.shapes import rounded_up

Cache = dict[str, Tensor]
MAX_POSITIONS = 1024
_NOISE_SIZE = 2**22
_FEWEST_ROWS, _ROW_COUNTS_TO_DOUBLE = 16, 4
_HAS_AVX512 = torch.backends.cpu.get_cpu_capability() == "AVX512"


@cache
def sinusoids(width: int, device: torch.device, dtype: torch.dtype) -> Tensor:
    """Return the positional encodings. CTranslate2 has the same, so an export needs no table."""
    with torch.device("cpu"):
        angles = torch.arange(1, MAX_POSITIONS + 1)[:, None] * torch.logspace(0, -4, width // 2)
    return torch.cat([angles.sin(), angles.cos()], 1).to(device, dtype)


@cache
def _noise(rate: float, dtype: torch.dtype) -> Tensor:
    kept = torch.rand(_NOISE_SIZE, generator=torch.Generator().manual_seed(0), device="cpu") >= rate
    return kept.to(dtype) / (1 - rate)


class Dropout(nn.Dropout):
    """Applies dropout. On a CPU it cuts its masks from ready noise, as drawing is far slower."""

    def forward(self, states: Tensor, residual: Tensor | None = None) -> Tensor:
        """Drop out some of the states, and add them to `residual` if it is given."""
        size = states.numel()
        if self.training and self.p and states.is_cpu and size < _NOISE_SIZE // 2:
            start = int(torch.randint(_NOISE_SIZE - size, (), device="cpu"))
            mask = _noise(self.p, states.dtype)[start : start + size].view(states.shape)
            return states * mask if residual is None else torch.addcmul(residual, states, mask)
        states = super().forward(states)
        return states if residual is None else residual + states


def project(states: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Apply a linear layer.

    Decoding on a CPU uses oneDNN, which unlike MKL has AVX-512 on AMD's too.
    """
    rows = states.flatten(0, -2)
    decoding = rows.is_cpu and not torch.is_grad_enabled() and len(rows) >= _FEWEST_ROWS
    if not (decoding and _HAS_AVX512 and rows.dtype != torch.half):
        return functional.linear(states, weight, bias)
    if fillers := rounded_up(len(rows), _ROW_COUNTS_TO_DOUBLE) - len(rows):
        rows = functional.pad(rows, (0, 0, 0, fillers))  # their number changes at each step
    product = functional.linear if rows.dtype == torch.bfloat16 else _onednn_linear
    return product(rows, weight, bias)[: len(rows) - fillers].view(*states.shape[:-1], -1)


def _onednn_linear(rows: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(rows, weight, bias, "none", [], "")  # type: ignore[no-any-return]


class Linear(nn.Linear):
    """Applies a linear layer, with the faster product for decoding on a CPU."""

    def forward(self, states: Tensor) -> Tensor:
        return project(states, self.weight, self.bias)


def linear(inputs: int, outputs: int, zero: bool = False) -> nn.Linear:
    """Make a linear layer without a bias, with random or zero weights."""
    layer = Linear(inputs, outputs, bias=False)
    nn.init.normal_(layer.weight, std=0.0 if zero else 0.7 * inputs**-0.5)
    return layer


class Attention(nn.Module):
    """Attends to `memory` if it is given, else to the states themselves."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.norm = nn.LayerNorm(width)
        self.query, self.key, self.value = (linear(width, width) for _ in range(3))
        self.out = linear(width, width, zero=True)

    def forward(
        self,
        states: Tensor,
        mask: Tensor | None,
        memory: Tensor | None = None,
        cache: Cache | None = None,
    ) -> Tensor:
        states = self.norm(states)
        if memory is None:
            query, key, value = self._heads(states, self.query, self.key, self.value)
            if cache:
                key, value = (
                    torch.cat([cache["key"], key], 2),
                    torch.cat([cache["value"], value], 2),
                )
        elif cache:
            (query,), key, value = self._heads(states, self.query), cache["key"], cache["value"]
        else:
            (query,) = self._heads(states, self.query)
            key, value = self._heads(memory, self.key, self.value)
        if cache is not None:
            cache.update(key=key.contiguous(), value=value.contiguous())
        mixed = attend(query, key, value, mask, causal=mask is None and cache is None)
        return self.out(mixed.transpose(1, 2).flatten(2))  # type: ignore[no-any-return]

    def _heads(self, states: Tensor, *layers: nn.Linear) -> list[Tensor]:
        """Each layer's projection as (batch, heads, time, width), from one matrix product."""
        lines, length, _ = states.shape
        if len(layers) == 1:
            return [layers[0](states).view(lines, length, self.heads, -1).transpose(1, 2)]
        if not torch.is_grad_enabled():  # a step of decoding is too small to pay for the join
            return [self._heads(states, layer)[0] for layer in layers]
        projected = functional.linear(states, torch.cat([layer.weight for layer in layers]))
        parts = projected.view(lines, length, len(layers), self.heads, -1).unbind(2)
        return [part.transpose(1, 2) for part in parts]


class AverageAttention(nn.Module):
    """Replaces self-attention by a gated mean of the states so far (Zhang et al. 2018)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.gates = linear(2 * width, 2 * width)

    def forward(self, states: Tensor, mask: None, cache: Cache | None = None) -> Tensor:
        states = self.norm(states)
        sums, counts = states.cumsum(1), torch.ones_like(states[..., :1]).cumsum(1)
        if cache:
            sums, counts = sums + cache["sum"], counts + cache["count"]
        if cache is not None:
            cache.update(sum=sums[:, -1:], count=counts[:, -1:])
        mean = sums / counts
        input_gate, forget_gate = self.gates(torch.cat([states, mean], -1)).sigmoid().chunk(2, -1)
        return input_gate * states + forget_gate * mean  # type: ignore[no-any-return]


class SimpleRecurrence(nn.Module):
    """Replaces self-attention by an SRU (Lei et al. 2018) or an SSRU (Kim et al. 2019).

    The SSRU has no reset gate.
    """

    def __init__(self, width: int, reset: bool) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.candidate, self.forget = linear(width, width), Linear(width, width)
        self.reset = Linear(width, width) if reset else None

    def forward(self, states: Tensor, mask: None, cache: Cache | None = None) -> Tensor:
        states = self.norm(states)
        cells = [cache["cell"] if cache else torch.zeros_like(states[:, 0])]
        candidates, kept = self.candidate(states), self.forget(states).sigmoid()
        for candidate, share in zip(candidates.unbind(1), kept.unbind(1), strict=True):
            cells.append(candidate.lerp(cells[-1], share))
        if cache is not None:
            cache["cell"] = cells[-1]
        outputs = torch.stack(cells[1:], 1)
        if self.reset is None:
            return outputs.relu()
        return states.lerp(outputs.tanh(), self.reset(states).sigmoid())  # type: ignore[no-any-return]


class FeedForward(nn.Module):
    """Applies a pre-norm feed-forward block, with ReLU or, if gated, SwiGLU."""

    def __init__(self, width: int, inner: int, gated: bool) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.up = linear(width, inner)
        self.gate = linear(width, inner) if gated else None
        self.down = linear(inner, width, zero=True)

    def forward(self, states: Tensor) -> Tensor:
        states = self.norm(states)
        if self.gate is None:
            inner = self.up(states).relu()
        else:
            inner = functional.silu(self.gate(states)) * self.up(states)
        return self.down(inner)  # type: ignore[no-any-return]
