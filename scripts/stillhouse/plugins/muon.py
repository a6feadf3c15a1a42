"""Muon for the hidden matrices and AdamW for the rest, as one fairseq optimiser."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.optim import FairseqOptimizer, register_optimizer
from torch import Tensor

# The Polar Express polynomials (Amsel et al. 2025) from the second on. Each takes singular values
# below 2 and narrows their range, so a shorter run can start later in the list.
_POLYNOMIALS = [
    (4.1071, -2.9478, 0.5448),
    (3.9487, -2.9089, 0.5518),
    (3.3184, -2.4885, 0.5100),
    (2.3007, -1.6689, 0.4188),
    (1.8913, -1.2680, 0.3768),
]
_LARGEST_SINGULAR_VALUE = 1.85


def orthogonalise(matrices: Tensor, steps: int) -> Tensor:
    """Bring the singular values of a batch of wide matrices close to one."""
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-20)
    gram = matrices @ matrices.mT
    # The Gram matrix bounds the largest singular value more tightly than the norm above.
    scale = _LARGEST_SINGULAR_VALUE / (gram.norm(dim=(1, 2), keepdim=True).sqrt() + 1e-6)
    matrices, gram = matrices * scale, gram * scale**2
    first = max(0, 4 - steps)
    for step, (a, b, c) in enumerate(_POLYNOMIALS[first : first + steps]):
        if step:
            gram = matrices @ matrices.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=b, alpha=c)
        matrices = torch.baddbmm(matrices, polynomial, matrices, beta=a)
    return matrices


@dataclass
class MuonConfig(FairseqDataclass):
    batch_tokens: int = 2048
    rate: float = 0.004
    embedding_rate: float = 0.004
    momentum: float = 0.95
    orthogonal_steps: int = 5
    weight_decay: float = 0.01


@register_optimizer("stillhouse_muon", dataclass=MuonConfig)
class Muon(FairseqOptimizer):
    """The learning rate that fairseq sets is a factor on both peak rates.

    `torch.optim.Muon` takes one matrix at a time and always in bf16, which most CPUs emulate.
    """

    def __init__(self, cfg: MuonConfig, params: list[Tensor]) -> None:
        super().__init__(cfg)
        groups: dict[str, list[Tensor]] = {"hidden": [], "embedding": [], "vector": []}
        for param in params:
            kind = getattr(param, "param_group", "hidden" if param.ndim == 2 else "vector")
            groups[kind].append(param)
        self._optimizer = torch.optim.AdamW(
            [
                {"params": groups["hidden"], "peak": cfg.rate},
                {"params": groups["embedding"], "peak": cfg.embedding_rate},
                {"params": groups["vector"], "peak": cfg.embedding_rate, "weight_decay": 0.0},
            ],
            betas=(0.9, 0.999),
            # About one token's gradient. With less, AdamW blows up the faint push that every
            # rare piece gets from the softmax, and erases what that piece has learnt.
            eps=0.25 / cfg.batch_tokens,
            weight_decay=cfg.weight_decay,
            fused=True,
        )
        self._momentum, self._steps, self._factor = cfg.momentum, cfg.orthogonal_steps, 0.0
        self._by_shape: dict[tuple[int, ...], list[Tensor]] = defaultdict(list)
        for param in groups["hidden"]:
            self._by_shape[tuple(sorted(param.shape))].append(param)

    @property
    def optimizer_config(self) -> dict[str, Any]:
        return {}

    def get_lr(self) -> float:
        return self._factor

    def set_lr(self, lr: float) -> None:
        self._factor = lr
        for group in self.param_groups:
            group["lr"] = lr * group["peak"]

    @torch.no_grad()
    def step(self, closure: None = None, scale: float = 1.0, groups: None = None) -> None:
        hidden = self.param_groups[0]
        for (_, columns), alike in self._by_shape.items():
            if not (params := [param for param in alike if param.grad is not None]):
                continue
            directions = torch.stack([_wide(self._look_ahead(param)) for param in params])
            if directions.is_cuda and torch.cuda.is_bf16_supported(including_emulation=False):
                directions = directions.bfloat16()
            updates = orthogonalise(directions, self._steps)
            for param, update in zip(params, updates, strict=True):
                param.mul_(1 - hidden["lr"] * hidden["weight_decay"])
                _wide(param).add_(update, alpha=-hidden["lr"] * 0.2 * columns**0.5)
                param.grad = None  # AdamW passes over it
        self._optimizer.step()

    def _look_ahead(self, param: Tensor) -> Tensor:
        """Update the momentum and return Nesterov's direction."""
        state, gradient = self._optimizer.state[param], param.grad
        assert gradient is not None
        if not state:
            state.update(momentum=torch.zeros_like(param), step=torch.zeros(()))
        state["momentum"].lerp_(gradient, 1 - self._momentum)
        return gradient.lerp_(state["momentum"], self._momentum)


def _wide(matrix: Tensor) -> Tensor:
    return matrix.T if matrix.size(0) > matrix.size(1) else matrix
