"""What a job runs on, why a GPU cannot be used, and the precision that suits it."""

import ctypes
import os
import platform
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from stillhouse.errors import UserError

Precision = Literal["fp32", "bf16", "fp16"]
OUT_OF_MEMORY = "out of memory|ALLOC_FAILED"  # in the errors of CTranslate2
_DRIVER_FOR_CUDA = {12: 525, 13: 580}
_NO_DEVICE, _STUB_LIBRARY = 100, 34  # from cuda.h
_CAPABILITY_ATTRIBUTES = (75, 76)


class Build(NamedTuple):
    """Describes one of the builds of the pinned torch."""

    cuda: int
    capabilities: range  # of the cards that it has kernels for, as in sm_75


TORCH_BUILDS = {
    "cu130": Build(13, range(75, 130)),
    "cu126": Build(12, range(50, 100)),
    "cu129": Build(12, range(75, 130)),
}


class Card(NamedTuple):
    """Describes a GPU, as its driver reports it."""

    name: str
    capability: int  # 70 for sm_70
    cuda: tuple[int, int]  # the newest CUDA that the driver runs

    @property
    def driver(self) -> str:
        """The driver's release and CUDA version, in words."""
        file = Path("/proc/driver/nvidia/version")
        release = re.search(r"\d{3}\.[\d.]+", file.read_text() if file.exists() else "")
        name = f"driver {release[0]}" if release else "a driver"
        return f"{name} for CUDA {self.cuda[0]}.{self.cuda[1]}"


@dataclass(frozen=True)
class Compute:
    """Describes a job's share of the machines. It never decides whether a job reruns."""

    threads: int = 1
    gpu: bool = False
    nodes: int = 1
    processes: int = 1  # on each node

    def __str__(self) -> str:
        def counted(count: int, thing: str) -> str:
            return f"{count} {thing}{'s' * (count > 1)}"

        node = counted(self.processes, "GPU") if self.gpu else counted(self.threads, "CPU thread")
        ranks = f"{self.processes} × " * (self.processes > 1 and not self.gpu)
        return f"{self.nodes} nodes × " * (self.nodes > 1) + ranks + node


def usable_cores() -> int:
    """Count the cores that this process may run on."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def child_environment() -> dict[str, str]:
    """Return an environment in which a new Python finds the modules that this one finds."""
    return {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}


def processor_name() -> str:
    """Return the CPU's model name."""
    info = Path("/proc/cpuinfo")
    lines = info.read_text().split("\n") if info.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.machine())


def keep_freed_memory() -> None:
    """Stop glibc from returning each large tensor to the kernel and faulting it in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_max = -1, -4  # from malloc.h
        libc = ctypes.CDLL(None)
        libc.mallopt(trim_threshold, 2**30)
        libc.mallopt(mmap_max, 0)


def first_card() -> Card:
    """Ask NVIDIA's driver for the first GPU that this process may use, or say why there is none."""
    none = f"this job asked for a GPU and sees none on {platform.node()}"
    remedy = (
        "On a cluster, name a partition with GPUs as `gpu_partition` in the profile; "
        "to use CPUs, set `hardware: {device: cpu}`"
    )
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        raise UserError(f"{none}, which has no NVIDIA driver. {remedy}") from None
    status = driver.cuInit(0)
    if status == _NO_DEVICE:
        visible = os.environ.get("CUDA_VISIBLE_DEVICES")
        hidden = "" if visible is None else f", where CUDA_VISIBLE_DEVICES is {visible!r}"
        raise UserError(f"{none}{hidden}. {remedy}")
    if status == _STUB_LIBRARY:
        raise UserError(f"{none}: libcuda is a stub. Take CUDA's `stubs` out of LD_LIBRARY_PATH")
    if status:
        text = ctypes.c_char_p()
        driver.cuGetErrorString(status, ctypes.byref(text))
        raise UserError(
            f"{none}: the driver does not start (error {status}: {(text.value or b'').decode()}). "
            "Tell the machine's administrator; after an update of the driver it needs a restart"
        )

    def asked(function: str, *arguments: int) -> int:
        answer = ctypes.c_int()
        getattr(driver, function)(ctypes.byref(answer), *arguments)
        return answer.value

    device, name = asked("cuDeviceGet", 0), ctypes.create_string_buffer(256)
    driver.cuDeviceGetName(name, len(name), device)
    major, minor = (asked("cuDeviceGetAttribute", each, device) for each in _CAPABILITY_ATTRIBUTES)
    cuda = asked("cuDriverGetVersion")  # 12080 for 12.8
    return Card(name.value.decode(), 10 * major + minor, (cuda // 1000, cuda % 1000 // 10))


def require_gpu(devices: int = 1) -> None:
    """Raise the cause and the remedy, unless torch can compute on this many GPUs."""
    import torch

    usable, cuda = torch.cuda.is_available(), torch.version.cuda
    if usable and (not cuda or _has_kernels()):  # without `cuda` it is a build for AMD's cards
        if devices > 1 and (seen := torch.cuda.device_count()) < devices:
            raise UserError(
                f"this job asked for {devices} GPUs and sees {seen} on {platform.node()}; "
                "lower `hardware.devices`, which counts the GPUs of one node"
            )
        return
    card, ours = first_card(), f"torch {torch.__version__}"
    if not cuda:
        cause = f"{ours} is built for CPUs only, so it cannot use the {card.name}"
    elif usable:
        cause = f"{ours} has no kernels for the {card.name} (sm_{card.capability})"
    elif card.cuda[0] < int(cuda.partition(".")[0]):
        cause = f"the driver is too old for {ours}: that needs CUDA {cuda}, this is {card.driver}"
    else:
        raise UserError(
            f"{ours} cannot start the {card.name}, though the driver lists it. Unload other CUDA "
            "modules and clear LD_LIBRARY_PATH; `python -c 'import torch; torch.cuda.init()'` "
            "gives torch's own reason"
        )
    raise UserError(f"{cause}. {_build_for(card, torch.__version__.partition('+')[0])}")


def _has_kernels() -> bool:
    """Machine code runs on later cards of its generation, and PTX on all later cards."""
    import torch

    major, minor = torch.cuda.get_device_capability()
    built = re.findall(r"(sm|compute)_(\d+)", " ".join(torch.cuda.get_arch_list()))
    return not built or any(
        int(code) <= 10 * major + minor and (kind == "compute" or int(code) // 10 == major)
        for kind, code in built
    )


def _build_for(card: Card, version: str) -> str:
    """The advice on which torch to install for a card and its driver."""
    fitting = {n: b.cuda for n, b in TORCH_BUILDS.items() if card.capability in b.capabilities}
    if not fitting:
        return f"No build of torch {version} runs on this card; use another one"
    name = next((n for n in fitting if fitting[n] <= card.cuda[0]), None)
    first = "Install"
    if not name:
        name = min(fitting, key=fitting.__getitem__)
        first = f"Update the driver to {_DRIVER_FOR_CUDA[fitting[name]]} or newer, and install"
    return f"{first} the {name} build, torch=={version}+{name}, from PyTorch's own index"


def ctranslate2_problem(error: Exception) -> str:
    """Give the cause and the remedy for an error that CTranslate2 raised on a GPU."""
    try:
        card = first_card()
    except UserError as no_gpu:
        return str(no_gpu)
    newer = "Update the driver to 570 or newer, or load NVIDIA's cuda-compat package for 12.8"
    causes = {
        "driver version is insufficient": (
            f"the driver is too old: it needs CUDA 12, and this is {card.driver}. {newer}"
        ),
        "unsupported toolchain": (
            f"it has no kernels for sm_{card.capability}, and the driver is too old to compile "
            f"them: that needs CUDA 12.8, and this is {card.driver}. {newer}"
        ),
        "PTX JIT": (
            f"it has no kernels for sm_{card.capability}, and the driver may not compile them. "
            "Unset CUDA_DISABLE_PTX_JIT; a container needs the driver's libnvidia-ptxjitcompiler"
        ),
        "no kernel image": f"it has no kernels for sm_{card.capability}. Use a newer card",
        "libcublas": "it finds no cuBLAS 12. Run `pip install --no-deps nvidia-cublas-cu12`",
        "not compiled with CUDA": (
            "this build of it is for CPUs only. Install its wheel for Linux on x86-64"
        ),
        OUT_OF_MEMORY: (
            "the card is out of memory. Lower `beam`, or in training `training.device_tokens`, "
            "and see that no other job is on the card"
        ),
        "busy or unavailable": (
            "another process holds the card, which admits only one. Give each job its own GPU"
        ),
    }
    matching = (cause for sign, cause in causes.items() if re.search(sign, str(error)))
    other = f"{error}. It is built for CUDA 12.8, and this is {card.driver}"
    return f"CTranslate2 cannot use the {card.name}: {next(matching, other)}"


def choose_precision(asked: Precision | Literal["auto"], gpu: bool) -> Precision:
    """Resolve a precision for this device.

    `auto` is bf16 where the hardware has it, else fp16 on a GPU and fp32 on a CPU.
    """
    import torch

    if not gpu:
        native = torch.cpu._is_avx512_bf16_supported()
        return ("bf16" if native else "fp32") if asked == "auto" else asked
    require_gpu()
    native = torch.cuda.is_bf16_supported(including_emulation=False)
    if asked == "bf16" and not native:
        raise UserError(f"{torch.cuda.get_device_name()} has no bf16; set `precision: auto`")
    return ("bf16" if native else "fp16") if asked == "auto" else asked
