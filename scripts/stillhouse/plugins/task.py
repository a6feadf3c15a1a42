"""fairseq's translation task over several corpora, each drawn at its own rate."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from fairseq.data import ConcatDataset, Dictionary, LanguagePairDataset, PrependTokenDataset
from fairseq.data.indexed_dataset import MMapIndexedDataset
from fairseq.tasks import register_task
from fairseq.tasks.translation import TranslationConfig, TranslationTask
from numpy.typing import NDArray
from torch import Tensor

from stillhouse.config.recipe import Part
from stillhouse.errors import UserError
from stillhouse.subwords.vocabulary import BACKTRANSLATION_TAG, DICTIONARY_FILE

_SAMPLED_PAIRS = 100_000


def draw(size: int, count: int, epoch: int, seed: int) -> NDArray[np.int64]:
    """This epoch's `count` of `size` lines. No line recurs before every line has had its turn."""
    start, end = (epoch - 1) * count, epoch * count
    rounds = [
        np.random.default_rng([seed, turn]).permutation(size)[
            max(0, start - turn * size) : end - turn * size
        ]
        for turn in range(start // size, (end - 1) // size + 1)
    ]
    return np.concatenate(rounds)


class Mixture(LanguagePairDataset):
    def __init__(
        self, parts: Sequence[Part], langs: tuple[str, str], dictionary: Dictionary, seed: int
    ) -> None:
        sources, targets = [], []
        for part in parts:
            if not (part.folder / f"{langs[0]}.bin").stat().st_size:
                raise UserError(f"{part.folder} has no pairs left; the cleaning logs say why")
            source, target = (MMapIndexedDataset(str(part.folder / lang)) for lang in langs)
            if part.tagged:
                source = PrependTokenDataset(source, dictionary.index(BACKTRANSLATION_TAG))
            sources.append(source)
            targets.append(target)
        source, target = ConcatDataset(sources), ConcatDataset(targets)
        super().__init__(
            source, source.sizes, dictionary, target, target.sizes, dictionary, False, False
        )
        self.part_sizes = [len(target) for target in targets]
        sized = list(zip(parts, self.part_sizes, strict=True))
        base = sum(size for part, size in sized if part.ratio is None)
        self.draws = [
            max(1, round(part.ratio * base)) if part.ratio and base else size
            for part, size in sized
        ]
        self.seed, self.epoch = seed, 1

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    @property
    def supports_prefetch(self) -> bool:
        return False

    def drawn(self, epoch: int) -> NDArray[np.int64]:
        starts = np.cumsum([0, *self.part_sizes[:-1]])
        parts = zip(starts, self.part_sizes, self.draws, strict=True)
        return np.concatenate([at + draw(size, n, epoch, self.seed) for at, size, n in parts])

    def ordered_indices(self) -> NDArray[np.int64]:
        """The epoch's lines by length, so that batches need little padding."""
        lines = np.random.default_rng([self.seed, self.epoch]).permutation(self.drawn(self.epoch))
        source, target = self.src_sizes[lines], self.tgt_sizes[lines]
        longer = np.maximum(source, target).astype(np.int16)
        return lines[np.lexsort(((source - target).astype(np.int16), longer))]


@register_task("stillhouse_translation", dataclass=TranslationConfig)
class MixedTranslationTask(TranslationTask):
    """`data` is a folder with the one dictionary, such as a model folder."""

    @classmethod
    def setup_task(cls, cfg: TranslationConfig, **_: Any) -> "MixedTranslationTask":
        dictionary = Dictionary.load(str(Path(cfg.data, DICTIONARY_FILE)))
        return cls(cfg, dictionary, dictionary)

    def load_parts(self, split: str, parts: Sequence[Part], seed: int) -> None:
        langs = (self.cfg.source_lang, self.cfg.target_lang)
        self.datasets[split] = Mixture(parts, langs, self.target_dictionary, seed)

    @cached_property
    def sampled_pairs(self) -> list[tuple[Tensor, Tensor]]:
        """A bounded sample of the training pairs, for statistics."""
        data = self.datasets["train"]
        lines = data.drawn(1)
        lines = lines[:: -(-len(lines) // _SAMPLED_PAIRS)]
        return [(data.src[line], data.tgt[line]) for line in lines.tolist()]

    @cached_property
    def target_counts(self) -> Tensor:
        targets = torch.cat([target for _, target in self.sampled_pairs])
        return targets.bincount(minlength=len(self.target_dictionary))
