"""YAML 1.2, where `no` is text, `5e-4` is a number and a repeated key is an error."""

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from stillhouse.errors import UserError

MAX_BYTES = 1_000_000
MAX_VALUES = 200_000  # with aliases expanded


def read_yaml(path: Path) -> dict[str, Any]:
    """Read a file of `key: value` settings, or raise a `UserError` that says what is wrong."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UserError(f"{path} is over {MAX_BYTES:,} bytes; is it the config?")
        loaded = YAML(typ="safe", pure=True).load(path.read_bytes())
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    except MarkedYAMLError as error:
        raise UserError(f"{path}, line {error.problem_mark.line + 1}: {_hinted(error)}") from None
    except (YAMLError, RecursionError, TypeError, ValueError) as error:
        raise UserError(f"{path}: {error}") from None
    if not isinstance(loaded, dict):
        raise UserError(f"{path} must hold `key: value` settings")
    _check_size(loaded, path)
    return loaded


def _hinted(error: MarkedYAMLError) -> str:
    quote = "; put names with {lang} in quotes" if "but got '{'" in error.problem else ""
    return f"{error.problem}{quote}"


def _check_size(loaded: object, path: Path) -> None:
    waiting = [loaded]
    for _ in range(MAX_VALUES):
        if not waiting:
            return
        value = waiting.pop()
        if isinstance(value, dict | list):
            waiting.extend(value.values() if isinstance(value, dict) else value)
        if len(waiting) > MAX_VALUES:
            break
    raise UserError(f"{path} expands to more than {MAX_VALUES:,} values")
