"""The jobs that make what a model trains on: real, synthetic and unpaired text."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from stillhouse.config.data import (
    Backtranslate,
    Denoise,
    Distill,
    FromCorpora,
    Predict,
    Synthetic,
    Unpaired,
    Weighted,
)
from stillhouse.config.recipe import DEFAULT_BEAM, CorpusUse, sample_size
from stillhouse.config.systems import Hardware, Shipped, Trained
from stillhouse.errors import UserError
from stillhouse.graph import stages
from stillhouse.graph.corpora import CorpusJobs
from stillhouse.graph.jobs import COMPUTE
from stillhouse.graph.pairs import Pair, PairJobs, Subwords

# A system's model folder for a direction and a round, and what it runs on.
Translators = Callable[[str, Pair, int | None], tuple[Path, Hardware]]


class Dataset(NamedTuple):
    """One corpus of a model's training data."""

    text: Path
    ids: Path
    pair: Pair  # the columns that are read
    use: CorpusUse
    corpora: Sequence[str] = ()  # the config's names of those that it is made from
    entry: FromCorpora | None = None  # its entry under `data`, unless it is real pairs


class DataJobs:
    """The data of one model. `round_` counts iterated back-translation from 1."""

    def __init__(
        self,
        pairs: PairJobs,
        translators: Translators,
        name: str,
        directions: list[Pair],
        subwords: Subwords,
        round_: int,
    ) -> None:
        system = pairs.experiment.systems[name]
        assert isinstance(system, Trained)
        self.pairs, self.graph, self.translators = pairs, pairs.graph, translators
        self.name, self.system, self.round = name, system, round_
        self.directions, self.subwords = directions, subwords
        self.entries_with_text: set[int] = set()  # by their place under `data`

    def datasets(self) -> list[Dataset]:
        datasets = [dataset for pair in self.directions for dataset in self._parallel(pair)]
        for entry in self.system.data:
            if isinstance(entry, Unpaired):
                datasets += self._unpaired(entry)
        return datasets

    def monolingual(
        self, names: list[str], pair_of: dict[str, Pair], lines: int | None = None
    ) -> dict[str, Path]:
        """Give each language's text in these corpora. `pair_of` has a pair for each language."""
        corpora = {lang: self._corpora(pair_of[lang]) for lang in sorted(pair_of)}
        return {
            lang: each.training_text(usable, [lang], lines)
            for lang, each in corpora.items()
            if (usable := each.usable(names, [lang]))
        }

    def _corpora(self, pair: Pair) -> CorpusJobs:
        return self.pairs.corpora(pair, self.subwords.multilingual)

    def _note_text(self, entry: object) -> None:
        data = self.system.data
        self.entries_with_text.update(n for n, each in enumerate(data) if each == entry)

    def _dataset(self, text: Path, columns: Pair, use: CorpusUse, pair: Pair) -> Dataset:
        source, target = columns
        if (shares := self.system.variation) and source != target:
            call = stages.augment(
                corpus=text,
                subwords=self.subwords.path,
                source=source,
                target=target,
                shares=shares,
            )
            text = self.graph.add(
                f"{text.name}{'.robust' * self.system.is_robust}.to-{target}", call
            )
        if self.subwords.multilingual:
            use = use.model_copy(update={"pair": columns, "language_tag": True})
        ids = self.pairs.binarise(text, self.subwords)
        self._corpora(pair).counted[ids] = [text.name]
        return Dataset(text, ids, columns, use)

    def _parallel(self, pair: Pair) -> list[Dataset]:
        datasets = self._real(pair)
        for entry in self.system.data:
            if isinstance(entry, Synthetic):
                texts = [t for n in self._rounds(entry) if (t := self._synthetic(entry, pair, n))]
                names = self._corpora(pair).usable(entry.corpora, self._langs_read(entry, pair))
                for text in texts:
                    use = CorpusUse(
                        ratio=entry.ratio and entry.ratio / len(texts) / len(self.directions),
                        tagged=isinstance(entry, Backtranslate) and entry.tagged,
                    )
                    dataset = self._dataset(text, pair, use, pair)
                    datasets.append(dataset._replace(corpora=names, entry=entry))
                    self._note_text(entry)
        return datasets

    def _real(self, pair: Pair) -> list[Dataset]:
        """Join the parallel corpora of each weight. A pair that several have takes the highest."""
        corpora, by_weight = self._corpora(pair), defaultdict[float, list[str]](list)
        for entry in self.system.data:
            if isinstance(entry, str | Weighted):
                group = Weighted(corpus=[entry]) if isinstance(entry, str) else entry
                for name in group.corpus:
                    self._check_real(name, group.weight, by_weight)
                for name in corpora.usable(group.corpus, corpora.langs):
                    by_weight[group.weight].append(name)
                    self._note_text(entry)
        texts: dict[float, Path] = {}
        for weight, names in sorted(by_weight.items(), reverse=True):
            texts[weight] = corpora.training_text(names, corpora.langs, used=list(texts.values()))
        return [
            self._dataset(texts[weight], pair, CorpusUse(weight=weight), pair)._replace(
                corpora=names
            )
            for weight, names in by_weight.items()
        ]

    def _check_real(self, name: str, weight: float, by_weight: dict[float, list[str]]) -> None:
        key = f"config: systems.{self.name}.data"
        if self.pairs.experiment.corpora[name].monolingual:
            raise UserError(f"{key}: {name} is monolingual, and `corpus` takes parallel ones")
        if any(name in names for other, names in by_weight.items() if other != weight):
            raise UserError(f"{key}: {name} is listed with two weights")

    def _langs_read(self, entry: Synthetic, pair: Pair) -> list[str]:
        """List the languages of the real text that synthetic text is made from."""
        if isinstance(entry, Distill) and entry.closest:
            return self._corpora(pair).langs
        return [pair[1] if isinstance(entry, Backtranslate) else pair[0]]

    def _rounds(self, entry: Synthetic) -> range:
        if not isinstance(entry, Backtranslate) or entry.rounds == 1:
            return range(1, 2)
        return range(1 if entry.append else self.round, self.round + 1)

    def _synthetic(self, entry: Synthetic, pair: Pair, round_: int) -> Path | None:
        """Translate real text: the target side to back-translate, and else the source side."""
        way = (pair[1], pair[0]) if isinstance(entry, Backtranslate) else pair
        corpora, closest = self._corpora(pair), isinstance(entry, Distill) and entry.closest
        langs = self._langs_read(entry, pair)
        if not (names := corpora.usable(entry.corpora, langs)):
            return None
        text, experiment = corpora.training_text(names, langs, entry.lines), self.pairs.experiment
        by = entry.by if round_ == 1 else self.name
        model, hardware = self.translators(by, way, round_ - 1 or None)
        trained_here = isinstance(experiment.systems[by], Shipped)
        stepwise = not trained_here or experiment.members(by)[0].model.stepwise
        searched = isinstance(entry, Distill) and not entry.sample and stepwise
        label = f"{'-'.join(way)}.{by}{f'.round{round_ - 1}' * (round_ > 1)}.{'+'.join(names)}"
        for setting in ("lines", "beam", "sample", "samples", "drop_worst", "closest"):
            value = getattr(entry, setting, None)
            if value and value != type(entry).model_fields[setting].default:
                label += f".{setting}{'' if value is True else value}"
        label += ".multilingual" * self.subwords.multilingual
        shards = [
            self.graph.add(
                f"{label}.shard{shard}",
                stages.decode(
                    corpus=text,
                    model=model,
                    shard=shard,
                    shards=entry.shards,
                    beam=entry.beam or (DEFAULT_BEAM if searched else 1),
                    sample=sample_size(entry.sample),
                    samples=entry.samples,
                    closest=closest,
                    scores=bool(entry.drop_worst),
                    compute=COMPUTE,
                ),
                hardware,
            )
            for shard in range(entry.shards)
        ]
        call = stages.merge(corpus=text, shards=shards, drop_worst=entry.drop_worst)
        merged = self.graph.add(label, call)
        corpora.counted[merged] = [merged.name]
        return merged

    def _unpaired(self, entry: Unpaired) -> list[Dataset]:
        if isinstance(entry, Denoise):
            use = CorpusUse(objective="denoise", noise=entry.noise)
        else:
            assert isinstance(entry, Predict)
            use = CorpusUse(objective=entry.objective, masking=entry.masking)
        usual = {"denoise": "both", "masked": "source"}.get(use.objective, "target")
        sides = {"source": [0], "target": [1], "both": [0, 1]}[entry.side or usual]
        pair_of = {pair[side]: pair for pair in self.directions for side in sides}
        datasets, texts = [], self.monolingual(entry.corpora, pair_of, entry.lines)
        for lang, text in texts.items():
            share = use.model_copy(update={"ratio": entry.ratio / len(texts), "pair": (lang, lang)})
            names = self._corpora(pair_of[lang]).usable(entry.corpora, [lang])
            dataset = self._dataset(text, (lang, lang), share, pair_of[lang])
            datasets.append(dataset._replace(corpora=names, entry=entry))
            self._note_text(entry)
        return datasets
