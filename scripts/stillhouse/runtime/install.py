"""Install the workflow's pinned requirements that are missing. Those present are left alone.

fairseq cannot be an ordinary dependency: pip can no longer resolve what it declares.
"""

import importlib
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from importlib import metadata
from pathlib import Path

from stillhouse.errors import UserError
from stillhouse.runtime.digests import json_sha256
from stillhouse.runtime.paths import ROOT, user_cache

_ENVS = ROOT / "envs"
COMET_PINS = _ENVS / "comet.txt"
_NVRTC_12 = "nvidia-cuda-nvrtc-cu12"


def _installed(name: str) -> bool:
    return next(iter(metadata.distributions(name=name)), None) is not None


def _missing(file: str) -> list[str]:
    pins = re.findall(r"^(([\w.-]+)\S*==[^\s;]+)", (_ENVS / file).read_text(), re.MULTILINE)
    return [pin for pin, name in pins if not _installed(name)]


def _pip(what: str, *arguments: str) -> None:
    print(f"Installing {what} into {sys.prefix}; this happens once.", file=sys.stderr, flush=True)
    if not _installed("pip"):
        subprocess.run([sys.executable, "-m", "ensurepip"], check=False, capture_output=True)
    command = [sys.executable, "-m", "pip", "install", "--quiet", *arguments]
    if subprocess.run(command, check=False).returncode:
        raise UserError(f"pip could not install {what}; its message is above")
    importlib.invalidate_caches()


def own_environment(pins: Path) -> Path:
    """The Python of an environment with these pins. It borrows from ours what they leave open."""
    from stillhouse.runtime.locks import locked

    ours = sysconfig.get_path("purelib")
    folder = user_cache() / f"{pins.stem}.{json_sha256([pins.read_text(), ours])[:12]}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    python, done = folder / "bin/python", folder / "installed"
    with locked(folder.with_name(f"{folder.name}.lock")):
        if not done.exists():
            venv.create(folder, clear=True, symlinks=True)
            (next(folder.glob("lib/*/site-packages")) / "borrowed.pth").write_text(ours)
            print(
                f"Installing {pins.name} into {folder}; this happens once.",
                file=sys.stderr,
                flush=True,
            )
            command = [str(python), "-I", "-m", "pip", "install", "--quiet", "--no-warn-conflicts"]
            if subprocess.run([*command, "-r", str(pins)], check=False).returncode:
                raise UserError(f"pip could not install {pins.name}; its message is above")
            done.touch()
    return python


def ensure_installed(gpu: bool = False, fairseq: bool = True) -> None:
    needs_fairseq = fairseq and not _installed("fairseq")
    compiler = os.environ.get("CXX", "c++").split()[0]
    if needs_fairseq and not shutil.which(compiler):
        raise UserError(f"building fairseq needs a C++ compiler, and {compiler} is not installed")
    if missing := _missing("workflow.txt"):
        _pip("the workflow's requirements", *missing)
    if needs_fairseq:
        _pip("fairseq", "--no-deps", "-r", str(_ENVS / "fairseq.txt"))
    # With torch built for CPUs, no GPU job can run anyway.
    if gpu and _installed("nvidia-cublas"):
        if missing := _missing("gpu.txt"):
            _pip("CTranslate2's GPU library", "--no-deps", *missing)
        _remove_stray_compiler()


def _remove_stray_compiler() -> None:
    """Remove CUDA 12's NVRTC if it only came with cuBLAS. torch would load it, not its own."""
    stray = next(iter(metadata.distributions(name=_NVRTC_12)), None)
    if not stray or stray.read_text("REQUESTED") is not None:
        return
    needed_by = {
        package.name
        for package in metadata.distributions()
        if any(each.replace("_", "-").startswith(_NVRTC_12) for each in package.requires or [])
    }
    if needed_by == {"nvidia-cublas-cu12"}:
        print(f"Removing {_NVRTC_12}, which torch would take for its own.", file=sys.stderr)
        command = [sys.executable, "-m", "pip", "uninstall", "--quiet", "--yes", _NVRTC_12]
        if subprocess.run(command, check=False).returncode:
            raise UserError(f"pip could not remove {_NVRTC_12}; its message is above")
