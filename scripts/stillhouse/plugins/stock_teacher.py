"""A stock fairseq Transformer as a word-level teacher."""

from typing import Any

import torch
from fairseq.data import Dictionary
from torch import Tensor, nn

from stillhouse.plugins.model import Batch, Prediction
from stillhouse.subwords.vocabulary import BACKTRANSLATION_TAG, PAD, UNK

_NEVER = -1e4  # as a logit, also in half precision


class StockTeacher(nn.Module):
    """Reads a student's batches, and predicts in its ids. The two cut text into the same pieces."""

    def __init__(self, model: Any, task: Any, student: Dictionary) -> None:
        super().__init__()
        self.model = model
        self.source_ids: Tensor
        self.target_ids: Tensor
        source, target = (
            torch.tensor(list(map(dictionary.index, student.symbols)))
            for dictionary in (task.source_dictionary, task.target_dictionary)
        )
        if BACKTRANSLATION_TAG not in task.source_dictionary:
            source[student.index(BACKTRANSLATION_TAG)] = PAD  # which takes up no position
        self.register_buffer("source_ids", source)
        self.register_buffer("target_ids", target)
        self.weight = nn.Parameter(model.decoder.output_projection.weight[target].detach(), False)
        self.bias = nn.Parameter(target.eq(UNK) * _NEVER, False)

    def prediction(self, batch: Batch) -> Prediction:
        """Run the model on the reference, with teacher forcing."""
        source = self.source_ids[batch["net_input"]["src_tokens"]]
        shifted = self.target_ids[batch["net_input"]["prev_output_tokens"]]
        states, _ = self.model(source, source.ne(PAD).sum(1), shifted, features_only=True)
        return Prediction(states, batch["target"], self.weight, self.bias)
