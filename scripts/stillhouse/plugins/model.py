"""The encoder-decoder that all architectures share, and what it predicts for each objective."""

import math
from typing import Any, NamedTuple

import torch
from fairseq.data import Dictionary
from fairseq.models import FairseqEncoder, FairseqEncoderDecoderModel, FairseqIncrementalDecoder
from fairseq.utils import convert_padding_direction
from torch import Tensor, nn
from torch.nn import functional

from stillhouse.plugins.blocks import MAX_POSITIONS, project
from stillhouse.plugins.settings import ModelConfig
from stillhouse.plugins.stack import Caches, Encoded, Stack
from stillhouse.subwords.vocabulary import EOS, FIRST_LANGUAGE_TAG, PAD, UNK

Batch = dict[str, Any]  # as fairseq collates pairs, with their "objective"


class Prediction(NamedTuple):
    """States, and the pieces that the output layer should make of them."""

    states: Tensor
    target: Tensor  # padding where nothing is predicted
    weight: Tensor
    bias: Tensor
    penalty: Tensor | float = 0.0  # further losses, summed over the batch
    frames: Tensor | None = None  # for CTC: how many states each line has


class Encoder(FairseqEncoder):
    def __init__(self, stack: Stack, dictionary: Dictionary) -> None:
        super().__init__(dictionary)
        self.stack = stack
        self.features: Any = None

    def forward(self, src_tokens: Tensor, src_lengths: Tensor | None = None) -> Encoded:
        if not self.training:  # fairseq-generate pads on the left, which would shift the positions
            src_tokens = convert_padding_direction(src_tokens, PAD, left_to_right=True)
        mask = src_tokens.ne(PAD)[:, None, None, :]
        encoded = {"mask": mask, "language": src_tokens[:, 0] - FIRST_LANGUAGE_TAG}
        vectors = self.stack.embedding(src_tokens)
        if self.features is not None and not self.features.imitation:
            vectors = vectors + self.features(src_tokens)
        return {**encoded, "states": self.stack(self.stack.placed(vectors), mask, encoded)}

    def reorder_encoder_out(self, encoder_out: Encoded, new_order: Tensor) -> Encoded:
        return {name: value.index_select(0, new_order) for name, value in encoder_out.items()}

    def max_positions(self) -> int:
        return MAX_POSITIONS


class Decoder(FairseqIncrementalDecoder):
    """Without a source, it is a language model."""

    def __init__(self, stack: Stack, dictionary: Dictionary) -> None:
        super().__init__(dictionary)
        self.stack = stack
        self.output_bias = nn.Parameter(torch.zeros(len(dictionary)))

    @property
    def language_model(self) -> "Decoder":
        return self

    def prediction(self, states: Tensor, target: Tensor) -> Prediction:
        return Prediction(states, target, self.stack.embedding.weight, self.output_bias)

    def logits(self, states: Tensor) -> Tensor:
        return project(states, self.stack.embedding.weight, self.output_bias)

    def extract_features(
        self,
        prev_output_tokens: Tensor,
        encoder_out: Encoded | None = None,
        incremental_state: Caches | None = None,
        mask: Tensor | None = None,
        fresh: int = 1,
    ) -> Tensor:
        """With caches, only the last `fresh` tokens are new."""
        start = 0 if incremental_state is None else prev_output_tokens.size(1) - fresh
        states = self.stack.placed(self.stack.embedding(prev_output_tokens[:, start:]), start)
        return self.stack(states, mask, encoder_out, incremental_state)  # type: ignore[no-any-return]

    def forward(self, *inputs: Any, **named: Any) -> tuple[Tensor, None]:
        return self.logits(self.extract_features(*inputs, **named)), None

    def reorder_incremental_state(self, caches: Caches, new_order: Tensor) -> None:
        for cache in caches.values():
            cache.update({name: kept.index_select(0, new_order) for name, kept in cache.items()})

    # fairseq's own would do it again for a decoder inside this one.
    reorder_incremental_state_scripting = reorder_incremental_state

    def max_positions(self) -> int:
        return MAX_POSITIONS


class Model(FairseqEncoderDecoderModel):
    def __init__(self, cfg: ModelConfig, encoder: Encoder, decoder: Decoder) -> None:
        super().__init__(encoder, decoder)
        self.decoder: Decoder
        self.full_group, self.curriculum = cfg.group, cfg.curriculum
        self.stepwise = cfg.group == 1 and not cfg.parallel
        self.progress = 1.0  # the share of training that is done

    @property
    def group(self) -> int:
        """Pieces written at a time (Wang et al. 2018)."""
        if not (self.curriculum and self.training):
            return int(self.full_group)
        return int(min(self.full_group, 1 + 2 * self.progress * (self.full_group - 1)))

    def forward(self, *inputs: Any, batches: list[Batch] | None = None, **named: Any) -> Any:
        """Training passes its `batches` here, as distributed training watches this call."""
        if batches is None:
            return super().forward(*inputs, **named)
        return [self.prediction(batch) for batch in batches]

    def prediction(self, batch: Batch) -> Prediction:
        objective, target = batch.get("objective"), batch["target"]
        source, before = (batch["net_input"][name] for name in ("src_tokens", "prev_output_tokens"))
        if objective in ("causal", "prefix"):
            return self._continuation(before, target, objective == "prefix")
        if objective == "masked":  # its lines are padded on the right, like the target
            return self.decoder.prediction(self.encoder(source)["states"], target)
        encoded, features = self.encoder(source), self.encoder.features
        prediction = self.translation(batch, encoded)
        if self.training and features is not None and features.imitation:
            distance = features.distance(source, encoded["states"])
            return prediction._replace(penalty=prediction.penalty + distance)
        return prediction

    def translation(self, batch: Batch, encoded: Encoded) -> Prediction:
        before, group, mask = batch["net_input"]["prev_output_tokens"], self.group, None
        length = before.size(1)
        if group > 1:
            padded = math.ceil(length / group) * group
            before = functional.pad(before, (group - 1, 0), value=EOS)[:, :padded]
            step = torch.arange(padded, device=before.device) // group
            mask = step[:, None] >= step
        states = self.decoder.extract_features(before, encoded, mask=mask)[:, :length]
        return self.decoder.prediction(states, batch["target"])

    def _continuation(self, before: Tensor, target: Tensor, after_prefix: bool) -> Prediction:
        """A prefix of random length is seen from both sides, and not predicted."""
        decoder, mask = self.decoder.language_model, None
        if after_prefix and self.training:
            places = torch.arange(before.size(1), device=before.device)
            lengths = target.ne(PAD).sum(1, keepdim=True)
            prefix = (torch.rand(lengths.shape, device=before.device) * lengths / 2).long()
            mask = (places[:, None] >= places) | (places <= prefix)[:, None, None, :]
            target = target.masked_fill(places < prefix, PAD)
        return decoder.prediction(decoder.extract_features(before, mask=mask), target)

    def likeliest(self, states: Tensor) -> Tensor:
        logits = self.decoder.logits(states)
        logits[..., [PAD, UNK]] = -math.inf
        if logits.is_cpu:  # NumPy's is several times as fast
            return torch.from_numpy(logits.detach().float().numpy().argmax(-1))
        return logits.argmax(-1)

    def write(self, source: Tensor, limit: int, iterations: int) -> Tensor:
        """Greedy translations, each up to its first end of sentence."""
        encoded, group = self.encoder(source), self.group
        caches: Caches = {}
        steps = min(limit, MAX_POSITIONS - group) // group
        written = source.new_full((len(source), (steps + 2) * group), PAD)
        written[:, :group] = EOS
        going = torch.arange(len(source), device=source.device)
        for end in range(group, written.size(1), group):
            states = self.decoder.extract_features(
                written[going, :end], encoded, caches, fresh=group
            )
            written[going, end : end + group] = pieces = self.likeliest(states)
            unfinished = pieces.ne(EOS).all(1).nonzero().squeeze(1)
            if not len(unfinished):
                break
            if len(unfinished) < len(going):
                going = going[unfinished]
                encoded = self.encoder.reorder_encoder_out(encoded, unfinished)
                self.decoder.reorder_incremental_state(caches, unfinished)
        return written[:, group:]
