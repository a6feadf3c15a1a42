"""Validation: the loss, and greedy BLEU by the same path that later translates."""

import shutil
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from fairseq import metrics
from torch import Tensor

from stillhouse.config.recipe import MAX_PIECES
from stillhouse.corpus.folder import column_of
from stillhouse.decode.fairseq_engine import FairseqEngine
from stillhouse.decode.translator import Translator
from stillhouse.model.convert import write_ctranslate2
from stillhouse.model.folder import About, subwords_sha256
from stillhouse.score.metrics import Scorer
from stillhouse.subwords.vocabulary import MODEL_FILE, Vocabulary, language_tag
from stillhouse.train.run import Run


def describe(run: Run, source_sizes: np.ndarray[Any, Any]) -> About:
    """Describe the model in training. The lengths that it sees set where long input is cut."""
    usual, rare = np.percentile(source_sizes, [99, 99.9])
    most = int(min(max(1.5 * rare, 32), MAX_PIECES))
    digest = subwords_sha256(run.subwords)
    about = About(run.source, run.target, run.engine, "float32", 1, digest, int(usual), most, [])
    return replace(about, guards=run.guarded, translates=not run.only_predicts)


def validation_loss(trainer: Any) -> float:
    """Bits for each target piece."""
    with metrics.aggregate(new_root=True) as totals:
        for sample in trainer.get_valid_iterator("valid").next_epoch_itr(shuffle=False):
            trainer.valid_step(sample)
    return float(totals.get_smoothed_values()["loss"])


class GreedyBleu:
    """The mean over the model's directions."""

    def __init__(self, run: Run, about: About, trainer: Any) -> None:
        self._run = run
        self._pieces = Vocabulary(run.subwords / MODEL_FILE).pieces
        live = run.engine == "fairseq"
        self._engine = FairseqEngine([trainer.get_model()], trainer.task) if live else None
        self._directions = []
        for text, (source, target) in zip(run.valid_text, run.pairs, strict=True):
            tag = language_tag(target) if run.directions else None
            own = replace(about, source=source, target=target, tag=tag)
            self.scorer = Scorer(target, [list(column_of(text, target))])
            self._directions.append((own, list(column_of(text, source)), self.scorer))

    def score(self, weights: dict[str, Tensor]) -> float:
        """A model that CTranslate2 cannot run must itself hold these weights."""
        run, scores = self._run, []
        with TemporaryDirectory(dir=run.work) as name:
            folder = Path(name)
            if not self._engine:
                write_ctranslate2(folder, weights, run.shape, self._pieces, "float32")
            shutil.copy(run.subwords / MODEL_FILE, folder)
            for about, lines, scorer in self._directions:
                about.save(folder)
                compute = (run.compute.threads, run.compute.gpu)
                translator = Translator(folder, 1, *compute, paragraphs=False, engine=self._engine)
                scores.append(scorer.score("bleu", translator.translate(lines)))
        return fmean(scores)
