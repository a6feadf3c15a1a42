"""Put a Hugging Face model's tokenizer behind the interface of our vocabularies."""

from collections.abc import Sequence
from pathlib import Path

from stillhouse.decode.engine import Pieces
from stillhouse.model.folder import TOKENIZER_FOLDER


class HubTokenizer:
    """Encodes and decodes text with the tokenizer that a model folder carries."""

    def __init__(self, folder: Path, hub: dict[str, str]) -> None:
        from transformers import AutoTokenizer

        self._tokenizer = AutoTokenizer.from_pretrained(folder / TOKENIZER_FOLDER)
        if "source" in hub:
            self._tokenizer.src_lang = hub["source"]
        # Encoding one word shows which special pieces go before and after a sentence.
        probe = self._tokenizer("a", return_special_tokens_mask=True)
        pieces = self._tokenizer.convert_ids_to_tokens(probe["input_ids"])
        special = probe["special_tokens_mask"]
        self._before = pieces[: special.index(0)] + self._tokenizer.tokenize(hub["prompt"])
        self._after = pieces[len(pieces) - special[::-1].index(0) :]

    @property
    def pieces(self) -> Pieces:
        """All pieces of the vocabulary."""
        return list(self._tokenizer.get_vocab())

    def encode(self, lines: Sequence[str]) -> list[Pieces]:
        """Split each line into pieces, without special ones."""
        return [self._tokenizer.tokenize(line) for line in lines]

    def framed(self, parts: Sequence[Pieces]) -> list[Pieces]:
        """Add the prompt and the special pieces that the model expects."""
        return [self._before + part + self._after for part in parts]

    def decode(self, encoded: Sequence[Pieces]) -> list[str]:
        """Join each line's pieces into text, and leave out the special ones."""
        ids = map(self._tokenizer.convert_tokens_to_ids, encoded)
        return [str(self._tokenizer.decode(line, skip_special_tokens=True)) for line in ids]
