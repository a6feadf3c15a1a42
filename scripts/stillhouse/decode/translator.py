"""Raw text in, raw text out, line for line."""

import re
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple, TypeVar

from stillhouse.decode import segments
from stillhouse.decode.engine import END, CTranslate2Engine, Engine, Pieces, Search, output_limit
from stillhouse.decode.guards import Guards
from stillhouse.decode.hub_tokenizer import HubTokenizer
from stillhouse.errors import UserError
from stillhouse.model.folder import read_model_info
from stillhouse.runtime.hardware import Compute
from stillhouse.subwords.vocabulary import MODEL_FILE, Vocabulary
from stillhouse.text.lines import by_length, normalise
from stillhouse.text.sentences import joined, sentences_or_clauses

T = TypeVar("T")
# In lower-case text no sentence's end is certain, but if a cut is needed this is the best place.
_LIKELY_END = re.compile(r"(?:(?<= [.!?])|(?<=\w{4}[.!?])) ")


class Translation(NamedTuple):
    """Holds one line's translation."""

    text: str
    finished: bool  # false if the model was stopped before it ended the line itself
    score: float = 0.0  # the mean log-probability of its pieces, if the search asked for it


class Translator:
    """Translates with a model folder. `int8=False` computes as the weights are stored."""

    def __init__(
        self,
        folder: Path | str,
        beam: int | None = None,
        threads: int = 1,
        gpu: bool = False,
        int8: bool = True,
        *,
        paragraphs: bool = True,
        engine: Engine | None = None,
        gpus: int = 1,
    ) -> None:
        """Load the model.

        Without `paragraphs`, a line is split only if it is too long for the model. With `gpu`,
        CTranslate2 shares the batches among this many `gpus`.
        """
        folder, compute = Path(folder), Compute(threads, gpu, processes=gpus)
        self.info = info = read_model_info(folder)
        if not info.translates:
            raise UserError(f"{folder} is a language model, which cannot translate")
        self.beam, self._paragraphs = beam or info.beam, paragraphs
        self.search = Search(self.beam, None if beam else info.sample, iterations=info.iterations)
        hub = info.hub
        self._vocabulary = HubTokenizer(folder, hub) if hub else Vocabulary(folder / MODEL_FILE)
        self._guards = Guards(folder, info) if info.guards else None
        if engine:
            self._engine = engine
        elif info.engine == "ctranslate2":
            self._engine = CTranslate2Engine(folder, info, compute, int8)
        else:
            from stillhouse.decode.fairseq_engine import load_engine

            self._engine = load_engine(folder, info, compute)
        if info.sample is not None:
            self.seed(1)

    def seed(self, number: int) -> None:
        """Fix what sampling draws on one thread. Call it before translating anything."""
        self._engine.seed(number)

    def translate(self, lines: Sequence[str]) -> list[str]:
        """Translate each line, be it a sentence or a paragraph. An empty one stays empty."""
        return [translation.text for translation in self.translations(lines)]

    def translate_text(self, text: str) -> str:
        """Translate a text, and keep its line breaks."""
        return "\n".join(self.translate(text.split("\n")))

    def translations(self, lines: Sequence[str]) -> list[Translation]:
        """Translate each line, and say of each translation whether it finished."""
        return self.candidates(lines, self.search)[0]

    def candidates(self, lines: Sequence[str], search: Search) -> list[list[Translation]]:
        """Return `search.keep` lists with a translation of every line, the likeliest first."""
        if isinstance(lines, str):
            raise TypeError("pass a list of lines, not one string")
        lines = [normalise(line) for line in lines]
        several = segments.split_paragraphs(lines, self.info.source) if self._paragraphs else {}
        units, places = _spread(lines, several)
        return [self._joined(each, places, len(lines)) for each in self._guarded(units, search)]

    def _guarded(self, lines: list[str], search: Search) -> list[list[Translation]]:
        lines, removed = self._guards.preprocess(lines) if self._guards else (lines, {})
        encoded = self._vocabulary.encode(lines)
        long = {
            number: self._cut(lines[number])
            for number, pieces in enumerate(encoded)
            if len(pieces) > self.info.usual_pieces
        }
        parts, places = _spread(encoded, long)
        ranks = [self._joined(each, places, len(lines)) for each in self._decoded(parts, search)]
        for translations in ranks:
            for number, (text, finished, score) in enumerate(translations):
                whole = Guards.postprocess(text, removed[number]) if number in removed else text
                # Byte pieces can spell a line break or a tab.
                if (whole := normalise(whole)) != text:
                    translations[number] = Translation(whole, finished, score)
        return ranks

    def _cut(self, line: str) -> list[Pieces]:
        """Split a long line into sentences, and cut those that are still too long for the model."""
        limit = self.info.most_pieces
        texts: list[str] = []
        sentences = sentences_or_clauses(line, self.info.source) or [line]
        for text, pieces in zip(sentences, self._vocabulary.encode(sentences), strict=True):
            texts += _LIKELY_END.split(text) if len(pieces) > limit else [text]
        return [
            part for each in self._vocabulary.encode(texts) for part in segments.cut(each, limit)
        ]

    def _joined(
        self, translations: list[Translation], places: dict[int, list[int]], size: int
    ) -> list[Translation]:
        for number, parts in places.items():
            texts, finished, scores = zip(*(translations[place] for place in parts), strict=True)
            text = joined([text for text in texts if text], self.info.target)
            translations[number] = Translation(text, all(finished), fmean(scores))
        return translations[:size]

    def _decoded(self, parts: list[Pieces], search: Search) -> list[list[Translation]]:
        numbers = [number for number, part in enumerate(parts) if part]
        sources = [parts[number] for number in numbers]
        if isinstance(self._vocabulary, HubTokenizer):
            sources = self._vocabulary.framed(sources)
        elif self.info.tag:
            sources = [[self.info.tag, *source] for source in sources]
        batches = by_length(sources, self._engine.batch_pieces(max(search.beam, search.keep)))
        results = self._engine.translate([[sources[i] for i in b] for b in batches], search)
        ranks = [[Translation("", True)] * len(parts) for _ in range(search.keep)]
        for batch, batch_results in zip(batches, results, strict=True):
            for rank, translations in enumerate(ranks):
                outputs = [
                    result.hypotheses[rank][: output_limit(sources[i])]
                    for i, result in zip(batch, batch_results, strict=True)
                ]
                ended = [pieces[-1:] == [END] for pieces in outputs]
                texts = self._vocabulary.decode(
                    [
                        pieces[:-1] if end else pieces
                        for pieces, end in zip(outputs, ended, strict=True)
                    ]
                )
                for i, result, text, end in zip(batch, batch_results, texts, ended, strict=True):
                    score = result.scores[rank] if search.scores else 0.0
                    translations[numbers[i]] = Translation(text, end, score)
        return ranks


def _spread(items: list[T], split: dict[int, list[T]]) -> tuple[list[T], dict[int, list[int]]]:
    """Each split item's first part takes its place and the rest go last. Also says where."""
    flat, places = list(items), {}
    for number, (first, *rest) in split.items():
        flat[number] = first
        places[number] = [number, *range(len(flat), len(flat) + len(rest))]
        flat += rest
    return flat, places
