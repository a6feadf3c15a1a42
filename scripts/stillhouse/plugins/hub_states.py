"""A Hugging Face encoder's states, moved from its subwords to ours by character offsets."""

from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from stillhouse.subwords.vocabulary import PAD, Vocabulary

_REMEMBERED_BYTES = 2**30


def overlaps(ours: Tensor, theirs: Tensor) -> Tensor:
    """Weigh their (start, end) spans for each of ours, by the characters that they share."""
    ends, starts = ours[:, 1:].minimum(theirs[:, 1]), ours[:, :1].maximum(theirs[:, 0])
    shared = (ends - starts).clamp(min=0).float()
    return shared / shared.sum(1, keepdim=True).clamp(min=1)


class HubStates:
    """Encodes our pieces with a Hugging Face encoder.

    It caches lines while there is room, so a small corpus is encoded only once.
    """

    def __init__(self, folder: Path, vocabulary: Vocabulary) -> None:
        from transformers import AutoModel, AutoTokenizer

        self._tokenizer = AutoTokenizer.from_pretrained(folder, padding_side="right")
        self._model = AutoModel.from_pretrained(folder, dtype=torch.float).eval()
        self._vocabulary = vocabulary
        self._cache: dict[tuple[int, ...], Tensor] = {}
        self._room = _REMEMBERED_BYTES

    def __call__(self, tokens: Tensor) -> Tensor:
        lines = [tuple(piece for piece in line if piece != PAD) for line in tokens.tolist()]
        new = [line for line in dict.fromkeys(lines) if line not in self._cache]
        encoded = dict(zip(new, self._encode(new, tokens.device) if new else [], strict=True))
        if self._room > 0:
            self._cache |= encoded
            self._room -= sum(states.nbytes for states in encoded.values())
        states = pad_sequence([encoded.get(line, self._cache.get(line)) for line in lines], True)  # type: ignore[misc]
        return functional.pad(states, (0, 0, 0, tokens.size(1) - states.size(1)))

    def _encode(self, lines: list[tuple[int, ...]], device: torch.device) -> list[Tensor]:
        texts, spans = zip(*map(self._vocabulary.spans, lines), strict=True)
        inputs = self._tokenizer(
            list(texts),
            padding=True,
            truncation=True,
            return_offsets_mapping=True,
            return_tensors="pt",
        )
        offsets = inputs.pop("offset_mapping")
        states = self._model.to(device)(**inputs.to(device)).last_hidden_state.cpu()
        each = zip(spans, offsets, states, strict=True)
        return [(overlaps(torch.tensor(ours), theirs) @ line).half() for ours, theirs, line in each]
