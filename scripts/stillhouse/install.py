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

from stillhouse.digests import json_sha256
from stillhouse.errors import UserError
from stillhouse.paths import ROOT, user_cache

_ENVS = ROOT / "envs"
COMET_PINS = _ENVS / "comet.txt"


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
    from stillhouse.locks import locked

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
    if gpu and _installed("nvidia-cublas") and (missing := _missing("gpu.txt")):
        _pip("CTranslate2's GPU library", *missing)
