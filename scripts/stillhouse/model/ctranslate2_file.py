"""Read the weights in CTranslate2's `model.bin`, for which that library has no Python call."""

import struct
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from stillhouse.errors import UserError

WEIGHTS_FILE = "model.bin"
# As `ModelSpec._serialize` in ctranslate2/specs/model_spec.py writes them.
_VERSION, _TYPES = 6, ("float32", "int8", "int16", "int32", "float16")


def read_variables(folder: Path) -> dict[str, NDArray[np.float32]]:
    """Read a model's variables by their names, in float32. Quantised ones are scaled back."""
    path = folder / WEIGHTS_FILE
    try:
        with path.open("rb") as file:
            if (version := _number(file, "I")) != _VERSION:
                raise ValueError(f"its format is {version}, not {_VERSION}")
            _text(file), _number(file, "I")  # the kind of model, and its revision
            stored = {_text(file): _array(file) for _ in range(_number(file, "I"))}
            aliases = {_text(file): _text(file) for _ in range(_number(file, "I"))}
    except (OSError, ValueError, IndexError, struct.error) as error:
        raise UserError(f"{path} is missing or damaged: {error}") from None
    for name, values in stored.items():
        if (scale := stored.get(f"{name}_scale")) is not None:
            values /= scale[..., None]
    return stored | {alias: stored[name] for alias, name in aliases.items()}


def _number(file: BinaryIO, code: str) -> int:
    return int(struct.unpack(code, file.read(struct.calcsize(code)))[0])


def _text(file: BinaryIO) -> str:
    return file.read(_number(file, "H"))[:-1].decode()


def _array(file: BinaryIO) -> NDArray[np.float32]:
    shape = [_number(file, "I") for _ in range(_number(file, "B"))]
    kind = _TYPES[_number(file, "B")]
    return np.frombuffer(file.read(_number(file, "I")), kind).reshape(shape).astype(np.float32)
