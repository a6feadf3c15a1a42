"""Get CTranslate2 ready to run on a job's device."""

import ctypes
from importlib import metadata

import ctranslate2

from stillhouse.errors import UserError
from stillhouse.runtime.hardware import Compute, ctranslate2_problem


def ctranslate2_device(compute: Compute) -> str:
    """Return `cpu` or `cuda`. For a GPU, first check that it works and load cuBLAS."""
    if not compute.gpu:
        return "cpu"
    try:
        ctranslate2.get_supported_compute_types("cuda")
    except RuntimeError as error:
        raise UserError(ctranslate2_problem(error)) from None
    # CTranslate2 opens cuBLAS 12 by name, and a wheel's copy is not on the library path.
    for wheel in metadata.distributions(name="nvidia-cublas-cu12"):
        for file in wheel.files or []:
            if file.name == "libcublas.so.12":
                ctypes.CDLL(str(file.locate()))
    return "cuda"
