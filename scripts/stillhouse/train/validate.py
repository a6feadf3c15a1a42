"""Validation: the loss, and greedy BLEU by the same path that later translates."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from fairseq import metrics
from torch import Tensor

from stillhouse.config.recipe import MAX_PIECES
from stillhouse.corpus.folder import column_of
from stillhouse.decode.translator import Translator
from stillhouse.model.convert import write_ctranslate2
from stillhouse.model.folder import About, subwords_sha256
from stillhouse.score.metrics import bleu_metric
from stillhouse.subwords.vocabulary import MODEL_FILE, Vocabulary
from stillhouse.train.run import Run


def describe(run: Run, source_sizes: np.ndarray[Any, Any]) -> About:
    """Describe the model in training. The lengths that it sees set where long input is cut."""
    usual, rare = np.percentile(source_sizes, [99, 99.9])
    most = int(min(max(1.5 * rare, 32), MAX_PIECES))
    digest = subwords_sha256(run.subwords)
    return About(run.source, run.target, "ctranslate2", "float32", 1, digest, int(usual), most, [])


def validation_loss(trainer: Any) -> float:
    """Bits for each target piece."""
    with metrics.aggregate(new_root=True) as totals:
        for sample in trainer.get_valid_iterator("valid").next_epoch_itr(shuffle=False):
            trainer.valid_step(sample)
    return float(totals.get_smoothed_values()["loss"])


class GreedyBleu:
    def __init__(self, run: Run, about: About) -> None:
        self._run, self._about = run, about
        self._pieces = Vocabulary(run.subwords / MODEL_FILE).pieces
        self._source = list(column_of(run.valid_text, run.source))
        self.metric = bleu_metric(run.target, [list(column_of(run.valid_text, run.target))], None)

    def score(self, weights: dict[str, Tensor]) -> float:
        run = self._run
        with TemporaryDirectory(dir=run.work) as name:
            folder = Path(name)
            write_ctranslate2(folder, weights, run.shape, self._pieces, "float32")
            shutil.copy(run.subwords / MODEL_FILE, folder)
            self._about.save(folder)
            translator = Translator(folder, threads=run.compute.threads, gpu=run.compute.gpu)
            return float(self.metric.corpus_score(translator.translate(self._source), None).score)
