"""Load a fairseq checkpoint that a user gave."""

import pickle
import warnings
from pathlib import Path
from typing import Any

import stillhouse.fairseq_compat  # noqa: F401

# isort: split
from fairseq.checkpoint_utils import load_checkpoint_to_cpu

from stillhouse.errors import UserError


def load_checkpoint(path: Path) -> dict[str, Any]:
    """Load a checkpoint as weights only, which runs no code from it, in fairseq's latest form."""
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            state = load_checkpoint_to_cpu(str(path))
        return {name: state[name] for name in ("cfg", "model", "optimizer_history")}
    except (pickle.UnpicklingError, RuntimeError, EOFError, OSError, IndexError) as error:
        cause = str(error).partition("WeightsUnpickler error:")[2].strip().split("\n")[0] or error
        raise UserError(f"{path} is not a checkpoint of plain weights: {cause}") from None
    except (KeyError, TypeError, AttributeError):
        raise UserError(f"{path} is not a checkpoint that fairseq wrote") from None
