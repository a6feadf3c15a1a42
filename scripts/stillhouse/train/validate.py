"""Validation: the loss, and greedy BLEU by the same path that later translates."""

import math
import shutil
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from torch import Tensor

from stillhouse.config.recipe import MAX_PIECES
from stillhouse.corpus.folder import column_of
from stillhouse.decode.fairseq_engine import FairseqEngine
from stillhouse.decode.translator import Translator
from stillhouse.model.convert import write_ctranslate2
from stillhouse.model.folder import ModelInfo, subwords_sha256
from stillhouse.score.metrics import Scorer
from stillhouse.subwords.vocabulary import MODEL_FILE, Vocabulary, language_tag
from stillhouse.train.feed import BatchLoader
from stillhouse.train.run import Run
from stillhouse.train.trainer import Trainer


def describe(run: Run, source_sizes: np.ndarray[Any, Any]) -> ModelInfo:
    """Describe the model in training. The lengths that it sees set where long input is cut."""
    usual, rare = np.percentile(source_sizes, [99, 99.9])
    most = int(min(max(1.5 * rare, 32), MAX_PIECES))
    digest = subwords_sha256(run.subwords)
    info = ModelInfo(run.source, run.target, run.engine, "float32", 1, digest, int(usual), most, [])
    return replace(
        info, taught="copying" if run.augmented else None, translates=not run.only_predicts
    )


def validation_loss(trainer: Trainer, loader: BatchLoader) -> float:
    """Return the validation loss, in bits for each target piece."""
    return round(trainer.mean_loss(loader.validation()) / math.log(2), 4)


class GreedyBleu:
    """Scores greedy translations of the validation set."""

    def __init__(self, run: Run, info: ModelInfo, engine: FairseqEngine | None) -> None:
        """`engine` runs the model in training. Without it, weights are converted to be scored."""
        self._run, self._engine = run, engine
        self._pieces = Vocabulary(run.subwords / MODEL_FILE).pieces
        self._directions = []
        for text, (source, target) in zip(run.valid_text, run.pairs, strict=True):
            tag = language_tag(target) if run.directions else None
            directed = replace(info, source=source, target=target, tag=tag, guards=False)
            self.scorer = Scorer(target, [list(column_of(text, target))])
            self._directions.append((directed, list(column_of(text, source)), self.scorer))

    def score(self, weights: dict[str, Tensor]) -> float:
        """Return the mean BLEU over the model's directions, with these weights.

        A model that CTranslate2 cannot run must itself hold them.
        """
        self._outputs = self._translated(weights)
        return self.rescore("bleu")

    def rescore(self, metric: str) -> float:
        """Return a metric's mean for the translations that `score` made last."""
        each = zip(self._directions, self._outputs, strict=True)
        return fmean(scorer.score(metric, output) for (*_, scorer), output in each)

    def try_out(self, weights: dict[str, Tensor]) -> None:
        """Translate one line, so that a GPU that CTranslate2 cannot use fails at once."""
        if not self._engine:
            self._translated(weights, 1)

    def _translated(self, weights: dict[str, Tensor], most: int | None = None) -> list[list[str]]:
        run, outputs = self._run, []
        if run.compute.gpu and not self._engine:
            torch.cuda.empty_cache()  # CTranslate2 cannot use the memory that torch keeps
        with TemporaryDirectory(dir=run.work) as name:
            folder = Path(name)
            if not self._engine:
                write_ctranslate2(folder, weights, run.shape, self._pieces, "float32")
            shutil.copy(run.subwords / MODEL_FILE, folder)
            for info, lines, _ in self._directions:
                info.save(folder)
                compute = (run.compute.threads, run.compute.gpu)
                translator = Translator(folder, 1, *compute, paragraphs=False, engine=self._engine)
                outputs.append(translator.translate(lines[:most]))
        return outputs
