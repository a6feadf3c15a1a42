"""Convert a model of another toolkit for CTranslate2, and limit the lines that it is given."""

from pathlib import Path
from typing import Any

import numpy as np

from stillhouse.model.folder import ModelInfo

USUAL_PIECES, _MOST_PIECES = 64, 200  # what it was trained on is not known
_SOURCE_SHARE = 2 / 3  # of a model's positions, as a translation can be longer than its source
_DECODER_POSITIONS = 660  # decoding stops here for the longest line, with its prompt and codes


def is_stock(info: ModelInfo) -> bool:
    """Say whether a folder's checkpoint has one of fairseq's own architectures."""
    return not info.training or "arch" in info.training[0]["model"]


def most_pieces(positions: list[int | None]) -> int:
    """Return the longest source for a model whose config states these limits."""
    return min([_MOST_PIECES, *(int(_SOURCE_SHARE * each) for each in positions if each)])


def convert(out: Path, converter: type, *arguments: str, weights: str | None = None) -> None:
    """Write a model into `out` with one of CTranslate2's converters, with `weights` of that type.

    CTranslate2 fails a whole batch if one hypothesis, such as a loop, outruns the decoder's
    positions. So the last position is repeated up to the length at which decoding is stopped.
    """

    class Padding(converter):
        def _load(self) -> Any:
            spec = super()._load()
            table = getattr(getattr(spec, "decoder", None), "position_encodings", None)
            if table and not isinstance(table.encodings, str):  # a string marks it as absent
                rows = np.arange(max(_DECODER_POSITIONS, len(table.encodings)))
                table.encodings = table.encodings[rows.clip(max=len(table.encodings) - 1)]
            return spec

    folder = out / "converted"
    Padding(*arguments).convert(str(folder), quantization=weights)
    for file in folder.iterdir():
        file.rename(folder.parent / file.name)
    folder.rmdir()
