"""Several corpora as one dataset, each drawn at its own rate for its own objective."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
import torch
from fairseq.data import ConcatDataset, Dictionary, LanguagePairDataset, PrependTokenDataset
from fairseq.data.data_utils import collate_tokens
from fairseq.data.indexed_dataset import MMapIndexedDataset
from numpy.typing import NDArray
from torch.nn import functional

from stillhouse.config.recipe import Part
from stillhouse.errors import UserError
from stillhouse.plugins.noise import Examples
from stillhouse.subwords.vocabulary import BACKTRANSLATION_TAG, WORD_START, language_tag
from stillhouse.subwords.word_links import FERTILITIES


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


def lines_drawn(parts: Sequence[Part], sizes: Sequence[int], temperature: float) -> list[int]:
    """Each part's lines in an epoch. A direction's share goes with its size to 1/`temperature`."""
    real: Counter[object] = Counter()
    for part, size in zip(parts, sizes, strict=True):
        real[part.pair] += size * (part.ratio is None)
    base, powers = real.total(), sum(size ** (1 / temperature) for size in real.values())

    def count(part: Part, size: int) -> float:
        if part.ratio is None:
            return float(size * real[part.pair] ** (1 / temperature - 1) * base / powers)
        return part.ratio * base or size

    return [max(1, round(count(*each))) for each in zip(parts, sizes, strict=True)]


class Mixture(LanguagePairDataset):
    """`src` and `tgt` hold the text as it is stored. Noise is added as a line is read."""

    def __init__(
        self,
        parts: Sequence[Part],
        langs: tuple[str, str],
        dictionary: Dictionary,
        seed: int,
        temperature: float,
    ) -> None:
        sources, targets = zip(*(_sides(part, langs, dictionary) for part in parts), strict=True)
        source, target = ConcatDataset(sources), ConcatDataset(targets)
        sizes = [np.array(source.sizes), np.array(target.sizes)]
        self.parts, self.part_sizes = parts, [len(target) for target in targets]
        self.starts = list(accumulate(self.part_sizes[:-1], initial=0))
        self.draws = lines_drawn(parts, self.part_sizes, temperature)
        self.seed, self.epoch = seed, 1
        starts_word = [piece.startswith(WORD_START) for piece in dictionary.symbols]
        self._ordinary = range(dictionary.index("<0xFF>") + 1, len(dictionary))
        self._examples: dict[int, Examples] = {}
        for number, (part, start) in enumerate(zip(parts, self.starts, strict=True)):
            if part.objective in ("denoise", "masked"):
                joined = bool(part.noise.permute or part.masking.next_sentence)
                made = self._examples[number] = Examples(targets[number], starts_word, joined)
                for side in sizes:
                    side[start : start + len(made.sizes)] = made.sizes
        self._fertilities = {
            number: MMapIndexedDataset(str(part.fertilities / FERTILITIES))
            for number, part in enumerate(parts)
            if part.fertilities
        }
        super().__init__(source, sizes[0], dictionary, target, sizes[1], dictionary, False, False)

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    @property
    def supports_prefetch(self) -> bool:
        return False

    def drawn(self, epoch: int) -> NDArray[np.int64]:
        parts = zip(self.starts, self.part_sizes, self.draws, strict=True)
        return np.concatenate([at + draw(size, n, epoch, self.seed) for at, size, n in parts])

    def ordered_indices(self) -> NDArray[np.int64]:
        """The epoch's lines by length, so that batches need little padding."""
        lines = np.random.default_rng([self.seed, self.epoch]).permutation(self.drawn(self.epoch))
        source, target = self.src_sizes[lines], self.tgt_sizes[lines]
        longer = np.maximum(source, target).astype(np.int16)
        return lines[np.lexsort(((source - target).astype(np.int16), longer))]

    def __getitem__(self, index: int) -> dict[str, Any]:
        number = bisect_right(self.starts, index) - 1
        part, line = self.parts[number], index - self.starts[number]
        objective = "translate" if part.objective == "denoise" else part.objective
        if number not in self._examples:
            example = {**super().__getitem__(index), "objective": objective}
            if part.fertilities:  # tags before the source become nothing
                counts = self._fertilities[number][line]
                example["fertilities"] = functional.pad(
                    counts, (len(example["source"]) - len(counts), 0)
                )
            return example
        examples = self._examples[number]
        random = np.random.default_rng([self.seed, self.epoch, index])
        if part.objective == "masked":
            source, target = examples.masked(line, part.masking, self._ordinary, random)
        else:
            source, target = examples.denoising(line, part.noise, random)
        if part.language_tag and part.pair:
            source = [self.src_dict.index(language_tag(part.pair[1])), *source]
            target = [self.src_dict.pad()] * (part.objective == "masked") + target
        sides = {"source": torch.tensor(source), "target": torch.tensor(target)}
        return {"id": index, "objective": objective, **sides}

    def collater(self, samples: list[dict[str, Any]], pad_to_length: None = None) -> dict[str, Any]:
        """One of fairseq's batches for each objective."""
        groups = defaultdict(list)
        for sample in samples:
            groups[sample["objective"]].append(sample)
        batches = []
        for objective, group in groups.items():
            batch = {**super().collater(group), "objective": objective}
            if "fertilities" in group[0]:
                counts = {sample["id"]: sample["fertilities"] for sample in group}
                batch["fertilities"] = collate_tokens([counts[i] for i in batch["id"].tolist()], 0)
            batches.append(batch)
        return {"batches": batches} if batches else {}


def _sides(part: Part, langs: tuple[str, str], dictionary: Dictionary) -> tuple[Any, Any]:
    langs = part.pair or langs
    if not (part.folder / f"{langs[0]}.bin").stat().st_size:
        raise UserError(f"{part.folder} has no pairs left; the cleaning logs say why")
    source, target = (MMapIndexedDataset(str(part.folder / lang)) for lang in langs)
    for tag in [BACKTRANSLATION_TAG] * part.tagged + [language_tag(langs[1])] * part.language_tag:
        source = PrependTokenDataset(source, dictionary.index(tag))
    return source, target
