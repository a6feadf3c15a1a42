"""Load a fairseq checkpoint that a user gave."""

import pickle
import re
import warnings
from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import stillhouse.fairseq_compat  # noqa: F401

# isort: split
from fairseq.checkpoint_utils import load_checkpoint_to_cpu

from stillhouse.errors import UserError

# fairseq passes the settings with such names to `eval`, for lists such as "[(512, 3)] * 20".
_EVALUATED = "layers|attention|cutoff|_list|downsample|project_input|^pretrained$"
_PLAIN = r"\w*|(True|False|None|[\d\s\[\](),.+-]|\*(?!\*))*"


def load_checkpoint(path: Path) -> dict[str, Any]:
    """Load a checkpoint as weights only, which runs no code from it, in fairseq's latest form."""
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            state = load_checkpoint_to_cpu(str(path))
        kept = {name: state[name] for name in ("cfg", "model", "optimizer_history")}
    except (pickle.UnpicklingError, RuntimeError, OSError) as error:
        cause = str(error).partition("WeightsUnpickler error:")[2].strip().split("\n")[0] or error
        raise UserError(f"{path} is not a checkpoint of plain weights: {cause}") from None
    except (LookupError, TypeError, AttributeError, EOFError):
        raise UserError(f"{path} is not a checkpoint that fairseq wrote") from None
    model = kept["cfg"].get("model") or {}
    refuse_code(vars(model) if isinstance(model, Namespace) else model, str(path))
    return kept


def refuse_code(settings: Mapping[str, Any], origin: str) -> None:
    """Refuse a model's settings if building it would run one of them as code."""
    for name, value in settings.items():
        if (
            re.search(_EVALUATED, name)
            and isinstance(value, str)
            and not re.fullmatch(_PLAIN, value)
        ):
            raise UserError(f"{origin} has code in its setting {name}, which fairseq would run")
