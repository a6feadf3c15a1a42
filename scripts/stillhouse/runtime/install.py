"""Bring the environment to the workflow's pinned requirements.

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
from tempfile import NamedTemporaryFile

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from stillhouse.errors import UserError
from stillhouse.runtime.digests import json_sha256
from stillhouse.runtime.paths import ROOT, user_cache

_ENVS = ROOT / "envs"
COMET_PINS = _ENVS / "comet.txt"
_NVRTC_12 = "nvidia-cuda-nvrtc-cu12"


def _distribution(name: str) -> metadata.Distribution | None:
    return next(iter(metadata.distributions(name=name)), None)


def _installed(name: str) -> bool:
    return _distribution(name) is not None


def _pins(*files: str) -> list[Requirement]:
    """Read the pins that apply to this machine from files in `envs/`."""
    text = "\n".join((_ENVS / file).read_text() for file in files)
    pins = map(Requirement, re.findall(r"^\w.*?(?= --hash|$)", text, re.MULTILINE))
    return [pin for pin in pins if not pin.marker or pin.marker.evaluate()]


def _unmet(pins: list[Requirement]) -> list[Requirement]:
    """Select the pins to install: those missing, and those whose other version may be replaced.

    A build such as `2.13.0+cu126` meets the pin of its version.
    """
    unmet = []
    for pin in pins:
        present = _distribution(pin.name)
        if present and pin.specifier.contains(present.version, prereleases=True):
            continue
        if present and _is_users_build(present):
            _say(f"Keeping your {pin.name} {present.version}; Stillhouse is tested with {pin}.")
        else:
            unmet.append(pin)
    return unmet


def _is_users_build(package: metadata.Distribution) -> bool:
    """Whether pip could not bring this build back. Any torch may be chosen to fit a driver."""
    by_pip = (package.read_text("INSTALLER") or "").strip() in ("pip", "uv")
    from_index = by_pip and package.read_text("direct_url.json") is None
    return package.name == "torch" or "+" in package.version or not from_index


def _refuse_to_break_others(replacing: list[Requirement], ours: list[Requirement]) -> None:
    """Raise if a package that the user installed needs a version that is about to be replaced."""
    versions = {canonicalize_name(pin.name): next(iter(pin.specifier)).version for pin in replacing}
    exempt = {"stillhouse", "fairseq", *(canonicalize_name(pin.name) for pin in ours)}
    for package in metadata.distributions() if versions else []:
        if package.read_text("REQUESTED") is None or canonicalize_name(package.name) in exempt:
            continue
        for need in map(Requirement, package.requires or []):
            version = versions.get(canonicalize_name(need.name))
            applies = not need.marker or need.marker.evaluate({"extra": ""})
            if version and applies and not need.specifier.contains(version):
                raise UserError(
                    f"Stillhouse needs {need.name}=={version}, and your {package.name} needs "
                    f"{need}; install Stillhouse in an environment of its own"
                )


def _is_imported(package: metadata.Distribution) -> bool:
    modules = (file.with_suffix("") for file in package.files or [] if file.suffix == ".py")
    return any(".".join(m.parts).removesuffix(".__init__") in sys.modules for m in modules)


def _install_pins(what: str, pins: list[Requirement], *options: str) -> None:
    """Install the unmet pins. Stop if this process still runs a version that was replaced."""
    if not (unmet := _unmet(pins)):
        return
    old = {pin: present for pin in unmet if (present := _distribution(pin.name))}
    _refuse_to_break_others(list(old), pins)
    in_use = [pin.name for pin, present in old.items() if _is_imported(present)]
    for pin, present in old.items():
        _say(f"Replacing {pin.name} {present.version} by {pin}.")
    with NamedTemporaryFile("w", suffix=".txt") as kept:  # or pip may replace them as dependencies
        for present in (_distribution(pin.name) for pin in pins if pin not in unmet):
            assert present
            print(f"{present.name}=={present.version}", file=kept, flush=True)
        _pip(what, *options, "--constraint", kept.name, *map(str, unmet))
    if in_use:
        raise UserError(f"the pinned {', '.join(in_use)} is installed now; run the command again")


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _pip(what: str, *arguments: str) -> None:
    _say(f"Installing {what} into {sys.prefix}; this happens once.")
    if not _installed("pip"):
        subprocess.run([sys.executable, "-m", "ensurepip"], check=False, capture_output=True)
    command = [sys.executable, "-m", "pip", "install", "--quiet", *arguments]
    if subprocess.run(command, check=False).returncode:
        raise UserError(f"pip could not install {what}; its message is above")
    importlib.invalidate_caches()


def isolated_environment(pins: Path) -> Path:
    """Make a cached environment with these pins, and return its Python.

    It borrows from ours the packages that the pins leave open.
    """
    from stillhouse.runtime.locks import locked

    ours = sysconfig.get_path("purelib")
    folder = user_cache() / f"{pins.stem}.{json_sha256([pins.read_text(), ours])[:12]}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    python, done = folder / "bin/python", folder / "installed"
    with locked(folder.with_name(f"{folder.name}.lock")):
        if not done.exists():
            venv.create(folder, clear=True, symlinks=True)
            (next(folder.glob("lib/*/site-packages")) / "borrowed.pth").write_text(ours)
            _say(f"Installing {pins.name} into {folder}; this happens once.")
            command = [str(python), "-I", "-m", "pip", "install", "--quiet", "--no-warn-conflicts"]
            if subprocess.run([*command, "-r", str(pins)], check=False).returncode:
                raise UserError(f"pip could not install {pins.name}; its message is above")
            done.touch()
    return python


def ensure_installed(gpu: bool = False, fairseq: bool = True) -> None:
    """Install what a run needs and lacks, at the pinned versions. A user's own builds stay."""
    needs_fairseq = fairseq and _unmet(_pins("fairseq.txt"))
    compiler = os.environ.get("CXX", "c++").split()[0]
    if needs_fairseq and not shutil.which(compiler):
        raise UserError(f"building fairseq needs a C++ compiler, and {compiler} is not installed")
    _install_pins("the workflow's requirements", _pins("translate.txt", "workflow.txt"))
    if needs_fairseq:
        _pip("fairseq", "--no-deps", "-r", str(_ENVS / "fairseq.txt"))
    # With torch built for CPUs, no GPU job can run anyway.
    if gpu and _installed("nvidia-cublas"):
        _install_pins("CTranslate2's GPU library", _pins("gpu.txt"), "--no-deps")
        _remove_stray_compiler()


def _remove_stray_compiler() -> None:
    """Remove CUDA 12's NVRTC if it only came with cuBLAS. torch would load it, not its own."""
    stray = _distribution(_NVRTC_12)
    if not stray or stray.read_text("REQUESTED") is not None:
        return
    needed_by = {
        package.name
        for package in metadata.distributions()
        if any(each.replace("_", "-").startswith(_NVRTC_12) for each in package.requires or [])
    }
    if needed_by == {"nvidia-cublas-cu12"}:
        _say(f"Removing {_NVRTC_12}, which torch would take for its own.")
        command = [sys.executable, "-m", "pip", "uninstall", "--quiet", "--yes", _NVRTC_12]
        if subprocess.run(command, check=False).returncode:
            raise UserError(f"pip could not remove {_NVRTC_12}; its message is above")
