"""Why a GPU cannot be used. A small C library plays NVIDIA's driver."""

import ctypes
import subprocess
import sys

import pytest
import torch

from stillhouse.errors import UserError
from stillhouse.runtime import hardware

DRIVER = r"""
#include <string.h>
int status, capability, cuda;
int cuInit(unsigned flags) { return status; }
int cuGetErrorString(int error, const char **text) {
    *text = "system not yet initialized";
    return 0;
}
int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return 0; }
int cuDeviceGetName(char *name, int size, int device) { strncpy(name, "Card", size); return 0; }
int cuDriverGetVersion(int *version) { *version = cuda; return 0; }
int cuDeviceGetAttribute(int *value, int attribute, int device) {
    *value = attribute == 75 ? capability / 10 : attribute == 76 ? capability % 10 : -1;
    return 0;
}
"""


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    file = tmp_path_factory.mktemp("driver") / "driver.so"
    compiler = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", file]
    subprocess.run(compiler, input=DRIVER, text=True, check=True)
    return ctypes.CDLL(file)


@pytest.fixture
def machine(library, monkeypatch):
    """Sets up a card, the CUDA of its driver, and a build of torch."""
    load = ctypes.CDLL
    monkeypatch.setattr(ctypes, "CDLL", lambda n: library if n == "libcuda.so.1" else load(n))

    def set_up(capability=90, cuda=13000, build="13.0", status=0):
        for name, value in {"status": status, "capability": capability, "cuda": cuda}.items():
            ctypes.c_int.in_dll(library, name).value = value
        starts = bool(build) and not status and int(build[:2]) <= cuda // 1000
        kernels = torch.cuda.PYTORCH_RELEASES_CODE_CC[build]["x86_64"] if build else []
        monkeypatch.setattr(torch.version, "cuda", build)
        answers = {
            "is_available": starts,
            "device_count": 2,
            "get_arch_list": [f"sm_{each}" for each in kernels],
            "get_device_capability": divmod(capability, 10),
            "is_bf16_supported": capability >= 80,
        }
        for name, answer in answers.items():
            monkeypatch.setattr(torch.cuda, name, lambda answer=answer, **_: answer)

    return set_up


@pytest.mark.parametrize(
    ("site", "message"),
    [
        ({"status": 100}, "sees none on .*CUDA_VISIBLE_DEVICES is '7'.*`gpu_partition`"),
        ({"status": 34}, "is a stub.*LD_LIBRARY_PATH"),
        ({"status": 802}, "driver does not start .error 802: system not yet initialized"),
        ({"build": None}, r"built for CPUs only.* Install the cu130 build, torch==[\d.]+\+cu130"),
        ({"build": None, "cuda": 12020}, "built for CPUs only.* Install the cu126 build"),
        ({"cuda": 12040}, r"too old .* needs CUDA 13\.0, .* CUDA 12\.4\. Install the cu126 build"),
        ({"cuda": 12080, "capability": 120}, "too old .* Install the cu129 build"),
        ({"cuda": 11080}, "too old .* Update the driver to 525 or newer, and install the cu126"),
        ({"capability": 70}, r"no kernels for the Card \(sm_70\)\. Install the cu126 build"),
        ({"capability": 100, "build": "12.6"}, "no kernels .* Install the cu130 build"),
        ({"capability": 37}, "no kernels .* No build of torch"),
    ],
)
def test_torch_error_names_the_cause_and_the_remedy(machine, monkeypatch, site, message):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "7")
    machine(**site)
    with pytest.raises(UserError, match=message) as error:
        hardware.choose_precision("auto", gpu=True)
    assert ("device: cpu" in str(error.value)) == (site.get("status") == 100)


def test_cards_that_torch_can_use_pass(machine):
    machine(capability=89)  # it runs the kernels of sm_86
    assert hardware.choose_precision("auto", gpu=True) == "bf16"
    machine(capability=70, cuda=12020, build="12.6")
    assert hardware.choose_precision("auto", gpu=True) == "fp16"
    hardware.require_gpu(2)
    with pytest.raises(UserError, match="asked for 4 GPUs and sees 2"):
        hardware.require_gpu(4)


def test_builds_are_those_that_torch_lists():
    for name, build in hardware.TORCH_BUILDS.items():
        kernels = torch.cuda.PYTORCH_RELEASES_CODE_CC[f"{build.cuda}.{name[-1]}"]["x86_64"]
        assert build.capabilities == range(min(kernels), max(kernels) + 10)


@pytest.mark.parametrize(
    ("raised", "message"),
    [
        ("CUDA driver version is insufficient for CUDA runtime version", "too old"),
        ("the provided PTX was compiled with an unsupported toolchain.", "driver to 570 or newer"),
        ("no kernel image is available for execution on the device", "no kernels for sm_90"),
        ("Library libcublas.so.12 is not found or cannot be loaded", "--no-deps nvidia-cublas"),
        ("out of memory", "training.device_tokens"),
        ("something new", "something new. It is built for CUDA 12.8"),
    ],
)
def test_ctranslate2_error_names_the_cause_and_the_remedy(machine, raised, message):
    machine(cuda=12040)
    explained = hardware.ctranslate2_problem(RuntimeError(f"CUDA failed with error {raised}"))
    assert explained.startswith("CTranslate2 cannot use the Card")
    assert message in explained


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_missing_driver_is_not_taken_for_an_old_one():
    """In a new process, as CTranslate2 raises that error only the first time."""
    code = "from stillhouse.decode import engine as e; e.ctranslate2_device(e.Compute(gpu=True))"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "asked for a GPU and sees none" in done.stderr.splitlines()[-1]
