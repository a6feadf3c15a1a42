"""The ways to install: the checkout, a wheel, a git URL and conda."""

import re
import shutil
import subprocess
import sys
import sysconfig
import venv

import pandas as pd
import pytest
import toy
from conftest import ROOT
from samples import zipped

from stillhouse.config.yaml_file import read_yaml

NVRTC = "nvidia-cuda-nvrtc-cu12"


def pins(name):
    return re.findall(r"^\w.*", (ROOT / "envs" / name).read_text(), re.MULTILINE)


def installed(folder, *requirement):
    """A new environment's `bin` folder."""
    venv.create(folder)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
    subprocess.run([*pip, "install", "--quiet", "--no-compile", *requirement], check=True)
    return folder / "bin"


def test_conda_environment_has_the_same_pins():
    conda = read_yaml(ROOT / "envs/stillhouse.yaml")
    assert conda["channels"] == ["conda-forge"]
    expected = pins("translate.txt") + pins("workflow.txt")
    assert conda["dependencies"][-1]["pip"] == expected
    apart = (ROOT / "envs/stillhouse.post-deploy.sh").read_text()
    assert pins("fairseq.txt")[0] in apart
    assert f"--no-deps '{pins('gpu.txt')[0]}'" in apart


def empty_wheel(folder, name, version, needs=None):
    module = name.replace("-", "_")
    stem = f"{module}-{version}"
    info = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    files = {
        "METADATA": info + f"Requires-Dist: {needs}\n" * bool(needs),
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "RECORD": f"{module}.py,,\n",
    }
    members = {f"{stem}.dist-info/{file}": text for file, text in files.items()}
    (folder / f"{stem}-py3-none-any.whl").write_bytes(zipped(members | {f"{module}.py": ""}))


def borrow_our_packages(environment):
    packages = toy.only(environment, "lib/*/site-packages")
    (packages / "borrowed.pth").write_text(f"{sysconfig.get_path('purelib')}\n{ROOT / 'scripts'}")
    return packages


@pytest.mark.parametrize(
    ("before", "imported", "after", "message"),
    [
        (["lib==1"], "", "lib-2", "Replacing lib 1 by lib==2"),
        (["lib==1"], "import lib", "lib-2", "UserError: the pinned lib is installed now; run"),
        (["lib==3+mine"], "", "lib-3+mine", "Keeping your lib 3+mine"),
        (["other"], "", "lib-1", "UserError: Stillhouse needs lib==2, and your other needs lib<2"),
        (["torch==2+cu126"], "", "torch-2+cu126", "Installing"),
        (["torch==1"], "", "torch-1", "Keeping your torch 1; Stillhouse is tested with torch==2"),
    ],
)
def test_other_version_is_replaced_only_where_that_is_safe(
    tmp_path, monkeypatch, before, imported, after, message
):
    wheels = {"lib": ["1", "3+mine", "2"], "torch": ["1", "2", "2+cu126"]}
    for name, version in ((key, each) for key in wheels for each in wheels[key]):
        empty_wheel(tmp_path, name, version, "torch" if (name, version) == ("lib", "2") else None)
    empty_wheel(tmp_path, "other", "1", "lib<2")
    toy.write(tmp_path / "translate.txt", ['absent==1; python_version < "3"'])
    toy.write(tmp_path / "workflow.txt", ["# Pins.", "lib==2", "torch==2"])
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    python = installed(tmp_path / "env", *before) / "python"
    packages = borrow_our_packages(tmp_path / "env")
    code = f"""{imported}
import pathlib, stillhouse.runtime.install as install
install._ENVS = pathlib.Path({str(tmp_path)!r})
install.ensure_installed(fairseq=False)"""
    done = subprocess.run([python, "-c", code], capture_output=True, text=True)
    assert message in done.stderr
    assert bool(done.returncode) == message.startswith("UserError"), done.stderr
    assert (packages / f"{after}.dist-info").exists()


@pytest.mark.parametrize(
    ("before", "stays"),
    [([], False), (["nvidia-cublas-cu12"], False), (["other"], True), ([NVRTC], True)],
    ids=["fresh", "brought along earlier", "needed by another package", "the user's own"],
)
def test_cublas_comes_without_the_compiler_that_torch_would_load(
    tmp_path, monkeypatch, before, stays
):
    cublas, version = re.match(r"(.*?)==([\d.]+)", pins("gpu.txt")[0]).groups()
    empty_wheel(tmp_path, cublas, version, NVRTC)
    empty_wheel(tmp_path, "other", "1", NVRTC)
    for name in (NVRTC, "nvidia-cublas"):
        empty_wheel(tmp_path, name, "1")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    python = installed(tmp_path / "env", "nvidia-cublas", *before) / "python"
    packages = borrow_our_packages(tmp_path / "env")
    code = "from stillhouse.runtime.install import ensure_installed; ensure_installed(gpu=True)"
    subprocess.run([python, "-c", code], check=True)
    assert any(packages.glob("nvidia_cublas_cu12-*"))
    assert any(packages.glob("nvidia_cuda_nvrtc_cu12-*")) == stays


def test_missing_compiler_is_named_before_anything_is_installed(tmp_path):
    shutil.copytree(ROOT / "envs", tmp_path / "envs")
    for name in ("Makefile", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    result = subprocess.run(["make", "CXX=absent++"], cwd=tmp_path, capture_output=True, text=True)
    assert "needs a C++ compiler to build fairseq, and absent++ is not" in result.stderr
    assert not (tmp_path / ".venv").exists()


def test_wheel_runs_the_workflow_outside_the_checkout(project, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "build", "--wheel", "-o", elsewhere, ROOT], check=True)
    programs = installed(elsewhere / "env", "--no-deps", toy.only(elsewhere, "*.whl"))
    # The large libraries are borrowed. The checkout is not: that would take a second .pth file.
    packages = toy.only(elsewhere, "env/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    subprocess.run([programs / "stillhouse", "init", project], check=True)
    plan = subprocess.check_output([programs / "stillhouse", "plan"], cwd=project, text=True)
    assert "train en-de.student" in plan
    assert (project / "slurm/config.yaml").exists()
    toy.save_config(project, toy.one_system())
    subprocess.run([programs / "stillhouse", "run"], cwd=project, check=True)
    assert pd.read_csv(project / "results/toy/scores.tsv", sep="\t").bleu.iloc[-1] > 80


def test_install_from_git_translates_without_torch_or_fairseq(models, tmp_path):
    clone = tmp_path / "clone"
    shutil.copytree(ROOT, clone, ignore=shutil.ignore_patterns(".*", "results"))
    git = ["git", "-C", clone, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init"], ["add", "."], ["commit", "--message=all"]):
        subprocess.run([*git, *command], check=True, capture_output=True)
    programs = installed(tmp_path / "env", f"git+{clone.as_uri()}")
    names = {path.name for path in tmp_path.glob("env/lib/*/site-packages/*")}
    assert "ctranslate2" in names
    assert not names & {"torch", "fairseq", "snakemake"}
    command = [programs / "stillhouse", "translate", models / "student"]
    assert subprocess.check_output(command, input="red dog sleeps .\n", encoding="utf-8") == (
        "rot hund schläft .\n"
    )
    page = toy.write(tmp_path / "page.html", ["<p>red <b>dog</b> sleeps .</p>"])
    terms = toy.write(tmp_path / "terms.tsv", ["English\tGerman", "dog\tKöter"])
    found = subprocess.check_output([*command, page, "--glossary", terms], encoding="utf-8")
    assert "<b>Köter</b>" in found
