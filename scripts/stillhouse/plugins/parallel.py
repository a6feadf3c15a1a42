"""Non-autoregressive models: the decoder writes all of a translation at once."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from stillhouse.plugins.blocks import MAX_POSITIONS
from stillhouse.plugins.model import Batch, Decoder, Encoder, Model, Prediction
from stillhouse.plugins.settings import ModelConfig
from stillhouse.plugins.stack import Encoded
from stillhouse.subwords.vocabulary import BLANK, EOS, MASK, PAD

_MOST_DIFFERENCE = 64  # between the lengths of source and target
_MOST_FERTILITY = 7
_FRAMES_A_PIECE = 2
_LAST_GLANCING = 0.6  # of the first share, by the end of training


def _within(lengths: Tensor) -> Tensor:
    return torch.arange(int(lengths.max()), device=lengths.device) < lengths[:, None]


def _lowest(values: Tensor, allowed: Tensor, counts: Tensor) -> Tensor:
    """In each line, the `counts` allowed places with the lowest values."""
    ranks = values.masked_fill(~allowed, torch.inf).argsort(1).argsort(1)
    return allowed & (ranks < counts[:, None])


def _at_random(allowed: Tensor, counts: Tensor) -> Tensor:
    return _lowest(torch.rand(allowed.shape, device=allowed.device), allowed, counts)


def _ended(pieces: Tensor, lengths: Tensor) -> Tensor:
    return pieces.masked_fill(~_within(lengths), PAD).scatter(1, lengths[:, None] - 1, EOS)


class LengthModel(Model):
    """Predicts the target's length, and stretches the source's states to it."""

    classes = 2 * _MOST_DIFFERENCE + 1

    def __init__(self, cfg: ModelConfig, encoder: Encoder, decoder: Decoder) -> None:
        super().__init__(cfg, encoder, decoder)
        self.glancing = cfg.glancing
        if self.classes:
            self.sizer = nn.Linear(cfg.width, self.classes)
            self.sizer.weight.param_group = "embedding"  # type: ignore[attr-defined]

    def layout(self, encoded: Encoded, batch: Batch | None) -> tuple[Tensor, Tensor, Tensor]:
        """Return the target's lengths, each position's source position, and their loss."""
        real = encoded["mask"].flatten(1)
        sizes = real.sum(1)
        logits = self.sizer((encoded["states"] * real[..., None]).sum(1) / sizes[:, None]).float()
        if batch is None:
            lengths, loss = (sizes + logits.argmax(1) - _MOST_DIFFERENCE).clamp(min=2), logits[0, 0]
        else:
            lengths = batch["target"].ne(PAD).sum(1)
            classes = (lengths - sizes + _MOST_DIFFERENCE).clamp(0, self.classes - 1)
            loss = functional.cross_entropy(logits, classes, reduction="sum")
        places = torch.arange(int(lengths.max()), device=sizes.device) + 0.5
        return lengths, (places * (sizes / lengths)[:, None]).long(), loss

    def inputs(self, encoded: Encoded, sources: Tensor) -> Tensor:
        """Copy the source's states to the target's positions, as the decoder's input."""
        states = encoded["states"]
        sources = sources.clamp(max=states.size(1) - 1)[..., None].expand(-1, -1, states.size(2))
        return states.gather(1, sources) * states.size(2) ** -0.5  # type: ignore[no-any-return]

    def decoder_states(self, vectors: Tensor, lengths: Tensor, encoded: Encoded) -> Tensor:
        """Run the decoder on all positions at once."""
        stack = self.decoder.stack
        real = torch.arange(vectors.size(1), device=lengths.device) < lengths[:, None]
        return stack(stack.prepare_input(vectors), real[:, None, None, :], encoded)  # type: ignore[no-any-return]

    def revealed(self, vectors: Tensor, target: Tensor, encoded: Encoded) -> Tensor:
        """Choose the target pieces that the decoder is given in training.

        This is glancing (Qian et al. 2021): the more errors a first pass makes, the more are given.
        """
        real = target.ne(PAD)
        if not (self.training and self.glancing):
            return torch.zeros_like(real)
        with torch.no_grad():
            wrong = real & self.likeliest(self.decoder_states(vectors, real.sum(1), encoded)).ne(
                target
            )
        share = self.glancing * (1 - (1 - _LAST_GLANCING) * self.progress)
        return _at_random(real, (wrong.sum(1) * share).long())

    def translation(self, batch: Batch, encoded: Encoded) -> Prediction:
        """Predict all the target pieces that the decoder is not given."""
        lengths, sources, loss = self.layout(encoded, batch)
        target = batch["target"]
        sources = functional.pad(sources, (0, target.size(1) - sources.size(1)))
        vectors = self.inputs(encoded, sources)
        revealed = self.revealed(vectors, target, encoded)
        vectors = torch.where(revealed[..., None], self.decoder.stack.embedding(target), vectors)
        states = self.decoder_states(vectors, lengths, encoded)
        return self.decoder.prediction(states, target.masked_fill(revealed, PAD))._replace(
            penalty=loss
        )

    def decode_greedily(self, source: Tensor, limit: int, iterations: int) -> Tensor:
        """Translate in one pass."""
        encoded = self.encoder(source)
        lengths, sources, _ = self.layout(encoded, None)
        states = self.decoder_states(self.inputs(encoded, sources), lengths, encoded)
        return _ended(self.likeliest(states), lengths)


class FertilityModel(LengthModel):
    """Copies each source piece as often as it predicts pieces for it (Gu et al. 2018)."""

    classes = _MOST_FERTILITY + 1

    def layout(self, encoded: Encoded, batch: Batch | None) -> tuple[Tensor, Tensor, Tensor]:
        """Return the target's lengths, each position's source position, and their loss."""
        real, logits = encoded["mask"].flatten(1), self.sizer(encoded["states"]).float()
        if batch is not None and "fertilities" in batch:
            ends, classes = batch["fertilities"].cumsum(1), batch["fertilities"][real]
            loss = functional.cross_entropy(
                logits[real], classes.clamp(max=_MOST_FERTILITY), reduction="sum"
            )
        else:
            # Each piece's likeliest count is mostly 1, which would make every translation short.
            counts = torch.arange(self.classes, device=real.device).float()
            ends, loss = ((logits.softmax(-1) @ counts) * real).cumsum(1), logits.new_zeros(())
            if batch is not None:  # validation text has no alignments
                ends = ends * batch["target"].ne(PAD).sum(1, keepdim=True) / ends[:, -1:]
            ends = ends.round().long().clamp(max=MAX_POSITIONS)
        lengths = ends[:, -1].clamp(min=1)
        places = torch.arange(int(lengths.max()), device=real.device).repeat(len(ends), 1)
        return lengths, torch.searchsorted(ends, places, right=True), loss


class MaskPredict(LengthModel):
    """Fills in masks, then masks and rewrites its least sure pieces (Ghazvininejad et al. 2019)."""

    def inputs(self, encoded: Encoded, sources: Tensor) -> Tensor:
        """Add the mask's embedding to the source's states."""
        return super().inputs(encoded, sources) + self.decoder.stack.embedding.weight[MASK]

    def revealed(self, vectors: Tensor, target: Tensor, encoded: Encoded) -> Tensor:
        """Choose a random share of the target pieces to give the decoder in training."""
        real = target.ne(PAD)
        shares = torch.rand(len(real), device=real.device) * self.training
        return _at_random(real, (shares * real.sum(1)).long())

    def decode_greedily(self, source: Tensor, limit: int, iterations: int) -> Tensor:
        """Translate in `iterations` passes."""
        encoded = self.encoder(source)
        lengths, sources, _ = self.layout(encoded, None)
        masks, masked = self.inputs(encoded, sources), _within(lengths)
        pieces, confidence = (
            torch.full_like(sources, PAD),
            torch.zeros_like(sources, dtype=torch.float),
        )
        for left in reversed(range(iterations)):
            vectors = torch.where(masked[..., None], masks, self.decoder.stack.embedding(pieces))
            logits = self.decoder.logits(
                self.decoder_states(vectors, lengths, encoded)[masked]
            ).float()
            logits[:, [PAD, MASK]] = -torch.inf
            confidence[masked], pieces[masked] = logits.log_softmax(1).max(1)
            masked = _lowest(confidence, _within(lengths), lengths * left // iterations)
        return _ended(pieces, lengths)


class Ctc(LengthModel):
    """Writes twice the source's length, with blanks and repeats (Libovický and Helcl 2018)."""

    classes = 0

    def _frames(self, encoded: Encoded) -> tuple[Tensor, Tensor]:
        lengths = _FRAMES_A_PIECE * encoded["mask"].flatten(1).sum(1)
        frames = _FRAMES_A_PIECE * encoded["states"].size(1)
        places = torch.arange(frames, device=lengths.device).repeat(len(lengths), 1)
        return self.decoder_states(
            self.inputs(encoded, places // _FRAMES_A_PIECE), lengths, encoded
        ), lengths

    def translation(self, batch: Batch, encoded: Encoded) -> Prediction:
        """Return the states of all frames, for the CTC loss."""
        states, lengths = self._frames(encoded)
        return self.decoder.prediction(states, batch["target"])._replace(frames=lengths)

    def decode_greedily(self, source: Tensor, limit: int, iterations: int) -> Tensor:
        """Translate in one pass, and remove blanks and repeats."""
        states, lengths = self._frames(self.encoder(source))
        pieces = self.likeliest(states)
        repeated = pieces == functional.pad(pieces, (1, -1), value=BLANK)
        return _ended(pieces.masked_fill(repeated | (pieces == BLANK), PAD), lengths)


PARALLEL: dict[str | None, type[Model]] = {
    "length": LengthModel,
    "fertility": FertilityModel,
    "mask-predict": MaskPredict,
    "ctc": Ctc,
}
