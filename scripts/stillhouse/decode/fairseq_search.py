"""fairseq's beam search, made to go on until its leading hypothesis has ended."""

import math
from typing import Any

import stillhouse.fairseq_compat  # noqa: F401

# isort: split
import torch
from fairseq.data import Dictionary
from fairseq.search import BeamSearch
from fairseq.sequence_generator import SequenceGenerator
from torch import Tensor


class _LimitedSearch(BeamSearch):
    """Ends each line at its own length limit, and notes the score of its leading candidate."""

    def __init__(self, dictionary: Dictionary, limits: list[int]) -> None:
        super().__init__(dictionary)
        self._limits, self._first_limit = torch.tensor(limits), min(limits)

    def step(
        self, step: int, lprobs: Tensor, scores: Tensor, tokens: Tensor, lines: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        if step >= self._first_limit:
            at_limit = self._limits.to(lines)[lines] <= step
            lprobs[at_limit] = -math.inf
            lprobs[at_limit, :, self.eos] = 0  # being stopped costs nothing, as in CTranslate2
        totals, pieces, beams = super().step(step, lprobs, scores)
        self.leading = totals[:, 0]
        return totals, pieces, beams


class BeamGenerator(SequenceGenerator):
    """Gives all the hypotheses that ended, sorted by their total log-probability."""

    def __init__(self, models: Any, dictionary: Dictionary, beam: int, limits: list[int]) -> None:
        search = _LimitedSearch(dictionary, limits)
        super().__init__(
            models,
            dictionary,
            beam,
            max_len_b=max(limits),
            unk_penalty=math.inf,
            search_strategy=search,
        )
        self._limits = limits
        self._leader_ended: set[int] = set()

    def finalize_hypos(
        self,
        step: int,
        places: Tensor,
        totals: Tensor,
        tokens: Tensor,
        _scores: Tensor,
        finalized: list[list[dict[str, Tensor]]],
        finished: list[bool],
        beam: int,
        _attention: Tensor | None,
        _lengths: Tensor,
        max_len: int,
    ) -> list[int]:
        """Store the hypotheses that end at this step, and return the batch's rows that are done."""
        lines = [line for line, done in enumerate(finished) if not done]
        ended = tokens[places, 1 : step + 2].cpu()
        ended[:, step] = self.eos
        rows, leading = (places // beam).tolist(), self.search.leading.tolist()
        for row, pieces, total in zip(rows, ended, totals.cpu(), strict=True):
            finalized[lines[row]].append({"tokens": pieces, "score": total})
            if float(total) >= leading[row]:
                self._leader_ended.add(lines[row])
        for line in (lines[row] for row in rows):
            enough = line in self._leader_ended and len(finalized[line]) >= beam
            finished[line] = enough or step >= min(max_len, self._limits[line])
        return [row for row, line in enumerate(lines) if finished[line]]
