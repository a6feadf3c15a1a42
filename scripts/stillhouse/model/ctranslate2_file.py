"""Read the weights in CTranslate2's `model.bin`, for which that library has no Python call."""

import struct
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from stillhouse.errors import UserError

WEIGHTS_FILE = "model.bin"
# As `ModelSpec._serialize` in ctranslate2/specs/model_spec.py writes them.
_VERSIONS = (4, 5, 6)
_TYPES = ("float32", "int8", "int16", "int32", "float16", "V2")  # NumPy has no bfloat16


def read_layout(folder: Path) -> dict[str, NDArray[Any]]:
    """Map a model's variables into memory as they are stored, by their names and aliases."""
    path = folder / WEIGHTS_FILE
    try:
        with path.open("rb") as file:
            if (version := _number(file, "I")) not in _VERSIONS:
                raise ValueError(f"its format, {version}, is unknown")
            _text(file), _number(file, "I")  # the kind of model, and its revision
            content = np.memmap(path, mode="r")
            stored = {_text(file): _array(file, content) for _ in range(_number(file, "I"))}
            for alias, name in [(_text(file), _text(file)) for _ in range(_number(file, "I"))]:
                stored[alias] = stored[name]
                if f"{name}_scale" in stored:
                    stored[f"{alias}_scale"] = stored[f"{name}_scale"]
    except (OSError, ValueError, LookupError, struct.error) as error:
        raise UserError(f"{path} is missing or damaged: {error}") from None
    return stored


def read_variables(folder: Path) -> dict[str, NDArray[np.float32]]:
    """Read a model's variables by their names, in float32. Quantised ones are scaled back."""
    stored = read_layout(folder)
    variables = {name: np.array(values, np.float32) for name, values in stored.items()}
    for name, values in variables.items():
        if (scale := stored.get(f"{name}_scale")) is not None:
            values /= scale[..., None]
    return variables


def _number(file: BinaryIO, code: str) -> int:
    return int(struct.unpack(code, file.read(struct.calcsize(code)))[0])


def _text(file: BinaryIO) -> str:
    return file.read(_number(file, "H"))[:-1].decode()


def _array(file: BinaryIO, content: NDArray[np.uint8]) -> NDArray[Any]:
    shape = [_number(file, "I") for _ in range(_number(file, "B"))]
    kind, size, start = _TYPES[_number(file, "B")], _number(file, "I"), file.tell()
    return np.frombuffer(content[start : file.seek(start + size)], kind).reshape(shape)
