"""Get files that are pinned by checksum, from a mirror folder if one has them."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import requests
from requests.adapters import HTTPAdapter, Retry
from urllib3.exceptions import HTTPError

from stillhouse.config.values import file_name
from stillhouse.digests import file_sha256
from stillhouse.errors import UserError
from stillhouse.progress import Progress, log
from stillhouse.text import atomic

DOWNLOAD_FILE = "download"
MIRRORS_VARIABLE = "STILLHOUSE_MIRRORS"
_TIMEOUT_SECONDS = 60


def fetch(out: Path, origin: str, sha256: str) -> None:
    """`origin` is a URL, or a wheel as `name==version`."""
    with atomic(out / DOWNLOAD_FILE) as partial:
        if mirrored := find_in_mirrors(sha256, file_name(origin)):
            log.info(f"copying {mirrored}")
            shutil.copyfile(mirrored, partial)
        elif "://" in origin:
            download(origin, partial)
        else:
            _download_wheel(origin, partial)
        if (found := file_sha256(partial)) != sha256:
            raise UserError(f"{origin} has SHA-256 {found}, not the pinned {sha256}")


def find_in_mirrors(sha256: str, name: str) -> Path | None:
    """Any file with this checksum. Those with the expected name are tried first."""
    folders = [Path(folder) for folder in os.environ.get(MIRRORS_VARIABLE, "").split(":") if folder]
    files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    files.sort(key=lambda path: (path.name != name, path.stat().st_size))
    readable = (path for path in files if os.access(path, os.R_OK))
    return next((path for path in readable if file_sha256(path) == sha256), None)


def download(url: str, target: Path) -> None:
    retries = Retry(3, backoff_factor=0.5, status_forcelist=(429, 500, 502, 503, 504))
    progress = Progress("MB")
    try:
        with requests.Session() as session, target.open("wb") as file:
            session.mount(url, HTTPAdapter(max_retries=retries))
            headers = {"Accept-Encoding": "identity"}
            reply = session.get(url, stream=True, timeout=_TIMEOUT_SECONDS, headers=headers)
            reply.raise_for_status()
            total = int(reply.headers.get("Content-Length", 0))
            # Some servers label a .gz file as gzip-encoded; the pin is on the file as it is.
            for chunk in reply.raw.stream(2**20, decode_content=False):
                file.write(chunk)
                progress.show(file.tell() >> 20, total >> 20)
    except (requests.RequestException, HTTPError) as error:
        raise UserError(
            f"cannot download {url}: {error}. Without a network, put the file in a folder "
            f"that {MIRRORS_VARIABLE} lists."
        ) from None


def _download_wheel(requirement: str, target: Path) -> None:
    """pip finds the wheel on the index that the user has set up. Nothing in it is run."""
    with TemporaryDirectory(dir=target.parent) as folder:
        options = ["--no-deps", "--only-binary=:all:", "--ignore-requires-python", "--quiet"]
        command = [sys.executable, "-m", "pip", "download", *options, "-d", folder, requirement]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode:
            raise UserError(f"cannot download {requirement}: {result.stderr.strip()}")
        next(Path(folder).iterdir()).replace(target)


def fetch_from_hub(out: Path, name: str, file: str | None) -> None:
    """Get one file, or a whole model, from `owner/repository` or `owner/repository@revision`."""
    import huggingface_hub as hub

    repository, _, revision = name.partition("@")
    try:
        if file:
            cached = hub.hf_hub_download(repository, file, revision=revision or None)
            shutil.copyfile(cached, out / DOWNLOAD_FILE)
            return
        # Repositories hold their weights in several formats; take one.
        for weights in ("model*.safetensors", "pytorch_model*.bin"):
            wanted = [weights, "*.json", "*.model", "*.spm", "*.txt"]
            hub.snapshot_download(
                repository,
                revision=revision or None,
                local_dir=out,
                allow_patterns=wanted,
                ignore_patterns="*/*",
            )
            if any(out.glob(weights)):
                return
    except Exception as error:  # the hub's errors have no common base
        raise UserError(f"{name} is neither a local path nor on the hub: {error}") from None
    raise UserError(f"{name} has no PyTorch or safetensors weights")


def file_of(source: Path) -> Path:
    """A user's file, or the one in a download's folder."""
    return source / DOWNLOAD_FILE if source.is_dir() else source
