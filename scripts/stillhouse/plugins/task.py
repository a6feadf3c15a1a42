"""fairseq's translation task over several corpora, each drawn at its own rate."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from fairseq.data import Dictionary
from fairseq.tasks import register_task
from fairseq.tasks.translation import TranslationConfig, TranslationTask
from torch import Tensor

from stillhouse.config.recipe import Part
from stillhouse.model.folder import ENCODER_FOLDER
from stillhouse.plugins.hub_states import HubStates
from stillhouse.plugins.mixture import Mixture, Sides
from stillhouse.subwords.vocabulary import DICTIONARY_FILE, MODEL_FILE, Vocabulary

_SAMPLED_PAIRS = 100_000


@register_task("stillhouse_translation", dataclass=TranslationConfig)
class MixedTranslationTask(TranslationTask):
    """Trains on a mixture of corpora.

    `data` is a folder with the dictionary, such as a model folder.
    """

    hub_folder: Path | None = None  # of a Hugging Face encoder that is not in that folder

    @classmethod
    def setup_task(cls, cfg: TranslationConfig, **_: Any) -> "MixedTranslationTask":
        """Load the one dictionary that source and target share."""
        dictionary = Dictionary.load(str(Path(cfg.data, DICTIONARY_FILE)))
        return cls(cfg, dictionary, dictionary)

    def load_parts(
        self, split: str, parts: Sequence[Part], seed: int, temperature: float = 1
    ) -> None:
        """Open binarised corpora as the dataset of a split."""
        langs = (self.cfg.source_lang, self.cfg.target_lang)
        self.datasets[split] = Mixture(parts, langs, self.target_dictionary, seed, temperature)

    @cached_property
    def hub_states(self) -> HubStates:
        """The Hugging Face encoder that gives features, loaded on first use."""
        folder = self.hub_folder or Path(self.cfg.data, ENCODER_FOLDER)
        return HubStates(folder, Vocabulary(Path(self.cfg.data, MODEL_FILE)))

    @cached_property
    def sampled_pairs(self) -> Sides:
        """A bounded sample of the training pairs, for statistics."""
        data: Mixture = self.datasets["train"]
        lines = data.drawn(1)
        return data.stored(lines[:: -(-len(lines) // _SAMPLED_PAIRS)])

    @cached_property
    def target_counts(self) -> Tensor:
        """How often each piece occurs in the sampled targets."""
        targets = torch.from_numpy(self.sampled_pairs["target"].values.astype(np.int64))
        return targets.bincount(minlength=len(self.target_dictionary))
