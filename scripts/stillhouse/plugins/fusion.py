"""A language model inside the decoder, or beside it in the search."""

import math
from typing import Any

import torch
from fairseq.data import Dictionary
from fairseq.sequence_generator import EnsembleModel
from torch import Tensor

from stillhouse.plugins.blocks import Linear, linear
from stillhouse.plugins.model import Decoder
from stillhouse.plugins.stack import Caches, Encoded, Stack

_LM_PREFIX = "language model "  # before the names of its caches


def _states_of(model: Decoder, tokens: Tensor, caches: Caches | None) -> Tensor:
    """The language model's states. Its caches lie among the translator's, to be reordered alike."""
    if caches is None:
        return model.extract_features(tokens)
    lm_caches = {
        name.removeprefix(_LM_PREFIX): kept
        for name, kept in caches.items()
        if name.startswith(_LM_PREFIX)
    }
    states = model.extract_features(tokens, None, lm_caches)
    caches.update({_LM_PREFIX + name: kept for name, kept in lm_caches.items()})
    return states


class FusedDecoder(Decoder):
    """Decodes with a language model trained into it.

    Deep fusion gates the language model's states into the decoder's (Gulcehre et al. 2015). In the
    serial form they are the decoder's input (Ramachandran et al. 2017).
    """

    def __init__(self, stack: Stack, dictionary: Dictionary, fused: Decoder, deep: bool) -> None:
        super().__init__(stack, dictionary)
        width = stack.embedding.embedding_dim
        for layer in fused.stack.layers:
            layer.source = None  # type: ignore[assignment]
        self.fused = fused
        self.gate = Linear(2 * width, width) if deep else None
        self.mix = linear(width, width, zero=True) if deep else None

    @property
    def language_model(self) -> Decoder:
        """The fused language model, which `predict` data trains."""
        return self.fused

    def extract_features(
        self,
        prev_output_tokens: Tensor,
        encoder_out: Encoded | None = None,
        incremental_state: Caches | None = None,
        mask: Tensor | None = None,
        fresh: int = 1,
    ) -> Tensor:
        """Return the decoder's states, combined with the language model's."""
        lm_states = _states_of(self.fused, prev_output_tokens, incremental_state)
        if self.gate is None or self.mix is None:
            return self.stack(self.stack.dropout(lm_states), mask, encoder_out, incremental_state)  # type: ignore[no-any-return]
        states = super().extract_features(prev_output_tokens, encoder_out, incremental_state)
        gate = self.gate(torch.cat([states, lm_states], -1)).sigmoid()
        return states + self.mix(gate * lm_states)  # type: ignore[no-any-return]


class ShallowFusion(EnsembleModel):
    """Mixes a language model's probabilities into those of the translators.

    fairseq's generator takes a language model too, but reruns it from the start at each step.
    """

    def __init__(self, models: list[Any], fused: Decoder, weight: float, average: bool) -> None:
        super().__init__(models)
        self.fused, self.weight, self.average = fused, weight, average

    def forward_decoder(
        self, tokens: Tensor, encoder_outs: Any, caches: list[Caches], temperature: float = 1.0
    ) -> tuple[Tensor, None]:
        """Return the fused log-probabilities of the next piece."""
        logs, _ = super().forward_decoder(tokens, encoder_outs, caches, temperature)
        if not self.weight:
            return logs, None
        if tokens.size(1) == 1:
            self._caches: Caches = {}
        states = self.fused.extract_features(tokens, None, self._caches)
        lm_logs = self.fused.logits(states[:, -1]).float().log_softmax(-1)
        if self.average:
            return (logs + math.log1p(-self.weight)).logaddexp(
                lm_logs + math.log(self.weight)
            ), None
        return logs + self.weight * lm_logs, None

    def reorder_incremental_state(self, caches: list[Caches], new_order: Tensor) -> None:
        """Reorder all models' caches to follow the beam."""
        super().reorder_incremental_state(caches, new_order)
        if self.weight:
            self.fused.reorder_incremental_state(self._caches, new_order)
