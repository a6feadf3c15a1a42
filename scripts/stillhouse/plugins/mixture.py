"""Several corpora as one dataset, each drawn at its own rate for its own objective."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np
from fairseq.data import Dictionary
from numpy.typing import NDArray

from stillhouse.config.recipe import Part
from stillhouse.errors import UserError
from stillhouse.plugins.denoising import Examples
from stillhouse.subwords.ids import IdLines, Numbers
from stillhouse.subwords.vocabulary import BACKTRANSLATION_TAG, PAD, WORD_START, language_tag
from stillhouse.subwords.word_alignment import FERTILITIES


def draw(size: int, count: int, epoch: int, seed: int) -> NDArray[np.int64]:
    """Draw an epoch's `count` of `size` lines.

    No line recurs before every line has had its turn.
    """
    start, end = (epoch - 1) * count, epoch * count
    rounds = [
        np.random.default_rng([seed, turn]).permutation(size)[
            max(0, start - turn * size) : end - turn * size
        ]
        for turn in range(start // size, (end - 1) // size + 1)
    ]
    return np.concatenate(rounds)


def lines_drawn(parts: Sequence[Part], sizes: Sequence[int], temperature: float) -> list[int]:
    """Count the lines that an epoch draws from each part.

    A direction's share goes with its size to the power of 1/`temperature`.
    """
    weighted = [(part, size * part.weight) for part, size in zip(parts, sizes, strict=True)]
    real: dict[object, float] = defaultdict(float)
    for part, size in weighted:
        real[part.pair] += size * (part.ratio is None)
    base, powers = sum(real.values()), sum(size ** (1 / temperature) for size in real.values())

    def count(part: Part, size: float) -> float:
        if part.ratio is None:
            return float(size * real[part.pair] ** (1 / temperature - 1) * base / powers)
        return part.ratio * base or size

    return [max(1, round(count(*each))) for each in weighted]


class Ragged(NamedTuple):
    """Holds lines of unequal length: all their values in a row, and how many each line has."""

    values: Numbers
    sizes: Numbers

    @classmethod
    def of(cls, lines: Sequence[Sequence[int]]) -> "Ragged":
        """Pack lists of ids."""
        return cls(np.fromiter(chain(*lines), np.int64), np.array(list(map(len, lines))))

    @classmethod
    def read(cls, stored: IdLines, lines: Numbers) -> "Ragged":
        """Read these lines of a binarised corpus."""
        return cls(stored.joined(lines), stored.sizes[lines])

    @classmethod
    def joined(cls, each: Sequence["Ragged"]) -> "Ragged":
        """Concatenate several sets of lines."""
        return cls(*map(np.concatenate, zip(*each, strict=True)))

    def prefixed(self, prefix: Sequence[int]) -> "Ragged":
        """Put `prefix` before every line."""
        if not prefix:
            return self
        starts = np.repeat(self.sizes.cumsum() - self.sizes, len(prefix))
        values = np.insert(self.values, starts, np.tile(prefix, len(self.sizes)))
        return Ragged(values, self.sizes + len(prefix))


Sides = dict[str, Ragged]  # "source", "target" and perhaps "fertilities"


class _Corpus:
    """Reads one part of a mixture, and adds its tags and its noise."""

    def __init__(self, part: Part, langs: tuple[str, str], dictionary: Dictionary) -> None:
        langs = part.pair or langs
        if not (part.folder / f"{langs[0]}.bin").stat().st_size:
            raise UserError(f"{part.folder} has no pairs left; the cleaning logs say why")
        self._part = part
        self.objective = "translate" if part.objective == "denoise" else part.objective
        self._source, self._target = (IdLines(part.folder, lang) for lang in langs)
        self._fertilities = part.fertilities and IdLines(part.fertilities, FERTILITIES)
        tags = [language_tag(langs[1])] * part.language_tag + [BACKTRANSLATION_TAG] * part.tagged
        self._tags = list(map(dictionary.index, tags))
        self._ordinary = range(dictionary.index("<0xFF>") + 1, len(dictionary))
        self._examples = None
        self.source_sizes = self._source.sizes + len(tags)
        self.target_sizes = self._target.sizes
        if part.objective in ("denoise", "masked"):
            starts_word = [piece.startswith(WORD_START) for piece in dictionary.symbols]
            joined = bool(part.noise.permute or part.masking.next_sentence)
            self._examples = Examples(self._target, starts_word, joined)
            self.source_sizes = self._examples.sizes + len(tags)
            self.target_sizes = self._examples.sizes

    def stored(self, lines: Numbers) -> Sides:
        source = Ragged.read(self._source, lines).prefixed(self._tags)
        return {"source": source, "target": Ragged.read(self._target, lines)}

    def examples(self, lines: Numbers, random: np.random.Generator) -> Sides:
        part, examples = self._part, self._examples
        if examples is None:
            sides = self.stored(lines)
            if self._fertilities:  # tags before the source become nothing
                counts = Ragged.read(self._fertilities, lines)
                sides["fertilities"] = counts.prefixed([0] * len(self._tags))
            return sides
        if part.objective == "masked":
            made = [examples.masked(n, part.masking, self._ordinary, random) for n in lines]
        else:
            made = [examples.denoising(n, part.noise, random) for n in lines]
        source, target = map(Ragged.of, zip(*made, strict=True))
        padding = [PAD] * len(self._tags) if part.objective == "masked" else []
        return {"source": source.prefixed(self._tags), "target": target.prefixed(padding)}


class Mixture:
    """Numbers the lines of all parts as one dataset."""

    def __init__(
        self,
        parts: Sequence[Part],
        langs: tuple[str, str],
        dictionary: Dictionary,
        seed: int,
        temperature: float,
    ) -> None:
        self._corpora = [_Corpus(part, langs, dictionary) for part in parts]
        self.source_sizes = np.concatenate([c.source_sizes for c in self._corpora], dtype=np.int16)
        self.target_sizes = np.concatenate([c.target_sizes for c in self._corpora], dtype=np.int16)
        self.part_sizes = [len(corpus.target_sizes) for corpus in self._corpora]
        self._starts = list(accumulate(self.part_sizes[:-1], initial=0))
        self.draws, self.seed = lines_drawn(parts, self.part_sizes, temperature), seed

    def drawn(self, epoch: int) -> NDArray[np.int64]:
        """Return the numbers of the lines that an epoch trains on."""
        parts = zip(self._starts, self.part_sizes, self.draws, strict=True)
        return np.concatenate([at + draw(size, n, epoch, self.seed) for at, size, n in parts])

    def stored(self, lines: Numbers) -> Sides:
        """Read lines as they are stored, without noise."""
        return _joined([corpus.stored(its_lines) for corpus, its_lines in self._by_corpus(lines)])

    def examples(self, lines: Numbers, epoch: int) -> dict[str, Sides]:
        """Read lines with this epoch's noise, grouped by objective."""
        random = np.random.default_rng([self.seed, epoch, int(lines[0])])
        groups = defaultdict(list)
        for corpus, its_lines in self._by_corpus(lines):
            groups[corpus.objective].append(corpus.examples(its_lines, random))
        return {objective: _joined(group) for objective, group in groups.items()}

    def _by_corpus(self, lines: Numbers) -> Iterator[tuple[_Corpus, Numbers]]:
        owners = np.searchsorted(self._starts, lines, "right") - 1
        for number in np.unique(owners):
            yield self._corpora[number], lines[owners == number] - self._starts[number]


def _joined(group: Sequence[Sides]) -> Sides:
    shared = [name for name in group[0] if all(name in sides for sides in group)]
    return {name: Ragged.joined([sides[name] for sides in group]) for name in shared}
