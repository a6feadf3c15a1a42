"""Share one machine's GPUs among a run's jobs. A cluster does that itself."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from itertools import takewhile
from pathlib import Path

from filelock import FileLock, Timeout

from stillhouse.runtime.locks import locked

CLAIMS_VARIABLE = "STILLHOUSE_GPU_CLAIMS"  # a folder that the run's jobs share
_VISIBLE = "CUDA_VISIBLE_DEVICES"


def visible_gpus() -> list[str]:
    """The GPUs that this process may use, as CUDA_VISIBLE_DEVICES names them."""
    installed = [str(number) for number in range(_count_installed(shutil.which("nvidia-smi")))]
    if not installed or _VISIBLE not in os.environ:
        return installed
    names = (name.strip() for name in os.environ[_VISIBLE].split(","))
    # CUDA reads the list up to the first name that is no device, such as -1.
    return list(takewhile(lambda n: n in installed or n.startswith(("GPU-", "MIG-")), names))


@cache
def _count_installed(nvidia_smi: str | None) -> int:
    """Count the GPUs. nvidia-smi leaves out those that a container or a job is denied."""
    if nvidia_smi:
        listed = subprocess.run([nvidia_smi, "-L"], capture_output=True, text=True, check=False)
        if not listed.returncode:
            return sum(line.startswith("GPU ") for line in listed.stdout.splitlines())
    # A broken driver must end in an error, and not in training on CPUs.
    return len(list(Path("/dev").glob("nvidia[0-9]*")))


@contextmanager
def claimed_gpus(count: int) -> Iterator[None]:
    """Hold the first `count` GPUs that no other job of the run holds, and hide the rest.

    Snakemake starts a job only when that many are free. The system frees a killed job's.
    """
    with ExitStack() as held:
        if count and (gpus := visible_gpus()):
            claims, mine = Path(os.environ[CLAIMS_VARIABLE]), list[str]()
            claims.mkdir(parents=True, exist_ok=True)
            with locked(claims / "choosing", waiting=None):
                for number, gpu in enumerate(gpus):
                    if len(mine) < count:
                        with suppress(Timeout):
                            held.enter_context(FileLock(claims / str(number), blocking=False))
                            mine.append(gpu)
            os.environ[_VISIBLE] = ",".join(mine)
        yield
