"""The optimiser: Muon for the hidden matrices and AdamW for the rest."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

import torch
from torch import Tensor, distributed

from stillhouse.config.recipe import Training
from stillhouse.train.ranks import rank_and_world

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
_MARGIN = 1.02  # without it, rounding in bf16 pushes a value out of range, where it explodes
_FIRST_NORM = 32  # puts the first Gram matrix well inside the range of fp16


def orthogonalise(matrices: Tensor, steps: int, dtype: torch.dtype = torch.float) -> Tensor:
    """Bring the singular values of a batch of wide matrices close to one, computing in `dtype`."""
    norms = torch.linalg.vector_norm(matrices, dim=(1, 2), keepdim=True)
    matrices = (matrices * (_FIRST_NORM / (norms + 1e-20))).to(dtype)
    gram = torch.bmm(matrices, matrices.mT)
    # The Gram matrix bounds the largest singular value more tightly than the norm above.
    bound = torch.linalg.vector_norm(gram, dim=(1, 2), keepdim=True).clamp_(min=1)
    scale = _LARGEST_SINGULAR_VALUE * bound.rsqrt()
    matrices, gram = matrices.mul_(scale), gram.mul_(scale.square())
    first = max(0, 4 - steps)
    for step, (a, b, c) in enumerate(_POLYNOMIALS[first : first + steps]):
        if step:
            gram = torch.bmm(matrices, matrices.mT)
        a, b, c = a / _MARGIN, b / _MARGIN**3, c / _MARGIN**5
        polynomial = torch.baddbmm(gram, gram, gram, beta=b, alpha=c)
        matrices = torch.baddbmm(matrices, polynomial, matrices, beta=a)
    return matrices


class Muon:
    """Updates hidden matrices by Muon, and all other weights by AdamW.

    Each operation takes all matrices of a shape, and each rank orthogonalises a share of them.
    `torch.optim.Muon` takes one matrix at a time and always in bf16, which most CPUs emulate.
    """

    def __init__(self, params: Sequence[Tensor], settings: Training, dtype: torch.dtype) -> None:
        groups: dict[str, list[Tensor]] = {"hidden": [], "embedding": [], "vector": []}
        for param in params:
            kind = getattr(param, "param_group", "hidden" if param.ndim == 2 else "vector")
            groups[kind].append(param)
        # It holds the state of both methods, and passes over the matrices that Muon has stepped.
        self.adamw = torch.optim.AdamW(
            [
                {"params": groups["hidden"], "peak": settings.rate},
                {"params": groups["embedding"], "peak": settings.embedding_rate},
                {"params": groups["vector"], "peak": settings.embedding_rate},
            ],
            betas=(0.9, 0.999),
            # About one token's gradient. With less, AdamW blows up the faint push that every
            # rare piece gets from the softmax, and erases what that piece has learnt.
            eps=0.25 / settings.batch_tokens,
            weight_decay=0.0,
            fused=True,
        )
        self._momentum, self._steps = settings.momentum, settings.orthogonal_steps
        self._dtype = dtype
        self._by_shape: dict[tuple[int, ...], list[Tensor]] = defaultdict(list)
        for param in sorted(groups["hidden"], key=_is_tall):
            self._by_shape[tuple(sorted(param.shape))].append(param)

    def set_weight_decay(self, decay: float) -> None:
        """Set the decay of the hidden matrices and the embeddings. Norms and biases have none."""
        for group in self.adamw.param_groups[:2]:
            group["weight_decay"] = decay

    @torch.no_grad()
    def step(self, factor: float) -> None:
        """Update the weights that have a gradient, at this share of the peak rates."""
        for group in self.adamw.param_groups:
            group["lr"] = factor * group["peak"]
        hidden = self.adamw.param_groups[0]
        for (_, columns), alike in self._by_shape.items():
            if params := [param for param in alike if param.grad is not None]:
                updates = self._orthogonal(self._look_ahead(params))
                torch._foreach_mul_(params, 1 - hidden["lr"] * hidden["weight_decay"])
                torch._foreach_add_(params, updates, alpha=-hidden["lr"] * 0.2 * columns**0.5)
        self.adamw.step()

    def _look_ahead(self, params: list[Tensor]) -> list[Tensor]:
        """Update the momenta, and turn the gradients into Nesterov's directions."""
        gradients, momenta = [], []
        for param in params:
            if not (state := self.adamw.state[param]):
                state.update(momentum=torch.zeros_like(param), step=param.new_zeros(()))
            assert param.grad is not None
            gradients.append(param.grad)
            momenta.append(state["momentum"])
            param.grad = None
        torch._foreach_lerp_(momenta, gradients, 1 - self._momentum)
        torch._foreach_lerp_(gradients, momenta, self._momentum)
        return gradients

    def _orthogonal(self, directions: list[Tensor]) -> list[Tensor]:
        """The update for each direction. Tall matrices come last, and are turned on the way."""
        rank, world = rank_and_world()
        share = math.ceil(len(directions) / world)
        local = directions[rank * share :][:share]
        local += directions[-1:] * (share - len(local))  # ranks exchange equal amounts
        stacks = [
            torch.stack(list(same)).mT if tall else torch.stack(list(same))
            for tall, same in groupby(local, _is_tall)
        ]
        joined = torch.cat(stacks) if len(stacks) > 1 else stacks[0]
        orthogonal = orthogonalise(joined, self._steps, self._dtype)
        if world > 1:
            orthogonal, part = (
                orthogonal.new_empty((world * share, *orthogonal.shape[1:])),
                orthogonal,
            )
            distributed.all_gather_single(orthogonal, part)
        wide = sum(not _is_tall(direction) for direction in directions)
        # A foreach operation is one GPU kernel only for tensors of the same type and layout.
        sides = orthogonal[:wide], orthogonal[wide : len(directions)].mT
        return [
            update for side in sides if len(side) for update in side.contiguous().float().unbind()
        ]


def _is_tall(matrix: Tensor) -> bool:
    return matrix.size(0) > matrix.size(1)
