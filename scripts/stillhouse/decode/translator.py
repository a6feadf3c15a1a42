"""Raw text in, raw text out, line for line."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from stillhouse.decode import segments
from stillhouse.decode.engine import END, CTranslate2Engine, Engine, Pieces, output_limit
from stillhouse.decode.hub_tokenizer import HubTokenizer
from stillhouse.hardware import Compute
from stillhouse.model.folder import read_about
from stillhouse.sentences import joined, sentences
from stillhouse.subwords.vocabulary import MODEL_FILE, Vocabulary
from stillhouse.text import by_length, normalise


class Translation(NamedTuple):
    text: str
    finished: bool  # false if the model was stopped before it ended the line itself


class Translator:
    """A model folder, ready to translate. `int8=False` computes as the weights are stored."""

    def __init__(
        self,
        folder: Path | str,
        beam: int | None = None,
        threads: int = 1,
        gpu: bool = False,
        int8: bool = True,
    ) -> None:
        folder, compute = Path(folder), Compute(threads, gpu)
        self.about = read_about(folder)
        self.beam = beam or self.about.beam
        hub = self.about.hub
        self._vocabulary = HubTokenizer(folder, hub) if hub else Vocabulary(folder / MODEL_FILE)
        self._engine: Engine
        if self.about.engine == "ctranslate2":
            self._engine = CTranslate2Engine(
                folder, compute, int8, (hub and hub.get("start")) or None
            )
        else:
            from stillhouse.decode.fairseq_engine import FairseqEngine

            self._engine = FairseqEngine(folder, compute)

    def translate(self, lines: Sequence[str]) -> list[str]:
        """One translation for each line. An empty line stays empty."""
        return [translation.text for translation in self.translations(lines)]

    def translations(self, lines: Sequence[str]) -> list[Translation]:
        if isinstance(lines, str):
            raise TypeError("pass a list of lines, not one string")
        lines = [normalise(line) for line in lines]
        encoded = zip(lines, self._vocabulary.encode(lines), strict=True)
        parts = [self._parts(line, pieces) for line, pieces in encoded]
        done = self._translate_parts([part for line in parts for part in line])
        results = []
        for line in parts:
            found = [next(done) for _ in line]
            # Byte pieces can spell a line break or a tab.
            text = normalise(joined([part.text for part in found], self.about.target))
            results.append(Translation(text, all(part.finished for part in found)))
        return results

    def _parts(self, line: str, pieces: Pieces) -> list[Pieces]:
        if len(pieces) <= self.about.usual_pieces:
            return [pieces] if pieces else []
        return [
            part
            for sentence in self._vocabulary.encode(sentences(line, self.about.source))
            for part in segments.cut(sentence, self.about.most_pieces)
        ]

    def _translate_parts(self, parts: list[Pieces]) -> Iterator[Translation]:
        if isinstance(self._vocabulary, HubTokenizer):
            parts = self._vocabulary.framed(parts)
        batches = by_length(parts, self._engine.batch_pieces // self.beam)
        outputs = self._engine.translate([[parts[i] for i in b] for b in batches], self.beam)
        found: dict[int, Pieces] = {}
        for batch, output in zip(batches, outputs, strict=True):
            found.update(zip(batch, output, strict=True))
        ordered = [found[i][: output_limit(part)] for i, part in enumerate(parts)]
        finished = [pieces[-1:] == [END] for pieces in ordered]
        texts = [pieces[: len(pieces) - end] for pieces, end in zip(ordered, finished, strict=True)]
        return map(Translation, self._vocabulary.decode(texts), finished)
