"""Translate raw text with a model folder, line for line."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

from stillhouse.decode import segments
from stillhouse.decode.engine import END, CTranslate2Engine, Engine, Search, output_limit
from stillhouse.decode.guarded import Guards, Ranks
from stillhouse.decode.hub_tokenizer import HubTokenizer
from stillhouse.decode.long_lines import Part, cut_line
from stillhouse.decode.translation import Translation, combined
from stillhouse.errors import UserError
from stillhouse.guards.glossary import Glossary, read_glossary
from stillhouse.guards.marks import hinted
from stillhouse.model.folder import ModelInfo, read_model_info
from stillhouse.runtime.hardware import Compute
from stillhouse.subwords.vocabulary import MODEL_FILE, Vocabulary
from stillhouse.text.lines import by_length, normalise
from stillhouse.text.sentences import joined
from stillhouse.text.typography import plain_text, with_outer_spaces
from stillhouse.text.words import has_letter

T = TypeVar("T")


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
        guards: bool = True,
        glossary: Path | str | Mapping[str, str] | None = None,
    ) -> None:
        """Load the model.

        Without `paragraphs`, a line is split only if it is too long for the model. With `gpu`,
        CTranslate2 shares the batches among this many `gpus`. Without `guards` the model works
        alone. A `glossary` is a TSV file, or each term's translation.
        """
        folder, compute = Path(folder), Compute(threads, gpu, processes=gpus)
        self.info = info = read_model_info(folder)
        if not info.translates:
            raise UserError(f"{folder} is a language model, which cannot translate")
        self.beam, self._paragraphs = beam or info.beam, paragraphs
        self.search = Search(self.beam, None if beam else info.sample, iterations=info.iterations)
        hub = info.hub
        self._vocabulary = HubTokenizer(folder, hub) if hub else Vocabulary(folder / MODEL_FILE)
        self._glossary = _glossary(glossary, info)
        is_guarded = guards and (info.guards or self._glossary)
        self._guards = Guards(folder, info, self._glossary) if is_guarded else None
        self.lines = self.repaired = 0  # so far: all lines, and those that failed the guards' check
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
        """Translate each line, be it a sentence or a paragraph, and keep its outer spaces."""
        found = zip(self.translations(lines), lines, strict=True)
        return [with_outer_spaces(translation.text, line) for translation, line in found]

    def translate_text(self, text: str) -> str:
        """Translate a text, and keep its line breaks."""
        return "\n".join(self.translate(text.split("\n")))

    def translations(self, lines: Sequence[str]) -> list[Translation]:
        """Translate each line without its outer spaces, and say whether the model finished it."""
        return self.candidates(lines, self.search)[0]

    def candidates(self, lines: Sequence[str], search: Search) -> Ranks:
        """Return `search.keep` lists with a translation of every line, the likeliest first."""
        if isinstance(lines, str):
            raise TypeError("pass a list of lines, not one string")
        lines = [normalise(self._plain(line)) for line in lines]
        ranks = self._by_sentence(lines, search, self._guarded, whole_elements=True)
        self.lines += len(lines)
        self.repaired += sum(bool(each.verdict) for each in ranks[0])
        return ranks

    @cached_property
    def _characters(self) -> set[str]:
        return set("".join(self._vocabulary.pieces))

    def _plain(self, line: str) -> str:
        """Return a line as the model can read it. One that the guards will copy stays as it is."""
        plain = plain_text(line, lambda: self._characters)
        return line if plain != line and self._guards and not has_letter(line) else plain

    def _by_sentence(
        self,
        lines: list[str],
        search: Search,
        translate: Callable[[list[str], Search], Ranks],
        whole_elements: bool = False,
        only_tagged: bool = False,
    ) -> Ranks:
        """Translate each sentence by itself, unless paragraphs are not to be split."""
        chosen = [line if "<" in line else "" for line in lines] if only_tagged else lines
        several = segments.split_paragraphs(
            chosen, self.info.source, self._paragraphs, whole_elements and bool(self._guards)
        )
        units, places = _spread(lines, several)
        return [self._joined(each, places, len(lines)) for each in translate(units, search)]

    def _guarded(self, lines: list[str], search: Search) -> Ranks:
        if self._guards:
            decode = partial(self._by_sentence, search=search, translate=self._cut_and_decoded)
            ranks = self._guards.translate(lines, partial(decode, only_tagged=True), decode)
        else:
            if self._glossary and self.info.taught == "copying":
                lines = [hinted(line, list(self._glossary.find(line))) for line in lines]
            ranks = self._cut_and_decoded(lines, search)
        for translations in ranks:
            for number, translation in enumerate(translations):
                # Byte pieces can spell a line break or a tab.
                if (text := normalise(translation.text)) != translation.text:
                    translations[number] = translation._replace(text=text)
        return ranks

    def _cut_and_decoded(self, lines: list[str], search: Search) -> Ranks:
        encode, info = self._vocabulary.encode, self.info
        encoded: list[Part] = [*encode(lines)]
        long = {
            number: cut_line(lines[number], info.source, encode, info.most_pieces)
            for number, pieces in enumerate(encoded)
            if len(pieces) > info.usual_pieces
        }
        parts, places = _spread(encoded, long)
        return [self._joined(each, places, len(lines)) for each in self._decoded(parts, search)]

    def _joined(
        self, translations: list[Translation], places: dict[int, list[int]], size: int
    ) -> list[Translation]:
        for number, indices in places.items():
            parts = [translations[index] for index in indices]
            text = joined([part.text for part in parts if part.text], self.info.target)
            translations[number] = combined(text, parts)
        return translations[:size]

    def _decoded(self, parts: list[Part], search: Search) -> Ranks:
        wanted = {at: part for at, part in enumerate(parts) if part and isinstance(part, list)}
        numbers, sources = list(wanted), list(wanted.values())
        if isinstance(self._vocabulary, HubTokenizer):
            sources = self._vocabulary.framed(sources)
        elif self.info.tag:
            sources = [[self.info.tag, *source] for source in sources]
        batches = by_length(sources, self._engine.batch_pieces(max(search.beam, search.keep)))
        results = self._engine.translate([[sources[i] for i in b] for b in batches], search)
        empty = Translation("", True)
        copied = [Translation(part, True) if isinstance(part, str) else empty for part in parts]
        ranks = [copied.copy() for _ in range(search.keep)]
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


def _glossary(given: Path | str | Mapping[str, str] | None, info: ModelInfo) -> Glossary | None:
    if isinstance(given, Path | str):
        return read_glossary(Path(given), info.source, info.target)
    return Glossary(given) if given else None


def _spread(items: list[T], split: dict[int, list[T]]) -> tuple[list[T], dict[int, list[int]]]:
    """Put each split item's first part in its place and the rest last, and say where they are."""
    flat, places = list(items), {}
    for number, (first, *rest) in split.items():
        flat[number] = first
        places[number] = [number, *range(len(flat), len(flat) + len(rest))]
        flat += rest
    return flat, places
