"""The steps that make what a system trains on: real, synthetic and unpaired text."""

from collections.abc import Callable
from typing import Any, NamedTuple

from stillhouse.config.data import Backtranslate, Denoise, Distill, Predict, Synthetic, Unpaired
from stillhouse.config.recipe import DEFAULT_BEAM, sample_size
from stillhouse.config.systems import Hardware, Shipped, Trained
from stillhouse.workflow.steps import Inputs, Step, given
from stillhouse.workflow.texts import Pair, Subwords, Texts

# A system's model folder for a direction and a round, and what it runs on.
Translators = Callable[[str, Pair, int | None], tuple[Step, Hardware]]


class Drawn(NamedTuple):
    """A corpus, and how training draws from it."""

    text: Step
    ids: Step
    pair: Pair  # the columns that are read
    draw: dict[str, Any]


class DataSteps:
    """The data of one model. `round_` counts iterated back-translation from 1."""

    def __init__(
        self,
        texts: Texts,
        translators: Translators,
        name: str,
        directions: list[Pair],
        subwords: Subwords,
        round_: int,
    ) -> None:
        system = texts.experiment.systems[name]
        assert isinstance(system, Trained)
        self.texts, self.steps, self.translators = texts, texts.steps, translators
        self.name, self.system, self.round = name, system, round_
        self.directions, self.subwords = directions, subwords

    def parts(self) -> list[Drawn]:
        parts = [part for pair in self.directions for part in self._paired(pair)]
        for data in self.system.data:
            if isinstance(data, Unpaired):
                parts += self._unpaired(data)
        return parts

    def _part(self, corpus: Step, pair: Pair, draw: dict[str, Any], owner: Pair) -> Drawn:
        if (shares := self.system.variation) and pair[0] != pair[1]:
            corpus = self.steps.add(
                "vary",
                f"{corpus.label}.to-{pair[1]}",
                {"corpus": corpus, "subwords": self.subwords.step},
                source=pair[0],
                target=pair[1],
                shares=shares.model_dump(exclude_defaults=True),
            )
        if self.subwords.tagged:
            draw |= {"pair": pair, "language_tag": True}
        ids = self.texts.binarised(corpus, self.subwords)
        self.texts.of(owner, self.subwords.tagged).counted[ids] = [ids.label]
        return Drawn(corpus, ids, pair, draw)

    def _paired(self, pair: Pair) -> list[Drawn]:
        text, data = self.texts.of(pair, self.subwords.tagged), self.system.data
        real = text.usable([each for each in data if isinstance(each, str)], text.langs)
        parts = [self._part(text.gathered(real, text.langs), pair, {}, pair)] if real else []
        for each in data:
            if isinstance(each, Synthetic):
                made = [
                    corpus for n in self._rounds(each) if (corpus := self._synthetic(each, pair, n))
                ]
                for corpus in made:
                    ratio = each.ratio and each.ratio / len(made) / len(self.directions)
                    draw = {
                        "ratio": ratio,
                        "tagged": isinstance(each, Backtranslate) and each.tagged,
                    }
                    parts.append(self._part(corpus, pair, draw, pair))
        return parts

    def _rounds(self, data: Synthetic) -> range:
        if not isinstance(data, Backtranslate) or data.rounds == 1:
            return range(1, 2)
        return range(1 if data.append else self.round, self.round + 1)

    def _synthetic(self, data: Synthetic, pair: Pair, round_: int) -> Step | None:
        """Back-translation gives real targets to the reverse model; the other kinds, sources."""
        way = (pair[1], pair[0]) if isinstance(data, Backtranslate) else pair
        text, closest = self.texts.of(pair, self.subwords.tagged), getattr(data, "closest", False)
        langs = text.langs if closest else [way[0]]
        if not (names := text.usable(data.corpora, langs)):
            return None
        corpus = text.gathered(names, langs, data.lines)
        by = data.by if round_ == 1 else self.name
        model, hardware = self.translators(by, way, round_ - 1 or None)
        label = f"{'-'.join(way)}.{by}{f'.round{round_ - 1}' * (round_ > 1)}.{'+'.join(names)}"
        own = isinstance(self.texts.experiment.systems[by], Shipped)
        stepwise = not own or self.texts.experiment.members(by)[0].model.stepwise
        searched = isinstance(data, Distill) and not data.sample and stepwise
        options = given(
            sample=sample_size(data.sample),
            samples=data.samples if data.samples > 1 else None,
            closest=closest or None,
            scores=bool(data.drop_worst) or None,
        )
        shards = [
            self.steps.add(
                "decode",
                f"{label}.{shard}",
                {"corpus": corpus, "model": model},
                hardware,
                shard=shard,
                shards=data.shards,
                beam=data.beam or (DEFAULT_BEAM if searched else 1),
                **options,
            )
            for shard in range(data.shards)
        ]
        inputs: Inputs = {"corpus": corpus, "shards": shards}
        merged = self.steps.add("merge", label, inputs, **given(drop_worst=data.drop_worst or None))
        text.counted[merged] = [label]
        return merged

    def _unpaired(self, data: Unpaired) -> list[Drawn]:
        draw: dict[str, Any]
        if isinstance(data, Denoise):
            draw = {"objective": "denoise", "noise": data.noise.model_dump(exclude_defaults=True)}
        else:
            assert isinstance(data, Predict)
            masking = data.masking.model_dump(exclude_defaults=True)
            draw = {"objective": data.objective, "masking": masking}
        usual = {"denoise": "both", "masked": "source"}.get(draw["objective"], "target")
        sides = {"source": [0], "target": [1], "both": [0, 1]}[data.side or usual]
        owners = {pair[side]: pair for pair in self.directions for side in sides}
        corpora = self.monolingual(data.corpora, owners, data.lines)
        draw["ratio"] = data.ratio / max(1, len(corpora))
        return [
            self._part(corpus, (lang, lang), {**draw, "pair": (lang, lang)}, owners[lang])
            for lang, corpus in corpora.items()
        ]

    def monolingual(
        self, names: list[str], owners: dict[str, Pair], lines: int | None = None
    ) -> dict[str, Step]:
        """Each language's text in these corpora. `owners` has a pair that it is a side of."""
        texts = {lang: self.texts.of(owners[lang], self.subwords.tagged) for lang in sorted(owners)}
        return {
            lang: text.gathered(usable, [lang], lines)
            for lang, text in texts.items()
            if (usable := text.usable(names, [lang]))
        }
