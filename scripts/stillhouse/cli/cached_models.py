"""The language-id model and sentence encoder of the commands, kept in the user's cache folder."""

import os
from collections.abc import Callable
from pathlib import Path

from stillhouse.config.cleaning import DEFAULT_ENCODER, LID_176
from stillhouse.errors import UserError
from stillhouse.runtime.digests import json_sha256
from stillhouse.runtime.paths import user_cache
from stillhouse.store.entries import Store

ENCODER_VARIABLE = "STILLHOUSE_ENCODER"


def _stored(stage: str, name: str, make: Callable[[Path, Path], None]) -> Path:
    store = Store(user_cache())
    entry = store.entry(stage, json_sha256([stage, 1, {"name": name}, {}]))
    store.make(entry, make)
    return entry


def language_id(choice: str = "lid.176") -> Path | None:
    """`choice` is as in the config, or a file."""
    if choice != "lid.176":
        return None if choice in ("none", "train") else Path(choice)

    def make(out: Path, work: Path) -> None:
        from stillhouse.corpus.fetch import fetch

        try:
            fetch(out, str(LID_176.url), str(LID_176.sha256), work)
        except UserError as error:
            raise UserError(f"{error} Or pass --language-id with a file, or `none`.") from None

    return _stored("fetch", choice, make)


def encoder() -> Path:
    from stillhouse.embed.encoder import convert_encoder

    name = os.environ.get(ENCODER_VARIABLE) or DEFAULT_ENCODER
    folder = Path(name) if Path(name).is_dir() else None
    identity = Store(user_cache()).checksum(folder) if folder else name
    return _stored("encoder", identity, lambda out, _: convert_encoder(out, name, folder))
