"""Decoding with fairseq's models, for what CTranslate2 cannot run."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import stillhouse.plugins  # noqa: F401

# isort: split
import torch
from fairseq import checkpoint_utils
from fairseq.data.data_utils import collate_tokens
from fairseq.iterative_refinement_generator import IterativeRefinementGenerator
from fairseq.search import Sampling
from fairseq.sequence_generator import SequenceGenerator
from fairseq.tasks.translation_lev import TranslationLevenshteinTask
from torch import Tensor

from stillhouse.decode.engine import END, Pieces, Result, Search, output_limit, ranked
from stillhouse.decode.fairseq_search import BeamGenerator
from stillhouse.errors import UserError
from stillhouse.model.folder import LANGUAGE_MODEL_FILE, ModelInfo, checkpoints_in
from stillhouse.plugins.fusion import ShallowFusion
from stillhouse.plugins.model import Model
from stillhouse.runtime.hardware import Compute, Precision, choose_precision, keep_freed_memory

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


def load_models(files: Sequence[Path], folder: Path, info: ModelInfo) -> tuple[list[Any], Any]:
    """Load the checkpoints' models and their task, with the folder's dictionary."""
    named = {"data": str(folder), "source_lang": info.source, "target_lang": info.target}
    models, _, task = checkpoint_utils.load_model_ensemble_and_task(
        list(map(str, files)), arg_overrides=named
    )
    return [model.eval() for model in models], task


def load_engine(folder: Path, info: ModelInfo, compute: Compute) -> "FairseqEngine":
    """Load a model folder's checkpoints onto the device, with its language model if any."""
    keep_freed_memory()
    torch.set_num_threads(compute.threads)
    stored: Precision = "fp16" if info.weights == "float16" else "fp32"
    dtype = DTYPES[
        choose_precision("auto" if compute.gpu and info.rounded else stored, compute.gpu)
    ]
    files = checkpoints_in(folder) + [folder / LANGUAGE_MODEL_FILE] * bool(info.fusion)
    models, task = load_models(files, folder, info)
    models = [model.to("cuda" if compute.gpu else "cpu", dtype) for model in models]
    if not info.fusion:
        return FairseqEngine(models, task)
    average = info.fusion == "average"
    fused = ShallowFusion(models[:-1], models[-1].decoder, info.fusion_weight, average)
    return FairseqEngine(fused, task)


class FairseqEngine:
    """Runs models in PyTorch. Several make an ensemble, which averages their probabilities."""

    def __init__(self, models: list[Any] | ShallowFusion, task: Any) -> None:
        self.models, self._task = models, task
        alone = isinstance(models, list) and len(models) == 1 and isinstance(models[0], Model)
        self._single = models[0] if alone else None
        first = models[0] if isinstance(models, list) else models
        self._device = next(first.parameters()).device

    def batch_pieces(self, beam: int) -> int:
        """Return the source pieces of a batch."""
        return (16384 if self._device.type == "cuda" else 4096) // beam

    def translate(self, batches: Sequence[list[Pieces]], search: Search) -> Iterator[list[Result]]:
        """Yield each batch's results, in order."""
        sources, targets = self._task.source_dictionary, self._task.target_dictionary
        left = self._task.cfg.left_pad_source
        if self._single and not (self._single.stepwise or search.greedy):
            raise UserError("this model writes several pieces at a time, so it has no beam")
        refines = isinstance(self._task, TranslationLevenshteinTask)
        first = [sources.bos()] * refines
        for batch in batches:
            ids = [
                torch.tensor([*first, *map(sources.index, line), sources.eos()]) for line in batch
            ]
            tokens = collate_tokens(ids, sources.pad(), left_pad=left).to(self._device)
            # A line is ended by force at its limit, which callers then see as too long.
            limits = list(map(output_limit, batch))
            if refines:
                yield self._refined(tokens, search)
                continue
            if not (self._single and search.greedy):
                yield self._searched(tokens, limits, search)
                continue
            with torch.no_grad():
                written = self._single.decode_greedily(
                    tokens, max(limits), search.iterations
                ).tolist()
            ended = (
                ids[: ids.index(targets.eos()) + 1] if targets.eos() in ids else ids
                for ids in written
            )
            yield [Result([[targets[i] for i in ids if i != targets.pad()]], []) for ids in ended]

    def _refined(self, tokens: Tensor, search: Search) -> list[Result]:
        """Translate with one of fairseq's non-autoregressive models, which have no beam."""
        if search.keep > 1 or search.sample is not None or search.scores:
            raise UserError("this model writes several pieces at a time, so it has no beam")
        targets = self._task.target_dictionary
        generator = IterativeRefinementGenerator(targets, max_iter=search.iterations - 1)
        source = {"src_tokens": tokens, "src_lengths": tokens.ne(targets.pad()).sum(1)}
        lines = generator.generate(self.models, {"net_input": source})
        written = (
            [i for i in line[0]["tokens"].tolist() if i >= targets.nspecial] for line in lines
        )
        return [Result([[*(targets[i] for i in ids), END]], []) for ids in written]

    def _searched(self, tokens: Tensor, limits: list[int], search: Search) -> list[Result]:
        targets = self._task.target_dictionary
        if search.sample is None:
            generator = BeamGenerator(self.models, targets, search.beam, limits)
        else:
            generator = SequenceGenerator(
                self.models,
                targets,
                search.keep,
                max_len_b=max(limits),
                normalize_scores=False,
                unk_penalty=float("inf"),
                search_strategy=Sampling(targets, search.sample or -1),
            )
        source = {"src_tokens": tokens, "src_lengths": tokens.ne(targets.pad()).sum(1)}
        lines = generator.generate(self.models, {"net_input": source})
        return [
            ranked(
                [[targets[piece] for piece in each["tokens"].tolist()] for each in likeliest],
                [float(each["score"]) for each in likeliest],
                search.keep,
            )
            for likeliest in (line[: generator.beam_size] for line in lines)
        ]

    @staticmethod
    def seed(number: int) -> None:
        """Fix what sampling draws."""
        torch.manual_seed(number)
