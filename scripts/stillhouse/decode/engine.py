"""What a decoding engine does, and the CTranslate2 one."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import ctranslate2

from stillhouse.errors import UserError
from stillhouse.model.folder import ITERATIONS, ModelInfo
from stillhouse.runtime.ctranslate2_device import ctranslate2_device
from stillhouse.runtime.hardware import OUT_OF_MEMORY, Compute, ctranslate2_problem
from stillhouse.subwords.vocabulary import SHORTLIST_FILE

Pieces = list[str]
END = "</s>"
_REPETITION_PENALTY = 1.5  # with `min_length`, or a model fills the length with one word


class Search(NamedTuple):
    """Holds the settings of decoding: greedy, beam search or sampling."""

    beam: int = 1
    sample: int | None = None  # draw from this many likeliest pieces; 0 means all
    keep: int = 1  # translations of each line
    scores: bool = False
    iterations: int = ITERATIONS  # of mask-predict

    @property
    def greedy(self) -> bool:
        """Whether only the likeliest piece at each step is wanted, without a score."""
        return self.beam == self.keep == 1 and self.sample is None and not self.scores


class Result(NamedTuple):
    """Holds one line's hypotheses, the best first. A finished one ends in `END`."""

    hypotheses: list[Pieces]
    scores: list[float]  # mean log-probabilities, if the search asked for them


def ranked(hypotheses: list[Pieces], totals: list[float], keep: int) -> Result:
    """Rank a beam's hypotheses by their log-probability for each piece, and keep the best.

    By default both engines stop once `beam` hypotheses have ended. With a confident model those
    are unlikely ones that end early, and the likely one is abandoned. So they are made to search
    by total log-probability until the leading hypothesis has ended too, and to hand over the
    `beam` likeliest. Length counts only here.
    """
    means = [total / len(pieces) for pieces, total in zip(hypotheses, totals, strict=True)]
    best = sorted(range(len(means)), key=lambda number: -means[number])[:keep]
    return Result([hypotheses[number] for number in best], [means[number] for number in best])


def output_limit(source: Pieces) -> int:
    """Return the most pieces that a translation may have. A longer one is stuck in a loop."""
    return 3 * len(source) + 12


class Engine(Protocol):
    """Translates batches of subword pieces."""

    def batch_pieces(self, beam: int) -> int:
        """Return how many source pieces one batch should have."""

    def translate(
        self, batches: Sequence[list[Pieces]], search: Search
    ) -> Iterator[Sequence[Result]]:
        """Yield each batch's results, in order. A batch begins with its longest line."""

    def seed(self, number: int) -> None:
        """Fix what sampling draws. Call it before translating anything."""


class CTranslate2Engine:
    """Runs a converted model with CTranslate2, on several threads or GPUs."""

    def __init__(self, folder: Path, info: ModelInfo, compute: Compute, int8: bool) -> None:
        self._start = (info.hub or {}).get("start")  # every translation is made to begin with it
        self._shortlist, self._gpu = info.shortlist, compute.gpu
        self._min_length = info.min_length
        if info.shortlist and not (folder / SHORTLIST_FILE).exists():
            raise UserError(f"{folder} has lost its shortlist, {SHORTLIST_FILE}")
        try:
            self._model = ctranslate2.Translator(
                str(folder),
                device=ctranslate2_device(compute),
                device_index=list(range(compute.processes)) if compute.gpu else 0,
                compute_type=compute_type(info, compute.gpu, int8),
                inter_threads=1 if compute.gpu else compute.threads,
                intra_threads=1,
                max_queued_batches=-1,
            )
        except RuntimeError as error:
            on_card = compute.gpu and "CUDA" in str(error)
            cause = ctranslate2_problem(error) if on_card else error
            raise UserError(f"{folder}: cannot load the model: {cause}") from None

    def batch_pieces(self, beam: int) -> int:
        """Return the source pieces of a batch. On a CPU, its logits should stay in the cache."""
        return 32768 // beam if self._gpu else min(512, 2048 // beam)

    def translate(self, batches: Sequence[list[Pieces]], search: Search) -> Iterator[list[Result]]:
        """Queue all the batches, and yield their results in order."""
        started = [self._started(batch, search) for batch in batches]
        return (self._finished(*each, search) for each in zip(batches, started, strict=True))

    def _started(self, batch: list[Pieces], search: Search) -> Any:
        """Queue a batch, in parts if its lines differ in the least length of their output."""
        parts = groupby(batch, lambda line: max(1, int(self._min_length * len(line))))
        return list(chain(*(self._queued(list(part), least, search) for least, part in parts)))

    def _queued(self, batch: list[Pieces], least: int, search: Search) -> Any:
        beam = search.beam > 1
        return self._model.translate_batch(
            batch,
            target_prefix=[[self._start]] * len(batch) if self._start else None,
            beam_size=search.beam,
            sampling_topk=1 if search.sample is None else search.sample,
            length_penalty=0 if beam else 1,  # with none, it waits for the leading hypothesis
            num_hypotheses=search.beam if beam else search.keep,
            return_scores=beam or search.scores,
            use_vmap=self._shortlist,
            max_input_length=0,
            min_decoding_length=least,
            repetition_penalty=_REPETITION_PENALTY if self._min_length else 1,
            max_decoding_length=output_limit(batch[-1] if beam else batch[0]),
            return_end_token=True,
            disable_unk=True,
            asynchronous=True,
        )

    def _finished(self, batch: list[Pieces], started: Any, search: Search) -> list[Result]:
        """Wait for a batch. One that a GPU has no memory for is translated in halves."""
        try:
            lines = [line.result() for line in started]
        except RuntimeError as error:
            if not self._gpu:
                raise
            if len(batch) == 1 or not re.search(OUT_OF_MEMORY, str(error)):
                raise UserError(ctranslate2_problem(error)) from None
            halves = batch[: len(batch) // 2], batch[len(batch) // 2 :]
            return [line for half in halves for line in next(self.translate([half], search))]
        if search.beam == 1:
            return [Result(line.hypotheses, line.scores) for line in lines]
        # A batch has one length limit: that of its shortest line. A longer line that reached it
        # is searched again, so that each line gets the result that it would get alone.
        results = [ranked(line.hypotheses, line.scores, search.keep) for line in lines]
        stopped = [
            number
            for number, line in enumerate(lines)
            if len(batch[number]) > len(batch[-1]) and any(h[-1] != END for h in line.hypotheses)
        ]
        if stopped:
            (again,) = self.translate([[batch[number] for number in stopped]], search)
            for number, result in zip(stopped, again, strict=True):
                results[number] = result
        return results

    @staticmethod
    def seed(number: int) -> None:
        """Fix what sampling draws."""
        ctranslate2.set_random_seed(number)


def compute_type(info: ModelInfo, gpu: bool, int8: bool) -> str:
    """Return CTranslate2's name for the arithmetic that a model runs in."""
    if not (int8 and info.rounded):  # a CPU has no float16 kernels
        return "float32" if info.weights == "float16" and not gpu else "default"
    if not gpu:
        return "int8"
    # On a GPU float16 is faster than int8. An export in int8 is still run as it is shipped.
    has_float16 = "float16" in ctranslate2.get_supported_compute_types("cuda")
    return "float16" if has_float16 and info.weights != "int8" else "auto"
