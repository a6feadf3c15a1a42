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
    """Holds states, and the pieces that the output layer should predict from them."""

    states: Tensor
    target: Tensor  # padding where nothing is predicted
    weight: Tensor
    bias: Tensor
    penalty: Tensor | float = 0.0  # further losses, summed over the batch
    frames: Tensor | None = None  # for CTC: how many states each line has


class Encoder(FairseqEncoder):
    """Encodes the source with a stack, and with another model's features if it has them."""

    def __init__(self, stack: Stack, dictionary: Dictionary) -> None:
        super().__init__(dictionary)
        self.stack = stack
        self.features: Any = None

    def forward(self, src_tokens: Tensor, src_lengths: Tensor | None = None) -> Encoded:
        """Return the source's states, its padding mask and each line's target language."""
        if not self.training:  # fairseq-generate pads on the left, which would shift the positions
            src_tokens = convert_padding_direction(src_tokens, PAD, left_to_right=True)
        mask = src_tokens.ne(PAD)[:, None, None, :]
        encoded = {"mask": mask, "language": src_tokens[:, 0] - FIRST_LANGUAGE_TAG}
        vectors = self.stack.embedding(src_tokens)
        if self.features is not None and not self.features.imitation:
            vectors = vectors + self.features(src_tokens)
        return {**encoded, "states": self.stack(self.stack.prepare_input(vectors), mask, encoded)}

    def reorder_encoder_out(self, encoder_out: Encoded, new_order: Tensor) -> Encoded:
        """Reorder the encoded lines to follow the beam."""
        return {name: value.index_select(0, new_order) for name, value in encoder_out.items()}

    def max_positions(self) -> int:
        """Return the most pieces that a source may have."""
        return MAX_POSITIONS


class Decoder(FairseqIncrementalDecoder):
    """Gives the states and logits of target pieces. Without a source, it is a language model."""

    def __init__(self, stack: Stack, dictionary: Dictionary) -> None:
        super().__init__(dictionary)
        self.stack = stack
        self.output_bias = nn.Parameter(torch.zeros(len(dictionary)))

    @property
    def language_model(self) -> "Decoder":
        """The decoder that a language-modelling objective trains."""
        return self

    def prediction(self, states: Tensor, target: Tensor) -> Prediction:
        """Pair states with their target and the output layer, for the loss."""
        return Prediction(states, target, self.stack.embedding.weight, self.output_bias)

    def logits(self, states: Tensor) -> Tensor:
        """Apply the output layer, which shares the embedding table."""
        return project(states, self.stack.embedding.weight, self.output_bias)

    def extract_features(
        self,
        prev_output_tokens: Tensor,
        encoder_out: Encoded | None = None,
        incremental_state: Caches | None = None,
        mask: Tensor | None = None,
        fresh: int = 1,
    ) -> Tensor:
        """Return the decoder's states. With caches, only the last `fresh` tokens are new."""
        start = 0 if incremental_state is None else prev_output_tokens.size(1) - fresh
        states = self.stack.prepare_input(
            self.stack.embedding(prev_output_tokens[:, start:]), start
        )
        return self.stack(states, mask, encoder_out, incremental_state)  # type: ignore[no-any-return]

    def forward(self, *inputs: Any, **named: Any) -> tuple[Tensor, None]:
        """Return the logits, in the form that fairseq's generator takes."""
        return self.logits(self.extract_features(*inputs, **named)), None

    def reorder_incremental_state(self, caches: Caches, new_order: Tensor) -> None:
        """Reorder the caches to follow the beam."""
        for cache in caches.values():
            cache.update({name: kept.index_select(0, new_order) for name, kept in cache.items()})

    # fairseq's own would do it again for a decoder inside this one.
    reorder_incremental_state_scripting = reorder_incremental_state

    def max_positions(self) -> int:
        """Return the most pieces that a target may have."""
        return MAX_POSITIONS


class Model(FairseqEncoderDecoderModel):
    """Translates autoregressively with an encoder and a decoder. All other models extend it."""

    def __init__(self, cfg: ModelConfig, encoder: Encoder, decoder: Decoder) -> None:
        super().__init__(encoder, decoder)
        self.decoder: Decoder
        self.full_group, self.curriculum = cfg.group, cfg.curriculum
        self.stepwise = cfg.group == 1 and not cfg.parallel
        self.progress = 1.0  # the share of training that is done

    @property
    def group(self) -> int:
        """The number of pieces that the decoder writes at a time (Wang et al. 2018)."""
        if not (self.curriculum and self.training):
            return int(self.full_group)
        return int(min(self.full_group, 1 + 2 * self.progress * (self.full_group - 1)))

    def forward(self, *inputs: Any, batches: list[Batch] | None = None, **named: Any) -> Any:
        """Return each batch's prediction, or without `batches` fairseq's usual logits.

        Training has to come through here, as DDP watches this call.
        """
        if batches is None:
            return super().forward(*inputs, **named)
        return [self.prediction(batch) for batch in batches]

    def prediction(self, batch: Batch) -> Prediction:
        """Run the model on a batch for that batch's objective."""
        objective, target = batch.get("objective"), batch["target"]
        source, shifted = (
            batch["net_input"][name] for name in ("src_tokens", "prev_output_tokens")
        )
        if objective in ("causal", "prefix"):
            return self._continuation(shifted, target, objective == "prefix")
        if objective == "masked":  # its lines are padded on the right, like the target
            return self.decoder.prediction(self.encoder(source)["states"], target)
        encoded, features = self.encoder(source), self.encoder.features
        prediction = self.translation(batch, encoded)
        if self.training and features is not None and features.imitation:
            distance = features.distance(source, encoded["states"])
            return prediction._replace(penalty=prediction.penalty + distance)
        return prediction

    def translation(self, batch: Batch, encoded: Encoded) -> Prediction:
        """Run the decoder on the reference, with teacher forcing."""
        shifted, group, mask = batch["net_input"]["prev_output_tokens"], self.group, None
        length = shifted.size(1)
        if group > 1:
            padded = math.ceil(length / group) * group
            shifted = functional.pad(shifted, (group - 1, 0), value=EOS)[:, :padded]
            step = torch.arange(padded, device=shifted.device) // group
            mask = step[:, None] >= step
        states = self.decoder.extract_features(shifted, encoded, mask=mask)[:, :length]
        return self.decoder.prediction(states, batch["target"])

    def _continuation(self, shifted: Tensor, target: Tensor, after_prefix: bool) -> Prediction:
        """Run the decoder as a language model.

        A prefix of random length is seen from both sides, and not predicted.
        """
        decoder, mask = self.decoder.language_model, None
        if after_prefix and self.training:
            places = torch.arange(shifted.size(1), device=shifted.device)
            lengths = target.ne(PAD).sum(1, keepdim=True)
            prefix = (torch.rand(lengths.shape, device=shifted.device) * lengths / 2).long()
            mask = (places[:, None] >= places) | (places <= prefix)[:, None, None, :]
            target = target.masked_fill(places < prefix, PAD)
        return decoder.prediction(decoder.extract_features(shifted, mask=mask), target)

    def likeliest(self, states: Tensor) -> Tensor:
        """Return the likeliest piece for each state, which is never padding or unknown."""
        logits = self.decoder.logits(states)
        logits[..., [PAD, UNK]] = -math.inf
        if logits.is_cpu:  # NumPy's is several times as fast
            return torch.from_numpy(logits.detach().float().numpy().argmax(-1))
        return logits.argmax(-1)

    def decode_greedily(self, source: Tensor, limit: int, iterations: int) -> Tensor:
        """Translate greedily. Each row is valid up to its first end of sentence."""
        encoded, group = self.encoder(source), self.group
        caches: Caches = {}
        steps = min(limit, MAX_POSITIONS - group) // group
        output = source.new_full((len(source), (steps + 2) * group), PAD)
        output[:, :group] = EOS
        active = torch.arange(len(source), device=source.device)
        for end in range(group, output.size(1), group):
            states = self.decoder.extract_features(
                output[active, :end], encoded, caches, fresh=group
            )
            output[active, end : end + group] = pieces = self.likeliest(states)
            unfinished = pieces.ne(EOS).all(1).nonzero().squeeze(1)
            if not len(unfinished):
                break
            if len(unfinished) < len(active):
                active = active[unfinished]
                encoded = self.encoder.reorder_encoder_out(encoded, unfinished)
                self.decoder.reorder_incremental_state(caches, unfinished)
        return output[:, group:]
