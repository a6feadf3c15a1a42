"""Train and package the check's models by the functions that the workflow's own jobs call."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from stillhouse.check.text import Text
from stillhouse.errors import UserError
from stillhouse.model.folder import read_model_info
from stillhouse.model.record import TrainingRecord
from stillhouse.runtime.hardware import Compute, ctranslate2_problem
from stillhouse.train.launch import train_model


def train(folder: Path, compute: Compute, text: Text, **settings: Any) -> TrainingRecord:
    """Train into `folder/trained` with checkpoints in `folder`, and give the run's record."""
    out = folder / "trained"
    out.mkdir(parents=True, exist_ok=True)
    with ctranslate2_explained(compute):
        train_model(out, folder, compute, folder / "board", **text.for_training(), **settings)
    return read_model_info(out).training[0]


def package(folder: Path) -> Path:
    """Make the model folder of what was trained in `folder`."""
    from stillhouse.export.package import package_model

    out = folder / "model"
    out.mkdir()
    package_model(out, [folder / "trained"], export=None, beam=1)
    return out


@contextmanager
def ctranslate2_explained(compute: Compute) -> Iterator[None]:
    """Give the cause and remedy of an error that CTranslate2 raises on a GPU."""
    try:
        yield
    except (RuntimeError, UserError) as error:
        signs = ("CUDA failed", "cuBLAS failed", "cudaError", "is not found or cannot be loaded")
        explained = isinstance(error, UserError) and str(error).startswith("CTranslate2")
        if compute.gpu and not explained and any(sign in str(error) for sign in signs):
            raise UserError(ctranslate2_problem(error)) from None
        raise
