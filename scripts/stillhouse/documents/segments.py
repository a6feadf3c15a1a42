"""Translate text with markup, sentence by sentence, whatever the model does to the tags."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

from langcodes import standardize_tag

from stillhouse.documents.inline import Part, Tag, Text, has_words, margins, merged, plain
from stillhouse.documents.stand_ins import Line, pieces_of
from stillhouse.model.folder import ModelInfo
from stillhouse.runtime.progress import track
from stillhouse.text.lines import batched, without_controls
from stillhouse.text.sentences import joined, possible_end, sentences

_BATCH_LINES = 2000
_NOT_CHARACTERS = dict.fromkeys((0xFFFE, 0xFFFF))  # byte pieces can spell them; XML forbids them


class LineTranslator(Protocol):
    """The part of `Translator` that documents use."""

    info: ModelInfo

    def translate(self, lines: Sequence[str]) -> list[str]: ...


@dataclass
class _Node:
    """A stretch of text that is translated either as a whole or through its `children`."""

    text: Text
    around: Tag | None = None
    children: "list[_Node]" = field(default_factory=list)
    attempt: int = 0

    def result(self) -> list[Part]:
        parts = [part for child in self.children for part in child.result()] or self.text
        return [replace(self.around, content=merged(parts))] if self.around else merged(parts)


class SegmentTranslator:
    """Translates the texts of one document. Every tag comes out once, inside its own parent."""

    def __init__(self, translator: LineTranslator) -> None:
        self._translator = translator
        self.source, self.target = translator.info.source, translator.info.target
        self.target_tag = standardize_tag(self.target)  # as HTML and XML spell it
        self.space = joined(["", ""], self.target)  # what the target puts between sentences
        self.in_pieces = 0  # sentences whose tags the model misplaced
        self._known: dict[str, str] = {}

    def translate(self, texts: Sequence[Text]) -> list[list[Part]]:
        """Translate the texts in batches, and each distinct sentence once."""
        waiting: list[_Node] = []
        roots = [self._plan(text, waiting) for text in texts]
        while waiting:
            nodes, waiting = waiting, []
            lines = [Line(node.text, node.attempt) for node in nodes]
            self._learn([line.text for line in lines])
            for node, line in zip(nodes, lines, strict=True):
                if (parts := line.read(self._known[line.text])) is not None and plain(
                    parts
                ).strip():
                    node.text = parts
                elif Line(node.text, node.attempt + 1).text != line.text:
                    node.attempt += 1
                    waiting.append(node)
                elif len(pieces := pieces_of(node.text)) > 1:
                    self.in_pieces += 1
                    node.children = [self._plan([part], waiting) for part in pieces]
        return [root.result() for root in roots]

    def _learn(self, lines: list[str]) -> None:
        new = sorted((line for line in dict.fromkeys(lines) if line not in self._known), key=len)
        for batch in batched(track(new, "sentences", len(new)), _BATCH_LINES):
            for line, translation in zip(batch, self._translator.translate(batch), strict=True):
                text = without_controls(translation).translate(_NOT_CHARACTERS)
                self._known[line] = text.strip() or line

    def _plan(self, text: Text, waiting: list[_Node]) -> _Node:
        """Divide a text into nodes, and add those that the model must translate to `waiting`."""
        if not has_words(text):
            return _Node(text)
        before, body, after = margins(text)
        nodes = []
        for sentence in split_sentences(body, self.source):
            if has_words([part for part in sentence if isinstance(part, str)]):
                waiting.append(node := _Node(sentence))
            else:  # all its words are inside tags, as in a row of links
                node = _Node(sentence, children=[self._inside(part, waiting) for part in sentence])
            nodes += [_Node([self.space]), node]
        return _Node(text, children=[_Node(before), *nodes[1:], _Node(after)])

    def _inside(self, part: Part, waiting: list[_Node]) -> _Node:
        if isinstance(part, Tag) and part.content:
            return _Node(part.content, part, [self._plan(part.content, waiting)])
        return _Node([part])


def split_sentences(text: Text, lang: str) -> list[list[Part]]:
    """Split at the ends of sentences that are inside no tag. The spaces between them are lost."""
    whole = plain(text)
    starts, at = [], 0
    for sentence in sentences(whole, lang) if possible_end(lang).search(whole) else []:
        starts.append(at := whole.index(sentence, at))
        at += len(sentence)
    starts = starts[:0:-1]  # the next one is last
    found: list[list[Part]] = [[]]
    at = 0
    for part in text:
        end, done = at + len(plain([part])), 0
        while starts and starts[-1] <= end:
            cut = starts.pop() - at
            if isinstance(part, str):
                found[-1].append(part[done:cut].rstrip())
                found.append([])
                done = cut
        found[-1].append(part[done:] if isinstance(part, str) else part)
        at = end
    return [merged(sentence) for sentence in found]
