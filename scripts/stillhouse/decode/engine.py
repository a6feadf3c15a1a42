"""What a decoding engine does, and the CTranslate2 one."""

import ctypes
from collections.abc import Iterator, Sequence
from importlib import metadata
from pathlib import Path
from typing import Protocol

import ctranslate2

from stillhouse.errors import UserError
from stillhouse.hardware import NO_GPU, Compute

Pieces = list[str]
END = "</s>"


def output_limit(source: Pieces) -> int:
    """The most pieces that a translation may have. One that needs more is stuck in a loop."""
    return 3 * len(source) + 12


class Engine(Protocol):
    batch_pieces: int  # source pieces times beam in one batch

    def translate(self, batches: Sequence[list[Pieces]], beam: int) -> Iterator[list[Pieces]]:
        """Each batch's translations, in order. A finished translation ends in `END`."""


class CTranslate2Engine:
    def __init__(self, folder: Path, compute: Compute, int8: bool, start: str | None) -> None:
        """`start` is a piece that every translation is made to begin with."""
        self._start = start
        self.batch_pieces = 32768 if compute.gpu else 2048
        fast = "auto" if compute.gpu else "int8"
        try:
            self._model = ctranslate2.Translator(
                str(folder),
                device=ctranslate2_device(compute),
                compute_type=fast if int8 else "default",
                inter_threads=1 if compute.gpu else compute.threads,
                intra_threads=1,
                max_queued_batches=-1,
            )
        except RuntimeError as error:
            raise UserError(f"{folder}: cannot load the model: {error}") from None

    def translate(self, batches: Sequence[list[Pieces]], beam: int) -> Iterator[list[Pieces]]:
        started = [
            self._model.translate_batch(
                batch,
                target_prefix=[[self._start]] * len(batch) if self._start else None,
                beam_size=beam,
                max_input_length=0,
                max_decoding_length=max(map(output_limit, batch)),
                return_end_token=True,
                disable_unk=True,
                asynchronous=True,
            )
            for batch in batches
        ]
        return ([line.result().hypotheses[0] for line in batch] for batch in started)


def ctranslate2_device(compute: Compute) -> str:
    if not compute.gpu:
        return "cpu"
    if not ctranslate2.get_cuda_device_count():
        raise UserError(NO_GPU)
    # CTranslate2 opens cuBLAS 12 by name, and a wheel's copy is not on the library path.
    for wheel in metadata.distributions(name="nvidia-cublas-cu12"):
        for file in wheel.files or []:
            if file.name == "libcublas.so.12":
                ctypes.CDLL(str(file.locate()))
    return "cuda"
